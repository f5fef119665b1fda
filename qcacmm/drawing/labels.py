"""Places pin labels where they hide neither cells nor each other."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from qcacmm.drawing.canvas import INK, shorten, text_width_in
from qcacmm.model.layout import Array

POINTS = 7.5
_GRAIN_IN = 0.02
_TAKEN, _FEW = 1000, 32
_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)
_GAPS_IN = 0.02, 0.12, 0.25, 0.45


def place_labels(axes: Axes, cells: Array, pins: Sequence[tuple[str, int]], inches_per_nm: float, crowded: bool) -> int:
    """Label the cells in `pins`, the first with the best places, and return how many found no room.

    A label may cover cells if it must. On a `crowded` panel with many pins, labels are thinned out instead.
    """
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    scale = inches_per_nm / _GRAIN_IN
    x, y, half = (cells["x_nm"] - left) * scale, (cells["y_nm"] - top) * scale, cells["width_nm"] * scale / 2
    covered = np.zeros((int((bottom - top) * scale) + 1, int((right - left) * scale) + 1), np.int32)
    reach = int(np.median(half)) if len(half) else 0
    for dx in range(-reach, reach + 1):
        for dy in range(-reach, reach + 1):
            covered[
                (y + dy).astype(int).clip(0, len(covered) - 1), (x + dx).astype(int).clip(0, covered.shape[1] - 1)
            ] = 1
    for _, cell in pins:
        covered[int(y[cell]) - reach : int(y[cell]) + reach + 1, int(x[cell]) - reach : int(x[cell]) + reach + 1] = (
            _TAKEN
        )
    height, unplaced = 1.25 * POINTS / 72 / _GRAIN_IN, 0
    labelled: list[int] = []
    for name, cell in pins:
        width, choices = text_width_in(shorten(name), POINTS) / _GRAIN_IN, []
        if (
            crowded
            and len(pins) > _FEW
            and (np.hypot(x[labelled] - x[cell], y[labelled] - y[cell]) < 0.6 * width).any()
        ):
            unplaced += 1
            continue
        for rank, gap in enumerate(_GAPS_IN):
            for dx, dy in _SIDES:
                away = half[cell] + gap / _GRAIN_IN
                cx, cy = x[cell] + dx * (away + width / 2), y[cell] + dy * (away + height / 2)
                box = (
                    slice(round(cy - height / 2), round(cy + height / 2)),
                    slice(round(cx - width / 2), round(cx + width / 2)),
                )
                if (
                    min(box[0].start, box[1].start) >= 0
                    and box[0].stop <= covered.shape[0]
                    and box[1].stop <= covered.shape[1]
                ):
                    leader = np.linspace(y[cell], cy, 50).astype(int), np.linspace(x[cell], cx, 50).astype(int)
                    beyond = np.linspace(0, np.hypot(cx - x[cell], cy - y[cell]), 50) > 1.5 * (reach + 1)
                    hidden = covered[box].mean() + 2 * (covered[leader][beyond] == _TAKEN).any()
                    choices.append((hidden + 0.12 * rank + 0.03 * abs(dx * dy), hidden, rank, cx, cy, box, leader))
        best = min(choices, key=lambda choice: choice[0], default=None)
        if best is None or best[1] > (0.08 if crowded and len(pins) > _FEW else 1):
            unplaced += 1
            continue
        _, _, rank, cx, cy, box, leader = best
        covered[box] = covered[leader] = _TAKEN
        labelled.append(cell)
        axes.annotate(
            shorten(name),
            (cells["x_nm"][cell], cells["y_nm"][cell]),
            (left + cx / scale, top + cy / scale),
            ha="center",
            va="center",
            fontsize=POINTS,
            color=INK,
            zorder=5,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.9, "pad": 0.6},
            arrowprops={"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": half[cell] * _GRAIN_IN * 72}
            if rank
            else None,
        )
    return unplaced
