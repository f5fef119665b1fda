"""The lines of a text grid that list the sites of one layer: the cells' order in the file, and their saved charges.

Both skip a site that has lost its cell, so the map can be edited without them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from qcacmm import limits
from qcacmm.errors import quote
from qcacmm.formats.grid_kinds import Numbers, format_charges, parse_charges
from qcacmm.formats.grid_text import Line
from qcacmm.model.cells import Array

SiteNumbers = tuple[int, int]

_REST = "..."
"""Stands for all the cells that the order does not list, in reading order."""

_LEAST_REST_SHARE = 0.5
"""A layer that is less in order than this is listed in full, so that a cell which is added by hand goes last."""

_SITE = r"(-?[0-9]{1,18}),(-?[0-9]{1,18})"
_RUN = re.compile(rf"{_SITE}(?:\.\.{_SITE})?(?!\S)|\.\.\.")
_SAVED = re.compile(rf"{_SITE}=(\S+)")


def format_order(sites: Array) -> str:
    """Return the order of a layer's cells, given their sites in that order. Reading order needs no words."""
    x_steps, y_steps = np.diff(sites, axis=0).T
    backwards = (y_steps < 0) | ((y_steps == 0) & (x_steps < 0))
    if not backwards.any():
        return ""
    bounds = np.concatenate([[0], np.flatnonzero(backwards) + 1, [len(sites)]])
    longest = int(np.diff(bounds).argmax())
    start, stop = bounds[longest : longest + 2]
    if stop - start <= _LEAST_REST_SHARE * len(sites):
        return " ".join(_format_runs(sites))
    return " ".join([*_format_runs(sites[:start]), _REST, *_format_runs(sites[stop:])])


def _format_runs(sites: Array) -> Iterator[str]:
    """Yield a word for each straight run of neighbours."""
    texts = [f"{x},{y}" for x, y in sites.tolist()]
    steps = np.diff(sites, axis=0).tolist()
    first = 0
    while first < len(texts):
        last = first
        while last < len(steps) and steps[last] == steps[first] and sum(map(abs, steps[last])) == 1:
            last += 1
        yield texts[first] if last == first else f"{texts[first]}..{texts[last]}"
        first = last + 1


def parse_order(line: Line, cells_by_site: dict[SiteNumbers, int]) -> list[int]:
    """Return the cells of a layer in the order of `line`. `cells_by_site` has them in reading order."""
    rest = dict(cells_by_site)
    before: list[int] = []
    after: list[int] = []
    listed = before
    site_count = 0
    for run in line.scan(_RUN, f"a site such as 5,6, a run such as 5,6..9,6, or {_REST}"):
        if run.group() == _REST:
            listed = after
            continue
        columns = _from_to(run[1], run[3])
        rows = _from_to(run[2], run[4])
        if len(columns) > 1 and len(rows) > 1:
            line.fail(f"the run {quote(run.group())} is not along a row or a column")
        site_count += len(columns) * len(rows)
        if site_count > limits.CELLS:
            line.fail(f"this order lists more than {limits.CELLS:,} sites")
        listed += [rest.pop(site) for site in product(columns, rows) if site in rest]
    return [*before, *rest.values(), *after]


def _from_to(first_text: str, last_text: str | None) -> range:
    first = int(first_text)
    last = int(last_text or first_text)
    step = 1 if last >= first else -1
    return range(first, last + step, step)


def format_saved(sites: Sequence[Sequence[int]], charges_c: Sequence[Sequence[float]]) -> str:
    return " ".join(f"{x},{y}={format_charges(charges)}" for (x, y), charges in zip(sites, charges_c))


def parse_saved(line: Line, cells_by_site: dict[SiteNumbers, int]) -> dict[int, Numbers]:
    """Return the saved charges of each cell that `line` lists."""
    saved = {}
    for match in line.scan(_SAVED, "a site and its charges, such as 5,6=1.6e-19,0"):
        charges_c = parse_charges(line.part(match[3]))
        site = int(match[1]), int(match[2])
        if site in cells_by_site:
            saved[cells_by_site[site]] = charges_c
    return saved
