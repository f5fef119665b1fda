"""Compiled loops. Only this package imports numba, so import from it at the moment of use."""

from qcacmm.workers import cores

# Importing numba crashes on some values of NUMBA_NUM_THREADS, which this refuses with a message.
cores()
