"""The arguments of `generate` that select each tile, in an array of two rows or more."""

PLAIN_TILES = {
    "OR": {"readout": "threshold", "threshold": 1},
    "serial": {"readout": "serial"},
    "Willshaw": {"readout": "willshaw"},
    "threshold 2": {"readout": "threshold", "threshold": 2},
}
CLEARING_TILES = {f"{name} with a clear": {**kind, "clear": True} for name, kind in PLAIN_TILES.items()}
TILES = PLAIN_TILES | CLEARING_TILES
