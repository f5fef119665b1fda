"""The arguments of `generate` that select each tile, in an array of two rows or more."""

from contextlib import suppress

import qcacmm

PLAIN_TILES = {
    "OR": {"readout": "threshold", "threshold": 1},
    "serial": {"readout": "serial"},
    "Willshaw": {"readout": "willshaw"},
    "threshold 2": {"readout": "threshold", "threshold": 2},
}
CLEARING_TILES = {f"{name} with a clear": {**kind, "clear": True} for name, kind in PLAIN_TILES.items()}
TILES = PLAIN_TILES | CLEARING_TILES


def style_tiles(style: str) -> dict[str, dict]:
    """Return those of `TILES` that a style has, with the argument that selects it."""
    kinds = {}
    for name, kind in TILES.items():
        with suppress(qcacmm.QcacmmError):
            qcacmm.generate(rows=2, style=style, **kind)
            kinds[name] = {**kind, "style": style}
    return kinds
