"""Causes of a failure that show in the layout and its settings."""

import math
from dataclasses import replace

from qcacmm.analysis.diagnosis import diagnose
from qcacmm.model.checks import Report
from qcacmm.simulation.advice import pitch_advice
from qcacmm.simulation.circuit import Circuit


def add_hints(report: Report, circuit: Circuit) -> Report:
    """Return a failed report with the layout's likely mistakes, nearest to any known fault first."""
    findings = diagnose(circuit.layout, circuit.zones)
    if report.margin:
        fault = report.margin.site
        findings.sort(key=lambda finding: math.dist(finding.site, fault))
    return replace(report, findings=tuple(findings)).with_remarks(*pitch_advice(circuit))
