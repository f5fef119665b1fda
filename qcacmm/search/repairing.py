"""Finds few edits that make a failing draft pass: every single edit first, then a second after the best, and so on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from qcacmm.analysis.changes import find_changes
from qcacmm.model.cells import DECIMALS, polarization_of
from qcacmm.model.layout import Layout
from qcacmm.search.copies import spots_of
from qcacmm.search.exams import Exam
from qcacmm.search.judging import Judge, Ruling
from qcacmm.verification.repairs.edits import Edit, undo
from qcacmm.verification.repairs.trials import is_beside_an_input

_FIRST_WAVE = 16
_LARGEST_WAVE = 256
"""Edits are tried in waves that double, since the one that mends a fault is usually among the first."""

_SINGLE_SHARE = 0.5
"""The share of the work that single edits may take."""

_PARENTS = 4
"""So many drafts go on to a further edit for having the fewest errors, and as many for being the likeliest. Of two
breaks in one wire, mending the first takes no error away."""

_EDITS_A_PARENT = 256
_MOST_EXAMS = 8
_MOST_EDITS = 8


@dataclass(eq=False)
class _Attempt:
    """An edit of a draft. It has passed so many of the `exams`, and has `errors` in the next."""

    parent: Layout
    edit: Edit
    exams: int = 0
    errors: int = 0

    @property
    def draft(self) -> Layout:
        return self.edit.apply(self.parent)


def repair(judge: Judge, failure: Ruling) -> None:
    """Leave the repaired draft as the judge's best, if there is one."""
    _Repair(judge, failure).search()


class _Repair:
    def __init__(self, judge: Judge, failure: Ruling) -> None:
        self._judge = judge
        self._subject = judge.subject
        self._failure = failure
        self._seen = {_fingerprint(failure.draft)}
        self._exams: list[tuple[int, Exam]] = []
        self._learn(failure)
        report = failure.report
        is_marginal = report.traces.pace.seed_used is not None
        # The latency of an output that is wrong in the converged model is only a guess.
        self._latencies = {
            name: cycles
            for name, cycles in report.latencies.items()
            if is_marginal or name not in report.failed_signals
        }
        if is_marginal:
            # QCADesigner's runs have no lanes, so the converged model weeds out most edits first.
            circuit, exam = self._exams[0]
            self._exams.insert(0, (circuit, replace(exam, options=self._subject.circuits[circuit].options)))

    def search(self) -> None:
        parents = [self._failure.draft]
        most = int(_SINGLE_SHARE * self._judge.effort.work)
        for _ in range(_MOST_EDITS):
            families = []
            for parent in parents:
                families.append(self._try_edits(parent, most))
                if self._judge.best:
                    self._drop_needless_edits(self._judge.best.draft)
                    return
            parents = _choose_parents(families)
            most = _EDITS_A_PARENT

    def _try_edits(self, parent: Layout, most: int) -> list[_Attempt]:
        """Return the attempts that were made on a draft, the likeliest first."""
        attempts = islice(self._new_attempts(parent), most)
        made: list[_Attempt] = []
        while not self._judge.best:
            wave = list(islice(attempts, min(max(len(made), _FIRST_WAVE), _LARGEST_WAVE)))
            if not wave:
                break
            self._try_wave(wave)
            made += wave
        return made

    def _new_attempts(self, parent: Layout) -> Iterator[_Attempt]:
        for edit in self._subject.repairs(parent, self._failure.report.failed_signals):
            if self._subject.allows(parent, edit):
                attempt = _Attempt(parent, edit)
                fingerprint = _fingerprint(attempt.draft)
                if fingerprint not in self._seen:
                    self._seen.add(fingerprint)
                    yield attempt

    def _try_wave(self, wave: Sequence[_Attempt]) -> None:
        """Give a verdict to those that pass every exam, until one passes that has kept the latencies."""
        while wave := self._sift(wave):
            attempt, *wave = wave
            ruling = self._judge.try_draft(attempt.draft)
            if not ruling:
                continue
            if not ruling.report.passed:
                attempt.errors = ruling.report.failures
                self._learn(ruling)
            elif ruling.circuit != self._failure.circuit or self._latencies.items() <= ruling.report.latencies.items():
                self._judge.best = ruling
                return
            else:
                self._judge.best = self._judge.best or ruling

    def _sift(self, wave: Sequence[_Attempt]) -> list[_Attempt]:
        for number, (circuit, exam) in enumerate(self._exams):
            due = [attempt for attempt in wave if attempt.exams == number and not attempt.errors]
            retimed = [attempt.draft for attempt in due if is_beside_an_input(attempt.parent, attempt.edit)]
            layouts = (self._subject.build(attempt.draft, circuit) for attempt in due)
            counts = self._judge.effort.run(exam.widened(retimed).count_errors, layouts, exam.batch_size)
            for attempt, errors in zip(due, counts):
                attempt.errors = errors
                if not errors:
                    attempt.exams += 1
        return [attempt for attempt in wave if not attempt.errors]

    def _learn(self, failure: Ruling) -> None:
        """Turn a failing verdict into an exam, which stops the like of that draft far more cheaply."""
        if len(self._exams) < _MOST_EXAMS:
            graph = self._judge.circuit(failure.draft, failure.circuit).zones
            self._exams.append((failure.circuit, Exam.of(failure.report, graph)))

    def _drop_needless_edits(self, draft: Layout) -> None:
        """An edit that was kept for looking likely may have played no part in the repair."""
        changes = find_changes(draft, self._subject.start)
        for edit in map(undo, changes):
            if self._subject.allows(draft, edit):
                simpler = edit.apply(draft)
                if _fingerprint(simpler) not in self._seen and self._judge.offer(simpler):
                    self._drop_needless_edits(simpler)
                    return


def _choose_parents(families: Sequence[Sequence[_Attempt]]) -> list[Layout]:
    ranks = {attempt: rank for family in families for rank, attempt in enumerate(family)}
    likeliest = sorted(ranks, key=ranks.__getitem__)
    nearest = sorted(likeliest, key=lambda attempt: (-attempt.exams, attempt.errors))
    return [attempt.draft for attempt in dict.fromkeys(nearest[:_PARENTS] + likeliest[:_PARENTS])]


def _fingerprint(draft: Layout) -> int:
    """Return a number that is the same for the same cells in any order."""
    cells = draft.cells
    states = cells["zone"].tolist(), cells["function"].tolist(), polarization_of(cells).round(DECIMALS).tolist()
    return hash(frozenset(zip(spots_of(cells), *states)))
