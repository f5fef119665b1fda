"""How the sites of a torus act on each other, in place and displaced."""

from itertools import product
from typing import NamedTuple

import numpy as np

from qcacmm.engines.coupling import couple
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.cells import STANDARD_PITCH_NM, Array, make_cells
from qcacmm.model.layout import Layout
from qcacmm.model.options import Options
from qcacmm.search.annealing.stages import TWISTS

_REACH = 3
"""In sites. Cells further apart couple less than `_WEAKEST`."""

# As shares of the coupling of two cells side by side. Only near cells feel each other's displacement.
_WEAKEST = 0.003
_NEAR = 0.05

_FITTED_SHIFTS_NM = np.array([(dx, dy) for dx, dy in product(range(-3, 4), repeat=2) if dx**2 + dy**2 <= 9])

_LANES = np.arange(WIDTH)
_ACROSS = _LANES % 5 != 0
_DOWN = _LANES % 3 != 1

JOINS = np.array([np.ones(WIDTH), _ACROSS, _DOWN, _ACROSS & _DOWN, *TWISTS.values()], np.float32)
"""What multiplies a coupling in each lane: inside the torus, across its sides, its top, or both, and between the ends
of each line. A tile at an array's edge lacks some neighbours, so each seam is cut in some of the lanes."""

LINE_SEAMS = dict(zip(TWISTS, range(len(JOINS) - len(TWISTS), len(JOINS))))


class Couplings(NamedTuple):
    """The `steps` to a cell's neighbours, the strongest first. `Torus` explains the rest."""

    steps: Array
    weights: Array
    curves: Array


def find_couplings(layers: int, options: Options) -> Couplings:
    reach = range(-_REACH, _REACH + 1)
    steps = np.array([step for step in product(reach, reach, range(1 - layers, layers)) if any(step)])
    energies = np.array([_shifted_energies_j(step, options) for step in steps]) / options.clock_high_j
    in_place = energies[:, ~_FITTED_SHIFTS_NM.any(axis=1)].ravel()
    shares = abs(in_place) / in_place.max()
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= _WEAKEST)]
    near = order[: np.count_nonzero(shares >= _NEAR)]
    dx, dy = _FITTED_SHIFTS_NM.T
    terms = np.stack([dx, dy, dx * dx, dy * dy, dx * dy], axis=1)
    # A coupling falls as about the fifth power of the distance. Its root is far closer to a parabola.
    roots = np.sqrt(abs(energies[near] / in_place[near, None]))
    curves = np.linalg.lstsq(terms, roots.T - 1, rcond=None)[0].T
    return Couplings(steps[order], in_place[order].astype(np.float32), np.ascontiguousarray(curves, np.float32))


def _shifted_energies_j(step: Array, options: Options) -> Array:
    """Return the kink energy of two cells that are a step apart, for each of the fitted shifts."""
    pairs = len(_FITTED_SHIFTS_NM)
    apart_nm = 2 * (options.radius_nm + _REACH * STANDARD_PITCH_NM)
    firsts_nm = np.outer(np.arange(pairs), [apart_nm, 0])
    seconds_nm = firsts_nm + step[:2] * STANDARD_PITCH_NM + _FITTED_SHIFTS_NM
    cells = make_cells(*np.vstack([firsts_nm, seconds_nm]).T)
    cells["layer"][pairs:] = abs(step[2])
    network = couple(Layout(cells[:0], ()).with_cells(cells), options)
    owners = np.repeat(np.arange(len(cells)), np.diff(network.starts))
    return np.bincount(owners, network.energies_j, len(cells))[:pairs]


def find_neighbours(sites: Array, steps: Array) -> tuple[Array, Array]:
    """Return the neighbours of `sites`, shaped (width, height, layers), and the row of `JOINS` for each.

    A step out of the layers leads to one further site.
    """
    width, height, layers = sites.shape
    x, y, layer = np.indices(sites.shape).reshape(3, -1, 1) + steps.T[:, None]
    others = sites[x % width, y % height, layer % layers]
    others[layer // layers != 0] = sites.size
    seams = (x // width != 0) + 2 * (y // height != 0)
    return others.astype(np.uint32), seams.astype(np.uint8)
