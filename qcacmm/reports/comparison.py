"""The metrics of several layouts, side by side."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from qcacmm.analysis.metrics import Metrics
from qcacmm.formats.spelling import to_latex
from qcacmm.formats.tables import format_rows
from qcacmm.model.checks import Finding
from qcacmm.reports.json_values import describe_finding, format_json

FORMATS = "text", "markdown", "latex", "csv", "json"

_TABULATE_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_raw"}
_MARKDOWN_SIGNS = re.compile(r"([\\`*_\[\]<>|$&~#!])")
_ABSENT = "-"


class Survey(NamedTuple):
    """What `info` says of one layout."""

    name: str
    metrics: Metrics
    findings: list[Finding]


class _Metric(NamedTuple):
    """`key` names it in JSON and CSV, and `field` in `Metrics`. With a `density`, it is a field of that."""

    key: str
    title: str
    field: str
    density: str = ""

    def read(self, metrics: Metrics) -> float | None:
        owner = getattr(metrics, self.density) if self.density else metrics
        value = None if owner is None else getattr(owner, self.field)
        # The last digits of a float are the noise of its arithmetic.
        return float(f"{value:.10g}") if isinstance(value, float) else value


_METRICS = (
    _Metric("cells", "cells", "cells"),
    _Metric("normal_cells", "normal cells", "normal"),
    _Metric("inputs", "inputs", "inputs"),
    _Metric("outputs", "outputs", "outputs"),
    _Metric("fixed_cells", "fixed cells", "fixed"),
    _Metric("layers", "layers in use", "layers"),
    _Metric("pitch_nm", "pitch (nm)", "pitch_nm"),
    _Metric("width_nm", "width (nm)", "width_nm"),
    _Metric("height_nm", "height (nm)", "height_nm"),
    _Metric("area_um2", "area of the whole layout (um^2)", "area_um2"),
    _Metric("latency_cycles", "latency (cycles)", "latency_cycles"),
    _Metric("neurons", "neurons", "neurons"),
    _Metric("tile_sites", "sites in a tile", "tile_sites"),
    _Metric("tile_neuron_nm2", "area a neuron, tile alone (nm^2)", "neuron_nm2", "tile"),
    _Metric("tile_neurons_per_cm2", "neurons/cm^2, tile alone", "neurons_per_cm2", "tile"),
    _Metric("tile_gib_per_cm2", "GiB/cm^2, tile alone", "gib_per_cm2", "tile"),
    _Metric("layout_neuron_nm2", "area a neuron, whole layout (nm^2)", "neuron_nm2", "whole"),
    _Metric("layout_neurons_per_cm2", "neurons/cm^2, whole layout", "neurons_per_cm2", "whole"),
    _Metric("layout_gib_per_cm2", "GiB/cm^2, whole layout", "gib_per_cm2", "whole"),
)


def format_surveys(surveys: Sequence[Survey], kind: str) -> str:
    """Return a table in one of `FORMATS`: with a column for each layout, or as CSV with a row for each.

    Only JSON holds the findings.
    """
    if kind == "json":
        return format_json({"results": [_describe_survey(survey) for survey in surveys]})
    if kind == "csv":
        rows = [[survey.name, *_describe_metrics(survey.metrics).values()] for survey in surveys]
        return format_rows([["layout", *(metric.key for metric in _METRICS)], *rows])
    return _format_columns(surveys, kind)


def metric_rows(columns: Sequence[Metrics]) -> list[list[str]]:
    """Return a row for each metric that any layout has: its title, then a cell for each layout."""
    rows = []
    for metric in _METRICS:
        cells = [_spell_number(metric.read(metrics)) for metrics in columns]
        if set(cells) != {_ABSENT}:
            rows.append([metric.title, *cells])
    return rows


def _describe_survey(survey: Survey) -> dict[str, Any]:
    findings = [describe_finding(finding) for finding in survey.findings]
    return {"layout": survey.name, **_describe_metrics(survey.metrics), "findings": findings}


def _describe_metrics(metrics: Metrics) -> dict[str, float | None]:
    """Return the metrics under their keys, with None for those that do not apply."""
    return {metric.key: metric.read(metrics) for metric in _METRICS}


def _format_columns(surveys: Sequence[Survey], kind: str) -> str:
    from tabulate import tabulate

    names = [survey.name for survey in surveys]
    rows = metric_rows([survey.metrics for survey in surveys])
    if kind == "latex":
        names = [to_latex(name) for name in names]
        rows = [[_latex_title(title), *map(to_latex, cells)] for title, *cells in rows]
    elif kind == "markdown":
        names = [_MARKDOWN_SIGNS.sub(r"\\\1", name) for name in names]
    alignments = ["left", *("right" for _ in names)]
    return tabulate(rows, ["", *names], _TABULATE_STYLES[kind], disable_numparse=True, colalign=alignments) + "\n"


def _latex_title(title: str) -> str:
    """Set the units of a title as mathematics."""
    return to_latex(title).replace(r"\textasciicircum{}2", "$^2$").replace("(um", r"($\mu$m")


def _spell_number(value: float | None) -> str:
    if value is None:
        return _ABSENT
    if isinstance(value, int):
        return str(value)
    # Thousands and millions read better in full than with an exponent.
    return f"{value:.0f}" if 1e3 <= value < 1e7 else f"{value:.4g}"
