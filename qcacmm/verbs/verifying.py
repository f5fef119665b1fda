"""What `verify` does with files: folders, saved traces, checks that cannot run, and reports."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import Any

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, WrongTypeError, either, require_type
from qcacmm.formats.files import PathLike, choose_by_suffix, write_text
from qcacmm.formats.layout_reader import read_layout
from qcacmm.model.checks import Check, Report
from qcacmm.model.layout import Layout
from qcacmm.reports.json_values import describe_verdicts, format_json
from qcacmm.reports.verdicts import Verdict
from qcacmm.verbs.folders import find_layouts
from qcacmm.verification.verdict import verify

_FOR_TRACES = "table", "expect", "sequence", "latency", "hold", "waveforms", "against", "suspects"
"""The keywords that need no simulation."""

_FORMATS = {".html": "html", ".htm": "html", ".xml": "junit", ".json": "json"}


def verify_files(
    paths: PathLike | Iterable[PathLike] | None = None,
    *,
    traces: PathLike | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> list[Verdict]:
    """Return a verdict for each layout in some files and folders. A check that cannot run is an "error" verdict.

    Without `paths`, the layouts here and in ./layouts are checked. `traces` names saved results to judge in place of a
    simulation. The keywords are those of `verify`.
    """
    require_type("traces", traces, (str, os.PathLike, NoneType), "the path of saved results")
    saved = None if traces is None else Path(traces)
    files = find_files(_as_paths(paths), saved, keywords)
    verdicts: list[Verdict] = []

    def report_share(share: float) -> None:
        if progress:
            progress((len(verdicts) + share) / len(files))

    for path in files:
        verdicts.append(verify_file(path, saved, report_share, keywords))
        report_share(0)
    return verdicts


def _as_paths(paths: PathLike | Iterable[PathLike] | None) -> list[Path]:
    wanted = "paths of files and folders; `verify` takes a Layout or a Circuit"
    require_type("paths", paths, (os.PathLike, Iterable, NoneType), wanted)
    if paths is None:
        return []
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed:
        raise QcacmmError("the list of paths is empty; leave it out to check the layouts here and in ./layouts")
    for path in listed:
        require_type("a path", path, (str, os.PathLike), wanted)
    return [Path(path) for path in listed]


def find_files(paths: Sequence[Path], traces: Path | None, keywords: Mapping[str, Any]) -> list[Path]:
    """Return the files that get a verdict. Saved traces bring the layout of their name, or else stand for it."""
    if not traces:
        return find_layouts(paths)
    from qcacmm.verification.saved import layout_beside

    given = {name for name, value in keywords.items() if value is not None}
    files = find_layouts(paths) if paths else [layout_beside(traces) or traces]
    if len(files) > 1 or given.difference(_FOR_TRACES):
        raise QcacmmError("--traces simulates nothing: give it at most one layout, and no seed or engine settings")
    return files


def verify_file(path: Path, traces: Path | None, progress: Progress, keywords: Mapping[str, Any]) -> Verdict:
    """Return the verdict on one of the files that `find_files` gave."""
    start = time.monotonic()
    given = {name: value for name, value in keywords.items() if value is not None}
    layout = None
    report = None
    error = ""
    try:
        if path != traces:
            layout = read_layout(path)
        if traces:
            report = _judge_saved(traces, layout, **given)
        elif layout:
            report = verify(layout, progress=progress, **given)
    except WrongTypeError:
        # That is a mistake in the call, and says nothing about the file.
        raise
    except QcacmmError as problem:
        error = str(problem)
    check = (report.check if report else None) or given.get("check") or Check()
    seed = given.get("seed", check.seed)
    seconds = time.monotonic() - start
    return Verdict(path=str(path), report=report, error=error, layout=layout, seed=seed, seconds=seconds)


def _judge_saved(traces: Path, layout: Layout | None, **keywords: Any) -> Report:
    from qcacmm.verification.saved import verify_traces

    # Saved traces are their own waveforms.
    keywords.pop("waveforms", None)
    table = either(table=keywords.pop("table", None), expect=keywords.pop("expect", None))
    return verify_traces(traces, table, layout, **keywords)


def write_report(results: Report | Verdict | Iterable[Report | Verdict], path: PathLike) -> None:
    """Write one result or several as a page (.html), as JUnit (.xml) or as JSON (.json). Nothing is simulated.

    The page draws a report's waveforms if it was made with `waveforms=True`, and otherwise its logic values.
    """
    wanted = "a Report or a Verdict, or a list of them"
    require_type("results", results, (Report, Verdict, Iterable), wanted)
    require_type("path", path, (str, os.PathLike), "the path of a file")
    kind = choose_by_suffix(path, _FORMATS)
    verdicts = []
    for result in [results] if isinstance(results, Report | Verdict) else results:
        require_type("a result", result, (Report, Verdict), wanted)
        verdicts.append(Verdict.of(result) if isinstance(result, Report) else result)
    if not verdicts:
        raise QcacmmError("there is nothing to report: the list of results is empty")
    write_verdicts(verdicts, path, kind)


def write_verdicts(verdicts: Sequence[Verdict], path: PathLike, kind: str) -> None:
    """Write "html", "junit" or "json" under any name."""
    if kind == "html":
        from qcacmm.reports.html import write_html

        write_html(verdicts, path)
    elif kind == "junit":
        from qcacmm.reports.junit import write_junit

        write_junit(verdicts, path)
    else:
        write_text(path, [format_json(describe_verdicts(verdicts))])
