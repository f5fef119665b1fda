"""Which cells act on which, and how strongly."""

from typing import NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import Options


class Network(NamedTuple):
    """Cell i has the neighbours `neighbours[starts[i]:starts[i + 1]]`, with kink energies in joules."""

    starts: Array
    neighbours: Array
    energies_j: Array


def couple(layout: Layout, options: Options) -> Network:
    """Return the couplings of all cells that are closer than the radius of effect."""
    from qcacmm.engines.kernels.neighbours import Space, visit_pairs

    x, y, layer, dots, dot_count = (
        np.ascontiguousarray(layout.cells[field]) for field in ("x_nm", "y_nm", "layer", "dots_nm", "dot_count")
    )
    # Rows are renumbered to stay exact for cells at any distance from the origin.
    rows = np.unique(np.floor(y / options.radius_nm), return_inverse=True)[1].astype(float)
    space = Space(
        x, y, layer, dots, dot_count, np.lexsort((x, rows)), rows, options.radius_nm, options.layer_separation_nm
    )
    starts = np.zeros(len(x) + 1, np.int64)
    nothing = np.empty(0, np.uint32), np.empty(0)
    crowded = visit_pairs(space, options.permittivity, limits.NEIGHBOURS, starts[1:], *nothing)
    remedy = f"use a radius of effect below {options.radius_nm:g} nm"
    if crowded >= 0:
        problem = f"the cell at {layout.site(crowded)} has more neighbours than the limit, {limits.NEIGHBOURS:,}"
        raise QcacmmError(f"{problem}; {remedy}", layout.source)
    starts = starts.cumsum()
    limits.check("couplings", starts[-1], limits.COUPLINGS, remedy, layout.source)
    network = Network(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1]))
    visit_pairs(space, options.permittivity, limits.NEIGHBOURS, starts[:-1].copy(), *network[1:])
    if not (finite := np.isfinite(network.energies_j)).all():
        pair = int(finite.argmin())
        cells = int(np.searchsorted(starts, pair, side="right")) - 1, int(network.neighbours[pair])
        places = " and ".join(str(layout.site(cell)) for cell in cells)
        raise QcacmmError(f"the cells at {places} have a dot in the same place; move one", layout.source)
    return network
