"""QCADesigner's shuffle of its cells, with the random numbers of Linux or of Windows.

Constants are unsigned here, because numba makes a float of a signed and an unsigned 64-bit integer together.
"""

import numpy as np

from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.pass_order import LAG, PassOrder
from qcacmm.model.layout import Array

_ZERO = np.uint64(0)
_ONE = np.uint64(1)

_RANDOM_BITS = np.uint64(31)
"""The most bits that `rand` returns."""

# Microsoft's `rand` steps its state by a factor and an increment, and returns bits 16 to 30. We keep a spare bit below.
_WINDOWS_FACTOR = np.uint32(214013)
_WINDOWS_INCREMENT = np.uint32(2531011)
_WINDOWS_SHIFT = np.uint32(15)
_WINDOWS_MASK = np.uint32(0xFFFE)


@helper
def _draw_as_glibc(random: Array, count: int) -> None:
    """Put `count` numbers after the state. Each is what `rand` returns, with one spare bit below it."""
    # The last three numbers stay in registers, as reading one back just after it was written is slow.
    third_last = random[LAG - 3]
    second_last = random[LAG - 2]
    last = random[LAG - 1]
    for place in range(np.uint64(count)):
        new = np.uint32(third_last + random[place])
        random[place + np.uint64(LAG)] = new
        third_last = second_last
        second_last = last
        last = new
    for place in range(LAG):
        random[place] = random[count + place]


@helper
def _draw_as_windows(random: Array, count: int) -> None:
    """The same for Microsoft's C library, whose numbers have 15 bits."""
    state = np.uint32(random[0])
    for place in range(np.uint64(count)):
        state = np.uint32(state * _WINDOWS_FACTOR + _WINDOWS_INCREMENT)
        random[place + np.uint64(LAG)] = (state >> _WINDOWS_SHIFT) & _WINDOWS_MASK
    random[0] = state


@routine
def shuffle(order: PassOrder) -> None:
    """Make, in each layer of n cells, n swaps of two cells drawn as rand() % n."""
    cells = order.cells
    if order.windows:
        _draw_as_windows(order.random, 2 * len(cells))
    else:
        _draw_as_glibc(order.random, 2 * len(cells))
    for layer in range(len(order.layer_starts) - 1):
        first = np.uint64(order.layer_starts[layer])
        end = np.uint64(order.layer_starts[layer + 1])
        size = max(end - first, _ONE)
        # n // size is n * factor >> shift, which is much quicker, and with this factor exact for every 31-bit n.
        shift = _RANDOM_BITS
        while _ONE << (shift - _RANDOM_BITS) < size:
            shift += _ONE
        factor = (_ONE << shift) // size + _ONE
        for swap in range(first, end):
            at = np.uint64(LAG) + swap + swap
            draw_a = np.uint64(order.random[at]) >> _ONE
            draw_b = np.uint64(order.random[at + _ONE]) >> _ONE
            a = first + draw_a - (draw_a * factor >> shift) * size
            b = first + draw_b - (draw_b * factor >> shift) * size
            cells[a], cells[b] = cells[b], cells[a]


@kernel
def fill_queues(order: PassOrder, free: Array, first_sample: int, randomize: bool, queues: Array) -> None:
    """Put the free cells in each row of `queues`, in the order of one sample. The last one fills the rest."""
    for sample in range(len(queues)):
        # QCADesigner shuffles once before a run, whether or not it does so at each sample.
        if first_sample + sample == 0:
            shuffle(order)
        if randomize:
            shuffle(order)
        queue = queues[sample]
        count = _ZERO
        # Every cell is written, and the next overwrites one that is not free. That needs no branch.
        for cell in order.cells:
            queue[count] = cell
            count += _ONE if free[cell] else _ZERO
        for place in range(count, len(queue)):
            queue[place] = queue[max(place - 1, 0)]
