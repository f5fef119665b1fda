"""Compiled loops. Only this package imports numba, so import from it at the moment of use."""
