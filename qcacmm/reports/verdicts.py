"""The verdict on one file, in the words and values that every kind of report shares."""

from dataclasses import asdict, dataclass
from typing import Any

from qcacmm.errors import listing
from qcacmm.model.checks import Mismatch, Report
from qcacmm.model.layout import Layout
from qcacmm.model.options import Options

MISMATCH_HEADER = "signal", "cycle", "vector", "inputs", "expected", "observed", "polarization"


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
        return "error" if not self.report else "pass" if self.report.passed else "fail"

    @property
    def summary(self) -> str:
        if not (report := self.report):
            return self.error
        signals = len(report.testbench.signals)
        count = (
            f"{report.checks:,} checks" if report.passed else f"{report.failures:,} of {report.checks:,} checks failed"
        )
        scope = f"on {signals:,} signal{'s' * (signals != 1)} against {self.against}"
        return f"{count} {scope}; weakest polarization {report.weakest:.3f}"

    @property
    def details(self) -> list[str]:
        """The latencies, and any remarks."""
        if not (report := self.report):
            return []
        values = sorted(set(report.latencies.values()))
        each = listing([f"{name} {cycles}" for name, cycles in report.latencies.items()], 16)
        lines = [f"latency in cycles: {values[0] if len(values) == 1 else each}"]
        if report.traces.unconverged:
            lines.append(f"{report.traces.unconverged:,} of {report.traces.samples:,} samples did not converge")
        return [*lines, *report.remarks]


def mismatch_row(mismatch: Mismatch) -> tuple[str, ...]:
    """Return a mismatch as the cells under MISMATCH_HEADER."""
    vector = str(mismatch.vector) if mismatch.vector >= 0 else "-"
    values = mismatch.inputs, str(mismatch.expected), mismatch.observed, f"{mismatch.polarization:+.3f}"
    return mismatch.signal, str(mismatch.cycle), vector, *values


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
    }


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
