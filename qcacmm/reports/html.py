"""One self-contained page with the verdict, the layout, the waveforms and all that is needed to repeat the run."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from lxml import etree
from matplotlib.figure import Figure

from qcacmm.analysis.metrics import measure
from qcacmm.drawing.canvas import save
from qcacmm.drawing.layout import Style, draw_layout
from qcacmm.drawing.waveforms import default_lanes, draw_waveforms
from qcacmm.formats.files import PathLike, digest, replacing
from qcacmm.model.checks import Report
from qcacmm.model.selection import Lane
from qcacmm.model.signals import Traces
from qcacmm.reports.comparison import metric_rows
from qcacmm.reports.markup import add
from qcacmm.reports.verdicts import STATUSES, Verdict, mismatch_table

_MOST_MISMATCHES = 50
_MOST_FAILED_SIGNALS = 4
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1, h2, td, li, p { overflow-wrap: anywhere }
section { border-top: 1px solid #ccc; margin-top: 2rem }
table { border-collapse: collapse } th, td { text-align: left; padding: .15rem 1.2rem .15rem 0; vertical-align: top }
tr { border-bottom: 1px solid #eee } img { max-width: 100% }
.pass, .fail, .marginal, .error { color: white; padding: .1em .5em; margin-right: .5em; border-radius: .25em }
.pass { background: #1a7f37 } .fail { background: #c62828 } .marginal { background: #b84a00 }
.error { background: #6e6e6e } .summary td:first-child { white-space: nowrap }
.facts { display: flex; flex-wrap: wrap; gap: 0 3rem } .facts div { flex: 1 1 26rem }
.facts td:first-child { white-space: nowrap }
"""


def write_html(verdicts: Sequence[Verdict], path: PathLike) -> None:
    root = etree.Element("html", lang="en")
    head, body = add(root, "head"), add(root, "body")
    add(head, "meta", charset="utf-8")
    add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    heading = f"qcacmm verify: {sum(verdict.status == 'pass' for verdict in verdicts)} of {len(verdicts)} passed"
    add(head, "title", heading)
    add(head, "style", _STYLE)
    add(body, "h1", heading)
    ordered = sorted(verdicts, key=lambda verdict: STATUSES.index(verdict.status))
    _add_summary(body, ordered)
    for place, verdict in enumerate(ordered):
        _add_verdict(add(body, "section", id=f"result-{place}"), verdict)
    with replacing(path) as file:
        file.write(etree.tostring(root, method="html", encoding="utf-8", doctype="<!DOCTYPE html>"))


def _add_summary(body: etree._Element, verdicts: Sequence[Verdict]) -> None:
    table = add(body, "table", class_="summary")
    header = add(table, "tr")
    for name in "Verdict", "Layout", "Result":
        add(header, "th", name)
    for place, verdict in enumerate(verdicts):
        row = add(table, "tr")
        add(add(row, "td"), "span", verdict.status.upper(), class_=verdict.status)
        add(add(row, "td"), "a", verdict.path, href=f"#result-{place}")
        add(row, "td", verdict.summary)


def _add_verdict(section: etree._Element, verdict: Verdict) -> None:
    title = add(section, "h2")
    add(title, "span", verdict.status.upper(), class_=verdict.status)
    add(title, "span", verdict.path)
    add(section, "p", verdict.summary)
    details = add(section, "ul")
    for line in verdict.details:
        add(details, "li", line)
    report, layout = verdict.report, verdict.layout
    if report and report.waveforms:
        _add_figure(section, "Waveforms", _waveforms(report, report.waveforms))
    if report and report.mismatches:
        add(section, "h3", f"The first mismatches of {report.failures:,}")
        header, mismatches, _ = mismatch_table(report, _MOST_MISMATCHES)
        _add_table(section, mismatches, header)
    if layout:
        _add_figure(section, "Layout", draw_layout(layout, Style()))
    facts = add(section, "div", class_="facts")
    if layout:
        add(part := add(facts, "div"), "h3", "Metrics")
        _add_table(part, metric_rows([measure(layout)]))
    rows: list[tuple[str, object]] = [("qcacmm version", version("qcacmm")), ("seed", verdict.seed)]
    if Path(verdict.path).is_file():
        rows.append(("SHA-256 of the file", digest(verdict.path)))
    if report and (method := report.method):
        delays = ", ".join(f"{name} {cycles}" for name, cycles in method.input_delays.items())
        rows += [("read as", method.reading), ("hold", method.hold), ("input delays", delays or "none")]
    for each in report.runs if report else ():
        outcome = "passes" if each.passed else "fails"
        rows.append((each.options.title, f"{outcome} at {each.options.samples_per_cycle:,} samples a cycle"))
    if report and (options := report.traces.options):
        rows += [("engine", options.engine), *(item for item in asdict(options).items() if item[1] is not None)]
    add(part := add(facts, "div"), "h3", "Run")
    _add_table(part, rows)


def _add_table(parent: etree._Element, rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    table = add(parent, "table")
    for tag, cells in [("th", header)] * bool(header) + [("td", row) for row in rows]:
        line = add(table, "tr")
        for cell in cells:
            add(line, tag, cell)


def _add_figure(parent: etree._Element, name: str, figure: Figure) -> None:
    save(figure, image := io.BytesIO(), "png")
    add(parent, "h3", name)
    source = "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
    add(parent, "img", alt=name, width=round(figure.get_figwidth() * 100), src=source)


def _waveforms(report: Report, traces: Traces) -> Figure:
    lanes = default_lanes(traces)
    for name in list(dict.fromkeys(mismatch.signal for mismatch in report.mismatches))[:_MOST_FAILED_SIGNALS]:
        if (lane := Lane(name, (traces.rows[name],))) not in lanes:
            lanes.append(lane)
    cycles = report.focus
    title = f"cycles {cycles.start} to {cycles.stop - 1} of {traces.cycles}"
    return draw_waveforms(
        traces, lanes, cycles=cycles, mismatches=report.mismatches, title=title, valid_from=report.latencies
    )
