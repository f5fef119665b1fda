"""Edits of one cell that may mend a failing layout: which are likely, and trying them in the physics."""
