"""The arguments of `generate` that select each tile, in an array of two rows or more."""

TILES = {
    f"{name}{' with a clear' * clear}": {**kind, "clear": clear}
    for clear in (False, True)
    for name, kind in {
        "OR": {"readout": "threshold", "threshold": 1},
        "serial": {"readout": "serial"},
        "Willshaw": {"readout": "willshaw"},
        "threshold 2": {"readout": "threshold", "threshold": 2},
    }.items()
}
