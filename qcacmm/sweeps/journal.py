"""The CSV file to which trials are appended as they finish, and from which a sweep resumes."""

import csv
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from qcacmm.errors import QcacmmError
from qcacmm.formats.files import TRIALS_HEADER, PathLike, explained
from qcacmm.formats.locking import lock
from qcacmm.formats.tables import clean, format_rows
from qcacmm.sweeps.identity import study_id, study_with_id
from qcacmm.sweeps.trials import Outcome, Study, Trial

_LONGEST_HEADER_BYTES = 200
"""Enough for ours with every name in quotes. Another kind of file may have no line end at all."""

_PASSED = {"0": False, "1": True}
_OTHER_STUDY = (
    "these trials are of another layout, table, seed or settings, and cannot be mixed with new ones; "
    "choose another name"
)


class _Row(NamedTuple):
    trial: Trial
    outcome: Outcome
    study_id: str


class Journal:
    """The outcomes of a study by trial, which are saved in `file` if there is one.

    A row counts once its line end is on disk, so an interrupted write loses only that row. All the rows of a file have
    one id, and a file that is resumed keeps the id and the stimulus that it began with.
    """

    def __init__(self, study: Study, file: IO[bytes] | None = None) -> None:
        self.study = study
        self.outcomes: dict[Trial, Outcome] = {}
        self._file = file
        self._id = ""
        if file:
            with explained(file.name):
                self._resume(file)
            self._id = self._id or study_id(study)

    def record(self, outcomes: Mapping[Trial, Outcome]) -> None:
        fresh = {trial: outcome for trial, outcome in outcomes.items() if trial not in self.outcomes}
        if self._file:
            rows = [_cells_of(_Row(trial, outcome, self._id)) for trial, outcome in fresh.items()]
            with explained(self._file.name):
                self._file.write(format_rows(rows).encode())
                self._file.flush()
                os.fsync(self._file.fileno())
        self.outcomes |= fresh

    def _resume(self, file: IO[bytes]) -> None:
        """Read the outcomes, and leave the file ready for the next row."""
        file.seek(0)
        header = file.readline(_LONGEST_HEADER_BYTES)
        _check_header(header, file.name)
        whole_bytes = len(header) if header.endswith(b"\n") else 0
        for number, line in enumerate(file, 2):
            if not line.endswith(b"\n"):
                break
            whole_bytes += len(line)
            if not line.strip(b" \t\r\n,"):
                continue
            row = _parse_row(line.decode(errors="replace"), file.name, number)
            if not self.outcomes:
                self._adopt(row.study_id, file.name, number)
            if row.study_id != self._id:
                raise QcacmmError(_OTHER_STUDY, file.name, number)
            self.outcomes[row.trial] = row.outcome
        file.truncate(whole_bytes)
        if not whole_bytes:
            file.write(TRIALS_HEADER.encode())
            file.flush()

    def _adopt(self, first_id: str, path: PathLike, number: int) -> None:
        """Go on under the id of a file's first row."""
        study = study_with_id(self.study, first_id)
        if not study:
            raise QcacmmError(_OTHER_STUDY, path, number)
        if study is not self.study:
            logging.getLogger("qcacmm").warning(
                "%s goes on with its stimulus of release 0.1.1, unlike a new file.", path
            )
        self.study = study
        self._id = first_id


@contextmanager
def open_journal(path: PathLike | None, study: Study) -> Iterator[Journal]:
    """Open the file of `study`, and keep other sweeps out of it. Without a path, nothing is saved."""
    if not path:
        yield Journal(study)
        return
    with explained(path):
        file = Path(path).open("a+b")  # noqa: SIM115
    try:
        if not lock(file):
            raise QcacmmError("another sweep is writing to it; wait for that one, or choose another name", path)
        yield Journal(study, file)
    finally:
        with explained(path):
            file.close()


def _check_header(line: bytes, path: PathLike) -> None:
    """Accept our header, or its start, in any form that our own rows can follow."""
    header = line.decode("utf-8-sig", errors="replace").replace('"', "").replace("\r\n", "\n")
    if not TRIALS_HEADER.startswith(header):
        remedy = "If it was one, save it again as UTF-8 with commas and its first header. Otherwise choose another name"
        raise QcacmmError(f"this is not a sweep's file, so it is left alone. {remedy}", path, 1)


def _cells_of(row: _Row) -> list[object]:
    """Return a row's values in the order of the header."""
    outcome = row.outcome
    verdict = [int(outcome.passed), outcome.failures, outcome.weakest, outcome.signal, outcome.cycle, outcome.recall]
    return [*row.trial, *verdict, row.study_id]


def _parse_row(line: str, path: PathLike, number: int) -> _Row:
    try:
        cells = map(clean, next(csv.reader([line])))
        kind, level, trial, passed, failures, weakest, signal, cycle, recall, study = cells
        outcome = Outcome(
            passed=_PASSED[passed],
            failures=int(failures),
            weakest=float(weakest),
            signal=signal,
            cycle=int(cycle) if cycle else None,
            recall=float(recall) if recall else None,
        )
        return _Row(Trial(kind, float(level), int(trial)), outcome, study)
    except (KeyError, ValueError, csv.Error) as error:
        raise QcacmmError("this row is damaged; delete it, and its trial will run again", path, number) from error
