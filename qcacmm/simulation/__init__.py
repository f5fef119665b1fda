"""A circuit with its settings, and the simulator that runs it."""
