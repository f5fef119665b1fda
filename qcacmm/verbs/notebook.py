"""How values show in Jupyter: as a picture or a table, of a bounded size however large the value is."""

from typing import TYPE_CHECKING

from lxml import etree

from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.model.signals import Traces
from qcacmm.model.yields import Sweep
from qcacmm.netlist.explanation import Explanation
from qcacmm.reports.equations import list_equations
from qcacmm.reports.markup import Element, add, fill_image, fill_table
from qcacmm.reports.mismatches import MOST_ON_A_SCREEN, list_mismatches
from qcacmm.reports.tables import Listing
from qcacmm.reports.verdicts import Verdict
from qcacmm.simulation.circuit import Circuit
from qcacmm.verbs.plotting import plot, plot_energy
from qcacmm.verbs.reading import list_traces
from qcacmm.verification.energy import EnergyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 40
_MOST_CELLS = 100_000
"""Beyond this, a cell is far smaller than a pixel, and a picture takes seconds that nobody asked for."""

_MOST_CELLS_BY_LAYER = 5_000
_MOST_LAYERS = 6
"""With more cells or layers, all layers share one panel, which is quicker and gives them more room."""


def render_html(value: object) -> str:
    """Return a fragment of a page that shows a `Displayed` value."""
    # These classes stop MathJax from setting a label such as $x$ as mathematics.
    root = etree.Element("div", {"class": "tex2jax_ignore mathjax_ignore"})
    if isinstance(value, Report | Verdict):
        _add_verdict(root, Verdict.of(value) if isinstance(value, Report) else value)
    else:
        add(add(root, "p"), "code", repr(value))
    if isinstance(value, Layout | Circuit):
        _add_layout(root, value.layout if isinstance(value, Circuit) else value)
    elif isinstance(value, Traces):
        _add_traces(root, value)
    elif isinstance(value, EnergyResult):
        _add_energy(root, value)
    elif isinstance(value, Explanation):
        _add_listing(root, list_equations(value))
    elif isinstance(value, Sweep):
        _add_figure(root, "Sweep", plot(value))
    return etree.tostring(root, method="html", encoding="unicode")


def _add_layout(root: Element, layout: Layout) -> None:
    if len(layout.cells) > _MOST_CELLS:
        add(root, "p", "It is too large to show unasked: use qcacmm.draw.")
        return
    from qcacmm.drawing.layout import draw_layout
    from qcacmm.drawing.sheet import Style

    _add_figure(root, "Layout", draw_layout(layout, Style(overlay=_is_crowded(layout))))


def _add_energy(root: Element, result: EnergyResult) -> None:
    if len(result.layout.cells) > _MOST_CELLS:
        add(root, "p", "It is too large to show unasked: use qcacmm.plot.")
        return
    _add_figure(root, "Dissipation", plot_energy(result, overlay=_is_crowded(result.layout)))


def _is_crowded(layout: Layout) -> bool:
    return len(layout.cells) > _MOST_CELLS_BY_LAYER or len(layout.layers) > _MOST_LAYERS


def _add_traces(root: Element, traces: Traces) -> None:
    later = traces.cycles - _MOST_ROWS
    _add_listing(root, list_traces(traces, cycles=range(_MOST_ROWS) if later > 0 else None))
    if later > 0:
        add(root, "p", f"{later:,} later cycles are not shown: use qcacmm.format_traces or qcacmm.plot.")


def _add_verdict(root: Element, verdict: Verdict) -> None:
    headline = add(root, "p")
    add(headline, "strong", verdict.status.upper())
    add(headline, "span", f" {verdict.path}: {verdict.summary}")
    details = add(root, "ul")
    for line in verdict.details:
        add(details, "li", line)
    if verdict.report and verdict.report.mismatches:
        _add_listing(root, list_mismatches(verdict.report, MOST_ON_A_SCREEN))
        _add_figure(root, "Waveforms", plot(verdict.report))


def _add_listing(root: Element, listing: Listing) -> None:
    fill_table(add(root, "table", style="font-family: monospace"), listing.rows, listing.header)
    for note in listing.notes:
        add(root, "div", note)


def _add_figure(root: Element, name: str, figure: "Figure") -> None:
    from qcacmm.drawing.canvas import as_preview

    fill_image(add(root, "img", alt=name), as_preview(figure))
