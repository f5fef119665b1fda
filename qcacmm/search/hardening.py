"""Raises a draft's yield, in rounds.

Edits that pass without defects race through ever more trials, and the worse drop out after each stage. The best few are
then compared with the draft in trials that had no part in choosing them. No trial is used twice, so none can be fitted.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.random import Generator

from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.cells import Array, Site
from qcacmm.model.layout import Layout
from qcacmm.search.copies import spots_of
from qcacmm.search.judging import Judge
from qcacmm.search.proposals import list_proposals
from qcacmm.search.trying import Trying
from qcacmm.verification.repairs.edits import Edit

_RUNNERS = 128
_STAGES = (6, 40), (16, 12), (48, 6)
"""The trials of each stage, and the edits that go on from it. Each takes about the same work."""

_CHECKS = 64, 128
"""The trials of a finalist. One that is not ahead after the first of them is spared the rest."""

_CONVINCING = 2.0
"""In standard deviations. An edit that is no better gets so far ahead in about one check of forty."""

_MOST_CELLS = 200
"""A round edits around this many cells at most, which bounds the work of listing the edits of a large layout."""


def harden(judge: Judge, draft: Layout, trying: Trying, level: float, random: Generator) -> None:
    """Improve the judge's best, which is `draft`, until the budget ends or no level makes it fail."""
    _Hardening(judge, draft, trying, random).search(level)


class _Hardening:
    def __init__(self, judge: Judge, draft: Layout, trying: Trying, random: Generator) -> None:
        self._judge = judge
        self._subject = judge.subject
        self._draft = draft
        self._trying = trying
        self._random = random
        self._fatal: set[tuple[Site, str]] = set()
        """The edits that make the draft fail even without defects."""

    def search(self, level: float) -> None:
        while True:
            raced = self._draft
            look = self._trying.look(self._subject.build(raced), level)
            level = look.level
            if look.share == 1:
                return
            # Each finalist has its turn, so one that fails in QCADesigner's runs gives way to the runners-up.
            for finalist in self._race(level):
                edit = _carry_over(finalist, raced, self._draft)
                if not edit or not self._subject.allows(self._draft, edit):
                    continue
                if is_better(self._trying, self._subject.build(self._draft), self._build(edit), level):
                    self._offer(edit.apply(self._draft))

    def _offer(self, draft: Layout) -> None:
        if self._judge.offer(draft):
            self._draft = draft
            self._fatal.clear()

    def _build(self, edit: Edit) -> Layout:
        return self._subject.build(edit.apply(self._draft))

    def _random_edits(self) -> Iterator[Edit]:
        draft = self._draft
        proposals = list_proposals(draft, self._random.permutation(len(draft.cells))[:_MOST_CELLS])
        for place in self._random.permutation(len(proposals)).tolist():
            edit = proposals[place]()
            if (edit.site, edit.action) not in self._fatal and self._subject.allows(draft, edit):
                yield edit

    def _choose_runners(self) -> dict[Edit, Layout]:
        """Return some edits that pass without defects, each with the layout that it gives."""
        edits = self._random_edits()
        runners: dict[Edit, Layout] = {}
        while wave := list(islice(edits, WIDTH * ((_RUNNERS - len(runners)) // WIDTH))):
            layouts = [self._build(edit) for edit in wave]
            for edit, layout, passes in zip(wave, layouts, self._trying.run_sound(layouts)):
                if passes:
                    runners[edit] = layout
                else:
                    self._fatal.add((edit.site, edit.action))
        return runners

    def _race(self, level: float) -> list[Edit]:
        """Return the few edits that pass the most trials, if they pass more than the draft does."""
        base = self._subject.build(self._draft)
        runners = self._choose_runners()
        wins = dict.fromkeys(runners, 0)
        leads = dict.fromkeys(runners, 0)
        edits = list(runners)
        for number, kept in _STAGES:
            trials = self._trying.new_trials(level, number)
            before, *afters = self._trying.run_each(base, [base, *(runners[edit] for edit in edits)], trials)
            for edit, after in zip(edits, afters):
                wins[edit] += int((after & ~before).sum())
                leads[edit] += int(after.sum() - before.sum())
            # Among equals, an edit that has mended a trial has more promise than one that has changed nothing.
            edits = sorted(edits, key=lambda edit: (-leads[edit], -wins[edit]))[:kept]
        return [edit for edit in edits if leads[edit] > 0]


def is_better(trying: Trying, old: Layout, new: Layout, level: float) -> bool:
    """Tell whether the `new` layout convincingly passes more new trials than the `old`."""
    passes = np.zeros((2, 0), bool)
    for number in _CHECKS:
        passes = np.hstack([passes, trying.run_each(old, [old, new], trying.new_trials(level, number))])
        before, after = passes
        if after.sum() <= before.sum():
            return False
    return is_convincing(before, after)


def is_convincing(before: Array, after: Array) -> bool:
    """This is the sign test: only the trials that one passes and the other fails say anything."""
    wins = np.count_nonzero(after & ~before)
    losses = np.count_nonzero(before & ~after)
    return bool(wins - losses > _CONVINCING * math.sqrt(wins + losses))


def _carry_over(edit: Edit, old: Layout, new: Layout) -> Edit | None:
    """Return an edit of an old draft as one of a new draft, unless its cell has gone."""
    if edit.index is None:
        return edit
    (spot,) = spots_of(old.cells[[edit.index]])
    spots = spots_of(new.cells)
    return replace(edit, index=spots.index(spot)) if spot in spots else None
