"""The verdict on one file, in the words and values that every kind of report shares."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from qcacmm.errors import counted, listing
from qcacmm.model.checks import Finding, Margin, Method, Mismatch, Report, Run
from qcacmm.model.layout import Layout
from qcacmm.model.options import Options

STATUSES = "fail", "marginal", "error", "pass"
"""In the order in which they deserve a reader's attention."""

_MOST_NAMES = 16
_MOST_FINDINGS = 5


@dataclass(frozen=True, eq=False)
class Verdict:
    """`report` is None, and `error` says why, if the check could not run. `against` names the table or model."""

    path: str
    seed: int
    seconds: float
    against: str = ""
    report: Report | None = None
    error: str = ""
    layout: Layout | None = None

    @property
    def status(self) -> str:
        return self.report.status if self.report else "error"

    @property
    def summary(self) -> str:
        if not (report := self.report):
            return self.error
        signals = counted(len(report.signals), "signal")
        if report.passed:
            count = f"{report.checks:,} checks on {signals}"
        else:
            failed = f"{listing(report.failed_signals, 6)} ({len(report.failed_signals):,} of {signals})"
            count = f"{report.failures:,} of {report.checks:,} checks failed on {failed}"
        where = ""
        if report.status == "marginal":
            where = f" in {next(run for run in report.runs if not run.passed).options.title}"
        return f"{count} against {self.against}{where}; weakest polarization {report.weakest:.3f}"

    @property
    def details(self) -> list[str]:
        return explain_report(self.report) if self.report else []


def explain_report(report: Report) -> list[str]:
    """Return the lines below a verdict: which runs passed, the timing and method, and all hints."""
    lines = _explain_runs(report.runs)
    if report.margin:
        lines += _explain_margin(report.margin)
    values = set(report.latencies.values())
    each = listing([f"{name} {cycles}" for name, cycles in report.latencies.items()], _MOST_NAMES)
    lines.append(f"latency in cycles: {min(values) if len(values) == 1 else each}")
    if report.method:
        lines += _explain_method(report.method)
    if report.traces.unconverged:
        lines.append(f"{report.traces.unconverged:,} of {report.traces.samples:,} samples did not converge")
    lines += report.remarks
    lines += [f"likely mistake at {finding}" for finding in report.findings[:_MOST_FINDINGS]]
    if len(report.findings) > _MOST_FINDINGS:
        lines.append(f"... and {len(report.findings) - _MOST_FINDINGS:,} more, which `qcacmm info` lists")
    return lines


def _explain_runs(runs: Sequence[Run]) -> list[str]:
    if len(runs) < 2:
        return [f"judged by {run.options.title} alone" for run in runs]
    replays = [run.options for run in runs if run.is_qcadesigner]
    makers = f"QCADesigner at {replays[0].samples_per_cycle:,} samples a cycle"
    if len(replays) < len(runs):
        makers = f"the converged model, and {len(replays)} of {makers}"
    failed = [run.options.title for run in runs if not run.passed]
    if len(failed) in (0, len(runs)):
        return [f"all {len(runs)} runs {'fail' if failed else 'pass'}: {makers}"]
    return [f"{len(failed)} of {len(runs)} runs fail: {listing(failed, _MOST_NAMES)}", f"the runs are {makers}"]


def _explain_margin(margin: Margin) -> list[str]:
    parting = f"the runs first part at {margin.site}, in zone {margin.zone}, in cycle {margin.cycle}"
    if margin.cured:
        return [parting, f"more samples cure it: all runs pass with --samples-per-cycle {margin.samples_per_cycle}"]
    return [parting, f"more samples do not cure it: a run still fails at {margin.samples_per_cycle:,} a cycle"]


def _explain_method(method: Method) -> list[str]:
    share = f"{100 * method.coverage:.3g}%"
    if share == "100%" and method.coverage < 1:
        share = "over 99.9%"
    possible = f"{1 << method.inputs:,}" if method.inputs <= 32 else f"2^{method.inputs}"
    covered = f"covered {method.vectors:,} of the {possible} input vectors ({share})"
    if method.reading == "memory":
        return [covered]
    reading = f"read as a {method.reading}" + (f", {method.reason}" if method.reason else "")
    lines = [reading, f"{covered}, with a hold of {counted(method.hold, 'cycle')}"]
    if method.input_delays:
        pins = listing(method.input_delays, _MOST_NAMES)
        lines.append(f"input delays: {pins} driven a cycle later, since a pin on zone 2 or 3 acts a cycle early")
    return lines


def mismatch_table(report: Report, most: int) -> tuple[list[str], list[list[str]], int]:
    """Return a header, the `most` first lines, and the number of failures that those leave out.

    A truth table's row is applied many times, and gets one line however often it was wrong.
    """
    by_row = report.method is not None and report.method.reading == "truth table"
    groups: dict[object, list[Mismatch]] = {}
    for mismatch in report.mismatches:
        groups.setdefault(mismatch.inputs if by_row else mismatch, []).append(mismatch)
    shown = list(groups.values())[:most]
    header = ["signal", "cycle", "vector", "inputs", "expected", "observed", "polarization"]
    rows = [_mismatch_row(group) for group in shown]
    if by_row:
        header.append("times")
        for row, group in zip(rows, shown):
            row.append(str(len({mismatch.vector for mismatch in group})))
    return header, rows, report.failures - sum(map(len, shown))


def _mismatch_row(group: Sequence[Mismatch]) -> list[str]:
    """Describe the first mismatch of each signal, among those of one vector."""
    firsts: dict[str, Mismatch] = {}
    for mismatch in group:
        firsts.setdefault(mismatch.signal, mismatch)
    first = group[0]
    return [
        listing(firsts, 6),
        str(first.cycle),
        str(first.vector) if first.vector >= 0 else "-",
        first.inputs,
        listing([str(each.expected) for each in firsts.values()], 6),
        listing([each.observed for each in firsts.values()], 6),
        listing([f"{each.polarization:+.3f}" for each in firsts.values()], 6),
    ]


def describe_options(options: Options | None) -> dict[str, Any]:
    """Return the JSON keys that say how something was simulated."""
    return {"engine": options.engine if options else None, "options": asdict(options) if options else None}


def describe_report(report: Report) -> dict[str, Any]:
    mismatches = [
        {**mismatch._asdict(), "observed": mismatch.observed, "polarization": round(mismatch.polarization, 6)}
        for mismatch in report.mismatches
    ]
    return {
        "passed": report.passed,
        "checks": report.checks,
        "failures": report.failures,
        "weakest": round(report.weakest, 6),
        "latencies": report.latencies,
        "mismatches": mismatches,
        "remarks": list(report.remarks),
        "cycles": report.traces.cycles,
        "unconverged_samples": report.traces.unconverged,
        "signals": list(report.signals),
        "failed_signals": list(report.failed_signals),
        **(describe_method(report.method) if report.method else {}),
        "runs": [_describe_run(run) for run in report.runs],
        "margin": _describe_margin(report.margin) if report.margin else None,
        "findings": [describe_finding(finding) for finding in report.findings],
    }


def describe_method(method: Method) -> dict[str, Any]:
    return {
        "reading": method.reading,
        "hold": method.hold,
        "input_delays": method.input_delays,
        "inputs": method.inputs,
        "vectors": method.vectors,
        "coverage": method.coverage,
    }


def _describe_run(run: Run) -> dict[str, Any]:
    return {
        "engine": run.options.engine,
        "seed": run.options.seed_used,
        "samples_per_cycle": run.options.samples_per_cycle,
        "passed": run.passed,
    }


def _describe_margin(margin: Margin) -> dict[str, Any]:
    values = margin._asdict()
    return {**values.pop("site")._asdict(), **values}


def describe_finding(finding: Finding) -> dict[str, Any]:
    return {"kind": finding.kind, **finding.site._asdict(), "text": finding.text}


def describe_verdict(verdict: Verdict) -> dict[str, Any]:
    head = {"layout": verdict.path, "status": verdict.status, "passed": False, "seed": verdict.seed}
    if not verdict.report:
        return head | {"error": verdict.error}
    return (
        head
        | {"against": verdict.against}
        | describe_report(verdict.report)
        | describe_options(verdict.report.traces.options)
    )
