"""Verdicts, findings and settings under their JSON keys, which docs/verify.md lists."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from qcacmm.model.checks import Finding, Margin, Method, Mismatch, Report, Run, Suspect
from qcacmm.model.options import Options
from qcacmm.reports.verdicts import Verdict

_DECIMALS = 6
"""Of a polarization. The engines' single precision holds no more."""


def format_json(value: Any) -> str:
    """Return one line of strict JSON, with its line end."""
    return json.dumps(value, allow_nan=False) + "\n"


def describe_verdicts(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    passed = all(verdict.status == "pass" for verdict in verdicts)
    return {"passed": passed, "results": [_describe_verdict(verdict) for verdict in verdicts]}


def _describe_verdict(verdict: Verdict) -> dict[str, Any]:
    head = {"layout": verdict.path, "status": verdict.status, "passed": verdict.status == "pass", "seed": verdict.seed}
    report = verdict.report
    if not report:
        return {**head, "error": verdict.error, "suspects": []}
    return {**head, "against": verdict.against, **describe_report(report), **describe_options(report.traces.options)}


def describe_options(options: Options | None) -> dict[str, Any]:
    """Return the keys that say how something was simulated. Saved results do not say."""
    if options is None:
        return {"engine": None, "options": None}
    return {"engine": options.engine, "options": asdict(options)}


def describe_report(report: Report) -> dict[str, Any]:
    return {
        "passed": report.passed,
        "checks": report.checks,
        "failures": report.failures,
        "evidence": report.evidence,
        "proof": report.proof._asdict(),
        "weakest": round(report.weakest, _DECIMALS),
        "latencies": report.latencies,
        "mismatches": [_describe_mismatch(mismatch) for mismatch in report.mismatches],
        "remarks": list(report.remarks),
        "cycles": report.traces.cycles,
        "unconverged_samples": report.traces.unconverged,
        "signals": list(report.signals),
        "failed_signals": list(report.failed_signals),
        **describe_method(report.method),
        "needed_hold": report.needed_hold,
        "runs": [_describe_run(run) for run in report.runs],
        "margin": _describe_margin(report.margin) if report.margin else None,
        "findings": [describe_finding(finding) for finding in report.findings],
        "suspects": [_describe_suspect(suspect) for suspect in report.suspects],
        "changes": None if report.changes is None else [describe_finding(change) for change in report.changes],
    }


def describe_method(method: Method | None) -> dict[str, Any]:
    if method is None:
        return {}
    return {
        "reading": method.reading,
        "hold": method.hold,
        "input_delays": method.input_delays,
        "inputs": method.inputs,
        "vectors": method.vectors,
        "coverage": method.coverage,
    }


def describe_finding(finding: Finding) -> dict[str, Any]:
    return {"kind": finding.kind, **finding.site._asdict(), "text": finding.text}


def _describe_suspect(suspect: Suspect) -> dict[str, Any]:
    return {**suspect.site._asdict(), "reason": suspect.reason, "mends": suspect.mends}


def _describe_mismatch(mismatch: Mismatch) -> dict[str, Any]:
    polarization = round(mismatch.polarization, _DECIMALS)
    return {**mismatch._asdict(), "observed": mismatch.observed, "polarization": polarization}


def _describe_run(run: Run) -> dict[str, Any]:
    return {
        "engine": run.options.engine,
        "seed": run.options.seed_used,
        "samples_per_cycle": run.options.samples_per_cycle,
        "passed": run.passed,
    }


def _describe_margin(margin: Margin) -> dict[str, Any]:
    values = margin._asdict()
    del values["site"]
    return {**margin.site._asdict(), **values}
