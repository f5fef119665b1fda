"""What `info` does: the size of layouts, and their likely mistakes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from qcacmm.analysis import diagnosis, metrics
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Finding
from qcacmm.model.layout import Layout
from qcacmm.reports.comparison import FORMATS, Survey, format_surveys
from qcacmm.verbs.sources import open_layout

if TYPE_CHECKING:
    from qcacmm.simulation.circuit import Source


def measure(layout: "Source") -> metrics.Metrics:
    """Return the size, latency and density of a layout."""
    return metrics.measure(open_layout(layout))


def diagnose(layout: "Source") -> list[Finding]:
    """Return the likely mistakes in a layout, from its geometry alone."""
    return diagnosis.diagnose(open_layout(layout))


def survey(name: str, layout: Layout) -> Survey:
    graph = ZoneGraph(layout)
    return Survey(name, metrics.measure(layout, graph), diagnosis.diagnose(layout, graph))


def format_comparison(layouts: "Source | Sequence[Source] | Mapping[str, Source]", format: str = "text") -> str:
    """Return `info`'s table of one layout or several, as text, markdown, latex, csv or json.

    A layout goes by its key in a dict, or else by its path, or else by its number.
    """
    if format not in FORMATS:
        raise QcacmmError(f"the format is {format!r}; use one of {', '.join(FORMATS)}")
    surveys = []
    if isinstance(layouts, Mapping):
        surveys = [survey(str(name), open_layout(source)) for name, source in layouts.items()]
    else:
        sources = layouts if isinstance(layouts, Sequence) and not isinstance(layouts, str) else [layouts]
        for number, source in enumerate(sources, 1):
            layout = open_layout(source)
            surveys.append(survey(layout.source or f"layout {number}", layout))
    if not surveys:
        raise QcacmmError("there is nothing to compare; give at least one layout")
    return format_surveys(surveys, format)
