"""Which cells act on which, and how strongly."""

from functools import partial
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

    cells = layout.cells
    # Bands are renumbered to stay exact for cells at any distance from the origin.
    _, bands = np.unique(np.floor(cells["y_nm"] / options.radius_nm), return_inverse=True)
    # Always copies. `ascontiguousarray` would pass on the read-only field of a single cell, and have the kernel
    # compiled again for it.
    space = Space(
        x_nm=cells["x_nm"].copy(),
        y_nm=cells["y_nm"].copy(),
        layer=cells["layer"].copy(),
        dots_nm=cells["dots_nm"].copy(),
        dot_count=cells["dot_count"].copy(),
        order=np.lexsort((cells["x_nm"], bands)),
        bands=bands,
        radius_nm=float(options.radius_nm),
        separation_nm=float(options.layer_separation_nm),
    )
    visit = partial(visit_pairs, space, float(options.permittivity), limits.NEIGHBOURS)

    # The first visit only counts, so that the limits are checked before the memory is taken.
    counts = np.zeros(len(cells), np.int64)
    crowded = visit(counts, np.empty(0, np.uint32), np.empty(0))
    remedy = f"use a radius of effect below {options.radius_nm:g} nm"
    if crowded >= 0:
        problem = f"the cell at {layout.site(crowded)} has more neighbours than the limit, {limits.NEIGHBOURS:,}"
        raise QcacmmError(f"{problem}; {remedy}", layout.source)
    starts = np.append(0, counts.cumsum())
    total = starts[-1]
    limits.check("couplings", total, limits.COUPLINGS, remedy, layout.source)

    network = Network(starts, np.empty(total, np.uint32), np.empty(total))
    visit(starts[:-1].copy(), network.neighbours, network.energies_j)
    _refuse_shared_dots(layout, network)
    return network


def _refuse_shared_dots(layout: Layout, network: Network) -> None:
    finite = np.isfinite(network.energies_j)
    if finite.all():
        return
    pair = int(finite.argmin())
    cell = int(network.starts.searchsorted(pair, side="right")) - 1
    other = int(network.neighbours[pair])
    places = f"{layout.site(cell)} and {layout.site(other)}"
    raise QcacmmError(f"the cells at {places} have a dot in the same place; move one", layout.source)
