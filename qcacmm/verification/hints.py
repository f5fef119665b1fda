"""Causes of a failure that show in the layout and its settings."""

import math
from dataclasses import replace

from qcacmm import limits
from qcacmm.analysis.diagnosis import diagnose
from qcacmm.model.checks import Report
from qcacmm.model.layout import STANDARD_PITCH_NM
from qcacmm.model.options import CosineOptions, describe_pitch, suits_pitch
from qcacmm.simulation.circuit import Circuit


def add_hints(report: Report, circuit: Circuit) -> Report:
    """Return a failed report with the layout's likely mistakes, nearest to any known fault first."""
    findings = diagnose(circuit.layout, circuit.zones)
    if report.margin:
        fault = report.margin.site
        findings.sort(key=lambda finding: math.dist(finding.site, fault))
    report = replace(report, findings=tuple(findings))
    # Kink energies fall in proportion to the pitch, so the clock's energy tells which pitch the settings suit.
    suited_nm = STANDARD_PITCH_NM * CosineOptions.clock_high_j / circuit.options.clock_high_j
    pitch_nm = circuit.zones.pitch_nm
    is_scalable = limits.LEAST_PITCH_NM <= pitch_nm <= limits.MOST_PITCH_NM
    if not is_scalable or suits_pitch(suited_nm, pitch_nm):
        return report
    return report.with_remarks(
        f"its cells are {pitch_nm:g} nm apart, but the settings suit a pitch of {suited_nm:.3g} nm; "
        f"use --pitch {pitch_nm:g}, which stands for {describe_pitch(pitch_nm, type(circuit.options))}"
    )
