"""QCADesigner's shuffle of its cells, with the random numbers of Linux or of Windows."""

import numpy as np

from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.sweep_order import LAG, SweepOrder
from qcacmm.model.layout import Array


@helper
def _draw_as_glibc(random: Array, count: int) -> None:
    """Put `count` numbers after the state. Each is what `rand` returns, with one spare bit below it."""
    a, b, c = random[LAG - 3], random[LAG - 2], random[LAG - 1]
    for place in range(np.uint64(count)):
        a, b, c = b, c, np.uint32(a + random[place])
        random[place + np.uint64(LAG)] = c
    for place in range(LAG):
        random[place] = random[count + place]


@helper
def _draw_as_windows(random: Array, count: int) -> None:
    """The same for Microsoft's C library, whose numbers have 15 bits."""
    state = np.uint32(random[0])
    for place in range(np.uint64(count)):
        state = np.uint32(state * np.uint32(214013) + np.uint32(2531011))
        random[place + np.uint64(LAG)] = (state >> np.uint32(15)) & np.uint32(0xFFFE)
    random[0] = state


@routine
def shuffle(sweep: SweepOrder) -> None:
    """Make, in each layer of n cells, n swaps of two cells drawn as rand() % n."""
    order, layers, random, windows = sweep
    if windows:
        _draw_as_windows(random, 2 * len(order))
    else:
        _draw_as_glibc(random, 2 * len(order))
    for layer in range(len(layers) - 1):
        first, last = np.uint64(layers[layer]), np.uint64(layers[layer + 1])
        size, shift = max(last - first, np.uint64(1)), np.uint64(31)
        # Division of 31-bit numbers as a multiplication, which is exact with this factor and much quicker.
        while np.uint64(1) << (shift - np.uint64(31)) < size:
            shift += np.uint64(1)
        factor = (np.uint64(1) << shift) // size + np.uint64(1)
        for swap in range(first, last):
            at = np.uint64(LAG) + swap + swap
            a, b = np.uint64(random[at]) >> np.uint64(1), np.uint64(random[at + np.uint64(1)]) >> np.uint64(1)
            a, b = first + a - (a * factor >> shift) * size, first + b - (b * factor >> shift) * size
            order[a], order[b] = order[b], order[a]


@kernel
def fill_queues(sweep: SweepOrder, free: Array, first_sample: int, randomize: bool, queues: Array) -> None:
    """Put the free cells in each row of `queues`, in the order of one sample. The last one fills the rest."""
    for sample in range(len(queues)):
        for _ in range(int(randomize) + int(first_sample + sample == 0)):
            shuffle(sweep)
        queue, count = queues[sample], np.uint64(0)
        for cell in sweep.cells:
            queue[count] = cell
            count += np.uint64(free[cell])
        for place in range(count, len(queue)):
            queue[place] = queue[max(place - 1, 0)]
