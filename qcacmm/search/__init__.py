"""The optimiser: it edits cells until a layout passes, has a higher yield or has fewer cells."""
