"""Compiled loops. Only this package imports numba, so import from it at the moment of use.

docs/kernels.md has the rules that they obey, and how to debug them.
"""

from qcacmm.workers import cores

# Importing numba crashes on some values of NUMBA_NUM_THREADS, which this refuses with a message.
cores()
