"""Robustness: many trials of one layout, with defects or under other settings."""
