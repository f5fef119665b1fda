"""Takes 16 damaged copies of a tile through some quarter cycles, and counts the parts of it that go wrong.

The tile is closed into a torus, so that it is its own neighbour. `search/annealing` sets the exams.
"""

from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.clocking import ZONES
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.simd import Lanes, if_less, load, magnitude, spread, sqrt, store
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.engines.packing.memory import record_type
from qcacmm.model.layout import Array

# In place of a zone.
FIXED = ZONES
EMPTY = ZONES + 1

_ALL = ZONES
"""The queue of all clocked cells comes after those of the zones."""

FLAWS = 3
"""Of a site in a lane: its shift in x and in y, and a stray field."""

DICE = 2048
"""The random numbers of an exam, from which every pass takes those of its cells. A power of 2."""

_DICE_A_SITE = 37

_FIRM = 0.3
"""A part is right if the mean of its cells is this far on the right side. So a cell at a fixed one may stay wrong."""

_PIN_VOTES = 1000
"""The weight in that mean of a cell that becomes an output."""

QUARTER = record_type(batch="i8", falling="i8", first="i8", end="i8", penalty="f8", wakes="?", layers="i8", upwards="?")
"""A quarter cycle: its batch, the zone whose clock falls, its range of passes, and what a failure in it costs.

A pass takes the cells in so many `layers`, the top one first unless it goes `upwards`."""


class Torus(NamedTuple):
    """The sites, and what a cell on each would be.

    A draft gives each place a kind, and `places` gives each site's place. `zones`, `parts` and `signs` are shaped
    (sites, kinds). `around` lists each site's neighbours, of which the first `len(curves)` are near, and `seams` says
    what lies on the way to each. `weights` are the couplings to them, in units of the clock's high level. A shift
    multiplies a near one by the square of a polynomial, whose terms are in `curves`.
    """

    places: Array
    zones: Array
    parts: Array
    signs: Array
    is_pin: Array
    around: Array
    seams: Array
    weights: Array
    curves: Array


class Exam(NamedTuple):
    """Batches of `quarters`. A batch has `flaws` for each site, and `joins` that multiply the couplings at each seam.

    Before a quarter, `scales` multiply the values of each part; after it, they are `wanted` at +1 or -1, or 0 for any.
    A role counts the zones from the falling one. For each pass, `gains` is 1 / (2 clock) in each role, or 0 for cells
    that keep their value; `renews` asks for the field of far cells; and `skips` is the share of lanes left out.
    For each quarter and pass, `turns` picks one of the `orders` of sites, where to start in it, and the `dice`.
    """

    quarters: Array
    flaws: Array
    joins: Array
    scales: Array
    wanted: Array
    gains: Array
    renews: Array
    skips: Array
    turns: Array
    dice: Array
    orders: Array


class Desk(NamedTuple):
    """Room to work in, mostly with a row for each site.

    `queues` has the cells of each zone in each of the orders, and `lengths` counts them. `links` lists which of a
    cell's neighbours are there, `others` gives their sites, and `counts` says how many are near and how many in all.
    `sums` and `votes` have a row for each part.
    """

    zones: Array
    queues: Array
    lengths: Array
    links: Array
    others: Array
    counts: Array
    weights: Array
    far_fields: Array
    state: Array
    sums: Array
    votes: Array


@routine
def _queue_cells(torus: Torus, exam: Exam, desk: Desk, draft: Array) -> None:
    for site in range(len(torus.places)):
        desk.zones[site] = torus.zones[site, draft[torus.places[site]]]
    for order in range(len(exam.orders)):
        for queue in range(len(desk.lengths)):
            desk.lengths[queue] = 0
        for site in exam.orders[order]:
            if desk.zones[site] >= ZONES:
                continue
            for own in np.int64(desk.zones[site]), np.int64(_ALL):
                desk.queues[own, order, desk.lengths[own]] = site
                desk.lengths[own] += 1


@routine
def _link_cells(torus: Torus, desk: Desk) -> None:
    for site in desk.queues[_ALL, 0, : desk.lengths[_ALL]]:
        count = np.uint64(0)
        for link in range(np.uint64(len(torus.weights))):
            if link == len(torus.curves):
                desk.counts[site, 0] = count
            other = torus.around[site, link]
            # An empty site is written too, and then overwritten. A branch here could not be predicted.
            desk.links[site, count] = link
            desk.others[site, count] = other
            count += np.uint64(desk.zones[other] != EMPTY)
        desk.counts[site, 1] = count


@helper
def _flaw(flaws: Array, site: int, number: int) -> Lanes:
    return load(flaws, WIDTH * (FLAWS * site + number))


@routine
def _start_batch(torus: Torus, exam: Exam, desk: Desk, draft: Array, batch: int) -> None:
    """Put a 1 on every part, and work out the couplings of near cells."""
    for site in range(len(torus.signs)):
        store(desk.state, WIDTH * site, spread(torus.signs[site, draft[torus.places[site]]]))
    flaws = exam.flaws[batch]
    for site in desk.queues[_ALL, 0, : desk.lengths[_ALL]]:
        for place in range(desk.counts[site, 0]):
            link = desk.links[site, place]
            other = desk.others[site, place]
            dx = _flaw(flaws, other, 0) - _flaw(flaws, site, 0)
            dy = _flaw(flaws, other, 1) - _flaw(flaws, site, 1)
            curve = torus.curves[link]
            root = 1 + dx * (curve[0] + dx * curve[2] + dy * curve[4]) + dy * (curve[1] + dy * curve[3])
            weight = load(exam.joins[batch], WIDTH * torus.seams[site, link]) * torus.weights[link]
            store(desk.weights, WIDTH * (site * len(torus.curves) + place), weight * root * root)


@helper
def _renew_far_fields(torus: Torus, exam: Exam, desk: Desk, batch: int, cells: Array) -> None:
    for site in cells:
        field = _flaw(exam.flaws[batch], site, 2)
        for place in range(desk.counts[site, 0], desk.counts[site, 1]):
            link = desk.links[site, place]
            weight = load(exam.joins[batch], WIDTH * torus.seams[site, link]) * torus.weights[link]
            field = field + weight * load(desk.state, WIDTH * desk.others[site, place])
        store(desk.far_fields, WIDTH * site, field)


@helper
def _update(exam: Exam, desk: Desk, near: int, cells: Array, step: int, quarter: Any, turn: int, layer: int) -> None:
    for site in cells:
        gain = exam.gains[step, (desk.zones[site] - quarter.falling) & (ZONES - 1)]
        if gain == 0 or (quarter.layers > 1 and site % quarter.layers != layer):
            continue
        field = load(desk.far_fields, WIDTH * site)
        for place in range(desk.counts[site, 0]):
            weight = load(desk.weights, WIDTH * (site * near + place))
            field = field + weight * load(desk.state, WIDTH * desk.others[site, place])
        x = field * gain
        dice = load(exam.dice, (turn + _DICE_A_SITE * site) & (DICE - 1))
        before = load(desk.state, WIDTH * site)
        store(desk.state, WIDTH * site, if_less(dice, spread(exam.skips[step]), before, x / sqrt(1 + x * x)))


@routine
def _run_quarter(torus: Torus, exam: Exam, desk: Desk, draft: Array, number: int) -> None:
    quarter = exam.quarters[number]
    falling = np.int64(quarter.falling)
    for site in desk.queues[_ALL, 0, : desk.lengths[_ALL]]:
        scale = load(exam.scales[number], WIDTH * torus.parts[site, draft[torus.places[site]]])
        store(desk.state, WIDTH * site, scale * load(desk.state, WIDTH * site))
    for step in range(quarter.first, quarter.end):
        others_move = exam.gains[step, 1] + exam.gains[step, 2] + exam.gains[step, 3] > 0
        turn = exam.turns[number, step]
        queue = _ALL if others_move else falling
        cells = desk.queues[queue, turn % len(exam.orders), : desk.lengths[queue]]
        start = turn * len(cells) // DICE
        for done in range(quarter.layers):
            layer = done if quarter.upwards else quarter.layers - 1 - done
            if exam.renews[step]:
                # Far cells matter little to a zone that is not latching.
                renewed = _ALL if step == quarter.first or quarter.wakes else falling
                _renew_far_fields(torus, exam, desk, quarter.batch, desk.queues[renewed, 0, : desk.lengths[renewed]])
            for some in cells[start:], cells[:start]:
                _update(exam, desk, len(torus.curves), some, step, quarter, turn, layer)


@routine
def _mark(torus: Torus, exam: Exam, desk: Desk, draft: Array, number: int, costs: Array) -> float:
    """Put the cost of each part in `costs`, and return their sum."""
    for part in range(len(costs)):
        store(desk.sums, WIDTH * part, spread(0))
        desk.votes[part] = 0
        costs[part] = 0
    for site in desk.queues[_ALL, 0, : desk.lengths[_ALL]]:
        kind = draft[torus.places[site]]
        part = torus.parts[site, kind]
        votes = _PIN_VOTES if torus.is_pin[site] else 1
        value = load(desk.state, WIDTH * site) * (torus.signs[site, kind] * votes)
        store(desk.sums, WIDTH * part, load(desk.sums, WIDTH * part) + value)
        desk.votes[part] += votes
    total = 0.0
    for part in range(len(costs)):
        if desk.votes[part] == 0:
            continue
        wanted = load(exam.wanted[number], WIDTH * part)
        rightness = load(desk.sums, WIDTH * part) * wanted / desk.votes[part]
        # A part that is nearly right costs less, which leads a search towards one that works.
        failures = if_less(rightness, magnitude(wanted) * _FIRM, 0.75 - 0.25 * rightness, spread(0))
        store(desk.sums, WIDTH * part, failures * exam.quarters[number].penalty)
        for lane in range(WIDTH):
            costs[part] += desk.sums[part, lane]
        total += costs[part]
    return total


@kernel
def examine(torus: Torus, exam: Exam, desk: Desk, draft: Array, bars: Array, costs: Array) -> bool:
    """Fill `costs`, shaped (quarters, parts). Give up, and return False, once their sum passes a quarter's bar."""
    _queue_cells(torus, exam, desk, draft)
    _link_cells(torus, desk)
    total = 0.0
    for number in range(len(exam.quarters)):
        batch = exam.quarters[number].batch
        if number == 0 or batch != exam.quarters[number - 1].batch:
            _start_batch(torus, exam, desk, draft, batch)
        _run_quarter(torus, exam, desk, draft, number)
        total += _mark(torus, exam, desk, draft, number, costs[number])
        if total > bars[number]:
            return False
    return True
