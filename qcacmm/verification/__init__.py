"""Judging a circuit: simulate it, read its bits, and compare them with a model or a table."""
