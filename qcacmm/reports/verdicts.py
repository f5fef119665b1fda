"""The verdict on one file, in the words that every kind of report shares."""

from collections.abc import Sequence
from dataclasses import dataclass

from qcacmm.errors import counted, listing
from qcacmm.model.checks import Check, Margin, Method, Report, Run
from qcacmm.model.display import Displayed
from qcacmm.model.layout import Layout

STATUSES = "fail", "marginal", "error", "pass"
"""In the order in which they deserve a reader's attention."""

_MOST_FAILED_SIGNALS = 6
_MOST_NAMES = 16
_MOST_FINDINGS = 5
_MOST_INPUTS_COUNTED = 32
"""With more, the number of vectors reads better as a power of two."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Verdict(Displayed):
    """The `report` on the file `path`; or, if its check could not run, the `error` that says why.

    `layout` is there whenever it could be read. `is_of_file` is off for a layout that was in memory, since that may
    have been edited after it was read.
    """

    path: str
    report: Report | None = None
    error: str = ""
    layout: Layout | None = None
    seed: int = Check.seed
    seconds: float = 0.0
    is_of_file: bool = True

    @classmethod
    def of(cls, report: Report) -> "Verdict":
        """Return the verdict of a report that a script has made."""
        source = report.layout.source if report.layout else "saved traces"
        seed = (report.check or Check()).seed
        return cls(path=source or "unsaved layout", report=report, layout=report.layout, seed=seed, is_of_file=False)

    def __repr__(self) -> str:
        return f"<Verdict {self.status.upper()} {self.path}: {self.summary}>"

    @property
    def status(self) -> str:
        """One of `STATUSES`."""
        return self.report.status if self.report else "error"

    @property
    def against(self) -> str:
        """The name of the table or model that gave the expected bits."""
        if not self.report or not self.report.check:
            return ""
        table = self.report.check.table
        if not table:
            return "the Boolean memory"
        return table.source or "the table"

    @property
    def summary(self) -> str:
        report = self.report
        if not report:
            return self.error
        signals = counted(len(report.signals), "signal")
        if report.passed:
            text = f"{report.checks:,} checks on {signals}"
        else:
            names = listing(report.failed_signals, _MOST_FAILED_SIGNALS)
            share = f"{len(report.failed_signals):,} of {signals}"
            text = f"{report.failures:,} of {report.checks:,} checks failed on {names} ({share})"
        text += f" against {self.against}"
        if report.status == "marginal":
            failed = next(run for run in report.runs if not run.passed)
            text += f" in {failed.options.title}"
        text += f"; weakest polarization {report.weakest:.3f}"
        return f"{text}; {report.evidence}" if report.passed else text

    @property
    def details(self) -> list[str]:
        return explain_report(self.report) if self.report else []


def explain_report(report: Report) -> list[str]:
    """Return the lines below a verdict: which runs passed, the timing and method, and all hints."""
    lines = _explain_runs(report.runs)
    if report.margin:
        lines += _explain_margin(report.margin)
    lines.append(f"latency in cycles: {_spell_latencies(report.latencies)}")
    if report.method:
        lines += _explain_method(report.method)
    if report.evidence == "proved":
        lines.append("its netlist, from the converged model, is proved right for every sequence of vectors")
    elif report.passed and report.proof.reason:
        lines.append(f"there is no proof for the other vectors: {report.proof.reason}")
    if report.traces.unconverged:
        lines.append(f"{report.traces.unconverged:,} of {report.traces.samples:,} samples did not converge")
    lines += report.remarks
    lines += [f"suspect {rank} at {suspect}" for rank, suspect in enumerate(report.suspects, 1)]
    lines += [f"likely mistake at {finding}" for finding in report.findings[:_MOST_FINDINGS]]
    if len(report.findings) > _MOST_FINDINGS:
        lines.append(f"... and {len(report.findings) - _MOST_FINDINGS:,} more, which `qcacmm info` lists")
    return lines


def _spell_latencies(latencies: dict[str, int]) -> str:
    values = set(latencies.values())
    if len(values) == 1:
        return str(values.pop())
    return listing([f"{name} {cycles}" for name, cycles in latencies.items()], _MOST_NAMES)


def _explain_runs(runs: Sequence[Run]) -> list[str]:
    if len(runs) < 2:
        return [f"judged by {run.options.title} alone" for run in runs]
    replays = [run.options for run in runs if run.is_qcadesigner]
    makers = f"QCADesigner at {replays[0].samples_per_cycle:,} samples a cycle"
    if len(replays) < len(runs):
        makers = f"the converged model, and {len(replays)} of {makers}"
    failed = [run.options.title for run in runs if not run.passed]
    if len(failed) in (0, len(runs)):
        outcome = "fail" if failed else "pass"
        return [f"all {len(runs)} runs {outcome}: {makers}"]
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
    possible = f"{2**method.inputs:,}" if method.inputs <= _MOST_INPUTS_COUNTED else f"2^{method.inputs}"
    covered = f"covered {method.vectors:,} of the {possible} input vectors ({share})"
    if method.reading == "memory":
        return [covered]
    reading = f"read as a {method.reading}"
    if method.reason:
        reading += f", {method.reason}"
    lines = [reading, f"{covered}, with a hold of {counted(method.hold, 'cycle')}"]
    if method.input_delays:
        pins = listing(method.input_delays, _MOST_NAMES)
        lines.append(f"input delays: {pins} driven a cycle later, since a pin on zone 2 or 3 acts a cycle early")
    return lines
