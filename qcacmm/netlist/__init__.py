"""The logic that a layout's cells compute, recovered from the physics. docs/explain.md describes the method."""
