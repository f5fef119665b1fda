"""The metrics of several layouts, side by side."""

import re
from collections.abc import Sequence
from typing import Any

from qcacmm.analysis.metrics import Metrics
from qcacmm.formats.spelling import to_latex
from qcacmm.formats.tables import format_rows

FORMATS = "text", "markdown", "latex", "csv", "json"

_TITLES = {
    "cells": "cells",
    "normal_cells": "normal cells",
    "inputs": "inputs",
    "outputs": "outputs",
    "fixed_cells": "fixed cells",
    "layers": "layers in use",
    "pitch_nm": "pitch (nm)",
    "width_nm": "width (nm)",
    "height_nm": "height (nm)",
    "area_um2": "area of the whole layout (um^2)",
    "latency_cycles": "latency (cycles)",
    "neurons": "neurons",
    "tile_sites": "sites in a tile",
    "tile_neuron_nm2": "area a neuron, tile alone (nm^2)",
    "tile_neurons_per_cm2": "neurons/cm^2, tile alone",
    "tile_gib_per_cm2": "GiB/cm^2, tile alone",
    "layout_neuron_nm2": "area a neuron, whole layout (nm^2)",
    "layout_neurons_per_cm2": "neurons/cm^2, whole layout",
    "layout_gib_per_cm2": "GiB/cm^2, whole layout",
}


def describe_metrics(metrics: Metrics) -> dict[str, Any]:
    """Return the metrics under their JSON keys, with None for those that do not apply."""
    values = [
        metrics.cells,
        metrics.normal,
        metrics.inputs,
        metrics.outputs,
        metrics.fixed,
        metrics.layers,
        metrics.pitch_nm,
    ]
    rest: list[float | None] = [
        metrics.width_nm,
        metrics.height_nm,
        metrics.area_um2,
        metrics.latency_cycles,
        metrics.neurons,
        metrics.tile_sites,
    ]
    for density in metrics.tile, metrics.whole:
        rest += [density.neuron_nm2, density.neurons_per_cm2, density.gib_per_cm2] if density else [None] * 3
    return {
        key: float(f"{value:.10g}") if isinstance(value, float) else value for key, value in zip(_TITLES, values + rest)
    }


def metric_rows(metrics: Sequence[Metrics]) -> list[list[str]]:
    """Return a row for each metric that any layout has: its title, then a cell for each layout."""
    columns = [describe_metrics(each) for each in metrics]
    rows = [[title, *(_number(column[key]) for column in columns)] for key, title in _TITLES.items()]
    return [row for row in rows if set(row[1:]) != {"-"}]


def _number(value: float | None) -> str:
    if value is None or isinstance(value, int):
        return "-" if value is None else str(value)
    return f"{value:.0f}" if 1e3 <= value < 1e7 else f"{value:.4g}"


def format_comparison(names: Sequence[str], metrics: Sequence[Metrics], kind: str) -> str:
    """Return a table with a column for each layout; as CSV, with a row for each."""
    if kind == "csv":
        return format_rows(
            [["layout", *_TITLES], *([name, *describe_metrics(each).values()] for name, each in zip(names, metrics))]
        )
    from tabulate import tabulate

    rows = [["", *names], *metric_rows(metrics)]
    if kind == "latex":
        rows = [[to_latex(cell) for cell in row] for row in rows]
        for row in rows[1:]:
            row[0] = row[0].replace(r"\textasciicircum{}2", "$^2$").replace("(um", r"($\mu$m")
    elif kind == "markdown":
        rows[0] = [re.sub(r"([\\`*_\[\]<>|$&~#!])", r"\\\1", name) for name in rows[0]]
    style = {"text": "simple", "markdown": "pipe", "latex": "latex_raw"}[kind]
    return tabulate(rows[1:], rows[0], style, disable_numparse=True, colalign=["left"] + ["right"] * len(names)) + "\n"
