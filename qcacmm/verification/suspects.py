"""Names the places at which a failing layout is most likely at fault, each with its reason."""

import math
import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from types import NoneType

import numpy as np

from qcacmm.analysis.changes import Change, find_changes, list_changes
from qcacmm.errors import counted, require_type
from qcacmm.model.cells import Site
from qcacmm.model.checks import Finding, Report, Suspect
from qcacmm.model.layout import Layout
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.verification.faults import changes_since_generated
from qcacmm.verification.repairs.candidates import Candidate, Ranking
from qcacmm.verification.repairs.edits import Edit, undo
from qcacmm.verification.repairs.trials import Mend, Trials

_MOST_SUSPECTS = 3

_SAME_PLACE = 2.1
"""Sites that are closer than this many pitches, seen from above, are one place."""

_LEAST_WORK = 250_000
_MOST_WORK = 5_000_000
"""Trials get as much work as one engine's verdict took, but between these: about half a second, and ten."""

_MOST_EDITS = 256
"""The edit that undoes a single fault nearly always ranks among this many."""

_MOST_UNDONE_CHANGES = 64
_MOST_HINTS = 32

_STRIKING = 4.5
"""A promise that few edits of a sound layout reach, and most that undo a fault do."""

_WORTH_A_HINT = 0.5
"""A wire that has lost its corner looks like an inverter, and filling that in has a promise only just above this."""

_FINDINGS_WITHOUT_A_PLACE = {"decimal commas"}


def open_good(against: Source | None) -> Layout | None:
    """Return the layout that another is to be compared with, if there is one."""
    require_type("against", against, (str, os.PathLike, Layout, Circuit, NoneType), "a path, a Layout or a Circuit")
    return None if against is None else Circuit.open(against).layout


def point_at_faults(
    report: Report, circuit: Circuit, good: Layout | None, *, search: bool = True, simulate: bool = True
) -> Report:
    """Return a report with what has changed since a `good` layout and, if it has failed, with its suspects.

    Without `search` there are no suspects, and without `simulate` no edit is tried.
    """
    changes = None
    origin = ""
    if good:
        changes = find_changes(circuit.layout, good)
        origin = Path(good.source).name or "the good layout"
        report = _with_changes(report, changes, origin)
    if report.passed or not search:
        return report
    is_as_generated = False
    if not changes and circuit.design:
        origin = "a fresh layout"
        changes = changes_since_generated(circuit.layout, circuit.design)
        is_as_generated = changes == []
    # No cell of a memory that is as generated is at fault, so no edit is sought.
    trials = Trials(report, circuit, _budget(report, circuit) if simulate and not is_as_generated else 0)
    inquiry = _Inquiry(report, circuit, trials)
    if changes:
        inquiry.follow_changes(changes, origin)
    elif not is_as_generated:
        inquiry.follow_oddness()
    inquiry.close()
    return replace(report, suspects=tuple(inquiry.suspects))


def _with_changes(report: Report, changes: Sequence[Change], origin: str) -> Report:
    findings = tuple(Finding(change.kind, change.site, f"the cell {change.text}") for change in changes)
    heading = f"compared with {origin}: {counted(len(changes), 'change')}"
    # A memory that fails has listed its changes already.
    lines = [line for line in list_changes(changes) if line not in report.remarks]
    return replace(report, changes=findings).with_remarks(heading, *lines)


def _budget(report: Report, circuit: Circuit) -> float:
    hold = report.method.hold if report.method else 1
    cycles = max(report.traces.cycles, hold * report.checks / len(report.signals))
    return min(max(len(circuit.layout.cells) * cycles, _LEAST_WORK), _MOST_WORK)


class _Inquiry:
    """Collects `suspects` in different places. Each step adds weaker evidence than the one before."""

    def __init__(self, report: Report, circuit: Circuit, trials: Trials) -> None:
        self.suspects: list[Suspect] = []
        self._report = report
        self._circuit = circuit
        self._trials = trials

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self._circuit.zones, self._report.failed_signals)

    def follow_changes(self, changes: Sequence[Change], origin: str) -> None:
        if len(changes) > 1:
            suspicion = self._ranking.suspicion([change.site for change in changes])
            changes = [changes[place] for place in np.argsort(-suspicion, kind="stable")[:_MOST_UNDONE_CHANGES]]
        reasons = {undo(change): f"compared with {origin}, this cell {change.text}" for change in changes}
        for mend in self._find_mends(reasons, reasons):
            self._name(mend.edit.site, f"{reasons[mend.edit]}; {_describe_mend(mend)}", mends=True)
        if not self.suspects:
            self._try_likely_edits()
        for edit in sorted(reasons, key=self._errors_after):
            self._name(edit.site, reasons[edit] + self._describe_trial(edit, edit.action))

    def follow_oddness(self) -> None:
        self._try_likely_edits()
        if self.suspects:
            return
        # A circuit that a hold cures may have been drawn as it is meant.
        least_promise = _STRIKING if self._report.needed_hold else _WORTH_A_HINT
        edits = sorted(self._edits_above(least_promise), key=self._errors_after)
        if margin := self._report.margin:
            for edit in edits:
                if self._are_together(edit.site, margin.site):
                    self._name(edit.site, f"the runs first part near here, and {self._describe_hint(edit)}")
            self._name_margin()
        for edit in edits:
            self._name(edit.site, self._describe_hint(edit))
        for finding in self._report.findings:
            if finding.kind not in _FINDINGS_WITHOUT_A_PLACE:
                self._name(finding.site, f"a likely mistake: {finding.text}")

    def close(self) -> None:
        """Add where the runs part, unless an edit has passed. Failing all else, name the first wrong output."""
        if not any(suspect.mends for suspect in self.suspects):
            self._name_margin()
        if not self.suspects:
            layout = self._circuit.layout
            name = self._report.mismatches[0].signal
            advice = "nothing points at a cell before it, so check the settings and what is expected"
            self._name(layout.site(layout.pins[name]), f"{name} is the first to go wrong; {advice}")

    @cached_property
    def _best_candidates(self) -> list[Candidate]:
        return list(islice(self._candidates, _MOST_HINTS))

    @cached_property
    def _candidates(self) -> Iterator[Candidate]:
        return islice(self._ranking.candidates(), _MOST_EDITS)

    def _edits_above(self, promise: float) -> list[Edit]:
        return [each.edit for each in self._best_candidates if each.promise >= promise and not each.blind]

    def _try_likely_edits(self) -> None:
        if not self._trials.errors:
            return
        edits = (each.edit for each in chain(self._best_candidates, self._candidates))
        for mend in self._find_mends(edits, self._edits_above(_STRIKING)):
            self._name(mend.edit.site, _describe_mend(mend), mends=True)

    def _find_mends(self, edits: Iterable[Edit], convincing: Container[Edit]) -> Iterator[Mend]:
        """Yield the edits that pass, in new places. Once a `convincing` one has passed, no further batch is run."""
        is_settled = False
        for survivors in self._trials.screen(edits):
            for edit in survivors:
                if self._is_open(edit.site) and (mend := self._trials.confirm(edit)):
                    is_settled |= edit in convincing
                    yield mend
            if is_settled or len(self.suspects) == _MOST_SUSPECTS:
                return

    def _errors_after(self, edit: Edit) -> int:
        """An edit that does not help ranks with those that were not tried: it may be one of two that are needed."""
        return min(self._trials.errors_after.get(edit, self._trials.errors), self._trials.errors)

    def _describe_hint(self, edit: Edit) -> str:
        return f"the cells around look irregular; try {edit.action}{self._describe_trial(edit, 'that')}"

    def _describe_trial(self, edit: Edit, subject: str) -> str:
        errors = self._trials.errors
        after = self._trials.errors_after.get(edit)
        if after is not None and 0 < after < errors:
            return f"; in a short trial, {subject} leaves {after} of {counted(errors, 'wrong value')}"
        if after or edit in self._trials.refuted:
            return f"; in a trial, {subject} alone does not mend it"
        return ""

    def _name_margin(self) -> None:
        if margin := self._report.margin:
            self._name(margin.site, f"a failing run first parts from a passing one here, in cycle {margin.cycle}")

    def _name(self, site: Site, reason: str, mends: bool = False) -> None:
        if self._is_open(site):
            self.suspects.append(Suspect(site, reason, mends))

    def _is_open(self, site: Site) -> bool:
        """Tell whether there is room for another suspect, and none is at this place yet."""
        is_new = not any(self._are_together(site, suspect.site) for suspect in self.suspects)
        return is_new and len(self.suspects) < _MOST_SUSPECTS

    def _are_together(self, site: Site, other: Site) -> bool:
        apart_nm = math.hypot(site.x_nm - other.x_nm, site.y_nm - other.y_nm)
        return apart_nm <= _SAME_PLACE * self._circuit.layout.cell_pitch_nm


def _describe_mend(mend: Mend) -> str:
    run = "the failing run" if mend.is_whole else f"a failing part of the run, of {counted(mend.checks, 'check')},"
    return f"{mend.edit.action} makes {run} pass in the converged model"
