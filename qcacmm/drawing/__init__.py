"""Figures: values in, matplotlib figures out. Import from here at the moment of use; matplotlib is slow to load."""
