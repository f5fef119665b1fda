"""The rows of a cell map, as tiles and text grids write them: a word for each site, and layers side by side."""

EMPTY_SITE = "."
LAYER_BAR = "|"
FIXED_ONE = "+"
FIXED_ZERO = "-"
POLARIZATIONS = {FIXED_ONE: 1, FIXED_ZERO: -1}


def split_row(row: str) -> list[list[str]]:
    """Return the words of each layer in one row of a map."""
    return [part.split() for part in row.split(LAYER_BAR)]
