"""The metrics of several layouts, side by side."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from qcacmm.analysis.metrics import Metrics
from qcacmm.formats.spelling import to_latex
from qcacmm.formats.tables import format_rows
from qcacmm.model.checks import Finding
from qcacmm.reports.columns import COLUMNS, describe_metrics
from qcacmm.reports.json_values import describe_finding, format_json

FORMATS = "text", "markdown", "latex", "csv", "json"

_TABULATE_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_raw"}
_MARKDOWN_SIGNS = re.compile(r"([\\`*_\[\]<>|$&~#!])")
_ABSENT = "-"
_TITLES = {column.key: column.title for column in COLUMNS}


class Survey(NamedTuple):
    """What `info` says of one design. `values` go by the keys of `COLUMNS`, and other columns by their titles."""

    name: str
    values: dict[str, Any]
    findings: Sequence[Finding] = ()


def format_surveys(surveys: Sequence[Survey], kind: str) -> str:
    """Return a table in one of `FORMATS`: with a column for each design, or as CSV with a row for each.

    Only JSON holds the findings. Markdown and LaTeX leave out the remarks too.
    """
    if kind == "json":
        return format_json({"results": [_describe_survey(survey) for survey in surveys]})
    if kind == "csv":
        keys = _keys([survey.values for survey in surveys])
        rows = [[survey.name, *(_flatten(survey.values.get(key)) for key in keys)] for survey in surveys]
        return format_rows([["layout", *keys], *rows])
    return _format_columns(surveys, kind) + (format_remarks(surveys) if kind == "text" else "")


def format_remarks(surveys: Sequence[Survey]) -> str:
    """Return a paragraph with a line for each remark, or nothing."""
    lines = [f"{survey.name}: {remark}\n" for survey in surveys for remark in survey.values["remarks"]]
    return "\n" + "".join(lines) if lines else ""


def metric_rows(columns: Sequence[Metrics]) -> list[list[str]]:
    """Return a row for each metric that any layout has: its title, then a cell for each layout."""
    return _rows([describe_metrics(metrics) for metrics in columns])


def _keys(designs: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for values in designs for key in values))


def _rows(designs: Sequence[dict[str, Any]]) -> list[list[str]]:
    rows = []
    for key in _keys(designs):
        cells = [_spell(_flatten(values.get(key))) for values in designs]
        if set(cells) != {_ABSENT} and key != "remarks":
            rows.append([_TITLES.get(key, key), *cells])
    return rows


def _describe_survey(survey: Survey) -> dict[str, Any]:
    findings = [describe_finding(finding) for finding in survey.findings]
    return {"layout": survey.name, **survey.values, "findings": findings}


def _format_columns(surveys: Sequence[Survey], kind: str) -> str:
    from tabulate import tabulate

    names = [survey.name for survey in surveys]
    rows = _rows([survey.values for survey in surveys])
    if kind == "latex":
        names = [to_latex(name) for name in names]
        rows = [[_latex_title(title), *map(to_latex, cells)] for title, *cells in rows]
    elif kind == "markdown":
        names, *rows = [[_MARKDOWN_SIGNS.sub(r"\\\1", cell) for cell in row] for row in (names, *rows)]
    alignments = ["left", *("right" for _ in names)]
    return tabulate(rows, ["", *names], _TABULATE_STYLES[kind], disable_numparse=True, colalign=alignments) + "\n"


def _latex_title(title: str) -> str:
    """Set the units of a title as mathematics."""
    return to_latex(title).replace(r"\textasciicircum{}2", "$^2$").replace("(um", r"($\mu$m")


def _flatten(value: Any) -> Any:
    """Return counts by name, or remarks, as one text."""
    if isinstance(value, dict):
        return ", ".join(f"{count} {name}" for name, count in value.items()) or None
    if isinstance(value, tuple):
        return "; ".join(value) or None
    return value


def _spell(value: float | str | None) -> str:
    if value is None:
        return _ABSENT
    if isinstance(value, int | str):
        return str(value)
    # Thousands and millions read better in full than with an exponent, and quarters and sixteenths unrounded.
    if value < 1e3 and (16 * value).is_integer():
        return f"{value:.7g}"
    return f"{value:.0f}" if 1e3 <= value < 1e7 else f"{value:.4g}"
