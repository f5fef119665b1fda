"""Redraws a tile by simulated annealing, on a model that judges each stage of it alone."""
