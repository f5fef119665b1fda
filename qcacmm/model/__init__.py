"""Frozen values that the other packages exchange. No I/O happens here."""
