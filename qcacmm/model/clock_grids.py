"""The published patterns of regular clock grids."""

Pattern = tuple[tuple[int, ...], ...]
"""The zone of each square, row by row from the top."""

PATTERNS: dict[str, Pattern] = {
    "USE": ((0, 1, 2, 3), (3, 2, 1, 0), (2, 3, 0, 1), (1, 0, 3, 2)),
    "2DDWave": ((0, 1, 2, 3), (1, 2, 3, 0), (2, 3, 0, 1), (3, 0, 1, 2)),
    "RES": ((3, 0, 1, 2), (0, 1, 0, 3), (1, 2, 3, 0), (0, 3, 2, 1)),
}
