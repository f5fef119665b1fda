"""One self-contained page with the verdict, the layout, the waveforms and all that is needed to repeat the run.

The page's structure and style are in page.html.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from lxml import etree

from qcacmm.analysis.metrics import measure
from qcacmm.drawing.canvas import as_png
from qcacmm.drawing.layout import draw_layout
from qcacmm.drawing.sheet import Style
from qcacmm.drawing.suspects import mark_suspects
from qcacmm.drawing.waveforms import draw_report
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import PathLike, digest, replacing
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.reports.comparison import metric_rows
from qcacmm.reports.markup import Element, add, fill, fill_image, fill_table
from qcacmm.reports.mismatches import MOST_IN_A_FILE, list_mismatches
from qcacmm.reports.verdicts import STATUSES, Verdict


def write_html(verdicts: Sequence[Verdict], path: PathLike) -> None:
    template = files("qcacmm.reports").joinpath("page.html").read_bytes()
    page = etree.fromstring(template, etree.XMLParser(remove_blank_text=True, remove_comments=True))
    statuses = [verdict.status for verdict in verdicts]
    heading = f"qcacmm verify: {statuses.count('pass')} of {len(verdicts)} passed"
    fill(_slot(page, "title"), heading)
    fill(_slot(page, "heading"), heading)

    ordered = sorted(verdicts, key=lambda verdict: STATUSES.index(verdict.status))
    entries = _repeat(_slot(page, "entry"), len(ordered))
    sections = _repeat(_slot(page, "result"), len(ordered))
    for place, verdict in enumerate(ordered):
        anchor = f"result-{place}"
        _fill_headline(entries[place], verdict)
        fill(_slot(entries[place], "name"), href=f"#{anchor}")
        _fill_section(fill(sections[place], id=anchor), verdict)

    etree.strip_attributes(page, "data-slot", "data-part")
    with replacing(path) as file:
        file.write(etree.tostring(page, method="html", encoding="utf-8", doctype="<!DOCTYPE html>"))


def _fill_headline(parent: Element, verdict: Verdict) -> None:
    fill(_slot(parent, "badge"), verdict.status.upper(), class_=verdict.status)
    fill(_slot(parent, "name"), verdict.path)
    fill(_slot(parent, "summary"), verdict.summary)


def _fill_section(section: Element, verdict: Verdict) -> None:
    _fill_headline(section, verdict)
    for line in verdict.details:
        add(_slot(section, "details"), "li", line)
    if verdict.report:
        _fill_report(section, verdict.report)
    else:
        _drop(section, "waveforms", "mismatches")
    if verdict.layout:
        _fill_layout(section, verdict.layout, verdict.report)
    else:
        _drop(section, "layout", "suspects", "changes", "metrics")
    fill_table(_slot(section, "run"), _facts_of(verdict))


def _fill_report(section: Element, report: Report) -> None:
    fill_image(_slot(section, "waveforms"), as_png(draw_report(report)))
    if report.mismatches:
        mismatches = list_mismatches(report, MOST_IN_A_FILE)
        fill(_slot(section, "failures"), f"The first mismatches of {report.failures:,}")
        fill_table(_slot(section, "mismatches"), mismatches.rows, mismatches.header)
    else:
        _drop(section, "mismatches")


def _fill_layout(section: Element, layout: Layout, report: Report | None) -> None:
    suspects = report.suspects if report else ()
    changes = report.changes if report and report.changes else ()
    figure = draw_layout(layout, Style())
    mark_suspects(figure, layout, [each.site for each in suspects], [each.site for each in changes])
    fill_image(_slot(section, "layout"), as_png(figure))
    for suspect in suspects:
        add(_slot(section, "suspects"), "li", str(suspect))
    if not suspects:
        _drop(section, "suspects")
    if not changes:
        _drop(section, "changes")
    try:
        fill_table(_slot(section, "metrics"), metric_rows([measure(layout)]))
    except QcacmmError:
        # What stops a check, such as a damaged description, can stop the metrics too. The verdict has said why.
        _drop(section, "metrics")


def _facts_of(verdict: Verdict) -> list[tuple[str, object]]:
    """Return all that is needed to repeat a check."""
    facts: list[tuple[str, object]] = [("qcacmm version", version("qcacmm")), ("seed", verdict.seed)]
    if verdict.is_of_file and Path(verdict.path).is_file():
        facts.append(("SHA-256 of the file", digest(verdict.path)))
    report = verdict.report
    if not report:
        return facts
    if report.method:
        delays = ", ".join(f"{name} {cycles}" for name, cycles in report.method.input_delays.items())
        facts += [("read as", report.method.reading), ("hold", report.method.hold), ("input delays", delays or "none")]
    for run in report.runs:
        outcome = "passes" if run.passed else "fails"
        facts.append((run.options.title, f"{outcome} at {run.options.samples_per_cycle:,} samples a cycle"))
    options = report.traces.options
    if options:
        facts.append(("engine", options.engine))
        facts += [(name, value) for name, value in asdict(options).items() if value is not None]
    return facts


def _slot(parent: Element, name: str) -> Element:
    (element,) = parent.findall(f".//*[@data-slot='{name}']")
    return element


def _repeat(pattern: Element, count: int) -> list[Element]:
    """Put `count` copies of an element in its place, and return them."""
    copies = [deepcopy(pattern) for _ in range(count)]
    for copy in copies:
        pattern.addprevious(copy)
    _remove(pattern)
    return copies


def _drop(parent: Element, *parts: str) -> None:
    for part in parts:
        for element in parent.findall(f".//*[@data-part='{part}']"):
            _remove(element)


def _remove(element: Element) -> None:
    parent = element.getparent()
    assert parent is not None
    parent.remove(element)
