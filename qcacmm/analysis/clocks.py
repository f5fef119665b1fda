"""What a layout asks of its clock: which grid, how small its zones are, and where they lie on one another."""

from dataclasses import replace

import numpy as np

from qcacmm.analysis.metrics import Metrics
from qcacmm.analysis.schemes import Fit, fit_schemes
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.errors import counted

_NEAR_MISS_SHARE = 0.05
"""Of the clocked cells. It allows one cell in a small gate, and freely drawn layouts miss by several times as much."""

_PLACES_IN_REMARK = 3


def with_clock_figures(metrics: Metrics, graph: ZoneGraph) -> Metrics:
    """Return the metrics with those of the clock, unless no cell has a clock."""
    clocked = graph.zones >= 0
    if not clocked.any():
        return metrics
    cells_by_group = np.bincount(graph.groups[clocked])
    sizes = cells_by_group[cells_by_group > 0]
    metrics = replace(
        metrics,
        zone_pieces=len(sizes),
        smallest_zone_cells=int(sizes.min()),
        smallest_zone_pieces=int(np.count_nonzero(sizes == sizes.min())),
        stacked_clock_sites=_count_stacked(graph),
    )
    return _with_scheme(metrics, graph)


def _count_stacked(graph: ZoneGraph) -> int:
    """Count the sites at which one clocked cell lies above another of a different zone."""
    cells = graph.layout.cells
    clocked = graph.zones >= 0
    step_nm = graph.layout.cell_pitch_nm / 2
    columns = np.rint(cells["x_nm"][clocked] / step_nm)
    rows = np.rint(cells["y_nm"][clocked] / step_nm)
    # Sorted so, the cells of each site follow one another.
    order = np.lexsort((columns, rows))
    same_site = (np.diff(columns[order]) == 0) & (np.diff(rows[order]) == 0)
    site_numbers = np.cumsum(~same_site)
    other_zone = np.diff(graph.zones[clocked][order]) != 0
    other_layer = np.diff(cells["layer"][clocked][order]) != 0
    return len(np.unique(site_numbers[same_site & other_zone & other_layer]))


def _with_scheme(metrics: Metrics, graph: ZoneGraph) -> Metrics:
    fits = fit_schemes(graph.layout, metrics.pitch_nm)
    best = fits[0]
    exact = [fit for fit in fits if not len(fit.strays)]
    if len(exact) == len(fits):
        return replace(metrics, clock_scheme="any")
    if not exact:
        is_near = best.is_evidence and len(best.strays) <= _NEAR_MISS_SHARE * np.count_nonzero(graph.zones >= 0)
        remarks = [_describe_miss(best, graph)] if is_near else []
        return replace(metrics, clock_scheme="none", remarks=(*metrics.remarks, *remarks))
    names = " or ".join(fit.scheme.name for fit in exact if fit.rank == best.rank)
    other_names = " or ".join(fit.scheme.name for fit in exact if fit.rank != best.rank)
    remarks = [] if best.is_evidence else [f"it covers so few clock squares that it may fit {names} by chance"]
    return replace(
        metrics,
        clock_scheme=names,
        clock_square_sites=best.scheme.square_sites,
        other_clock_schemes=other_names or None,
        remarks=(*metrics.remarks, *remarks),
    )


def _describe_miss(fit: Fit, graph: ZoneGraph) -> str:
    places = " and ".join(str(graph.layout.site(cell)) for cell in fit.strays[:_PLACES_IN_REMARK])
    where = "at" if len(fit.strays) <= _PLACES_IN_REMARK else "such as those at"
    return f"it would obey {fit.scheme.name} but for {counted(len(fit.strays), 'cell')}, {where} {places}"
