"""The CSV file to which trials are appended as they finish, and from which a sweep resumes."""

import csv
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from qcacmm.errors import QcacmmError
from qcacmm.formats.files import TRIALS_HEADER, PathLike, explained
from qcacmm.formats.locking import lock
from qcacmm.formats.tables import clean, format_rows
from qcacmm.sweeps.trials import Outcome, Trial

_LONGEST_HEADER = 200


class Journal:
    """Outcomes by trial. A row counts once its line end is on disk, so an interrupted write loses only that row."""

    def __init__(self, study: str, file: IO[bytes] | None = None) -> None:
        self.outcomes: dict[Trial, Outcome] = {}
        self._study = study
        self._file = file

    def record(self, outcomes: Mapping[Trial, Outcome]) -> None:
        fresh = {trial: outcome for trial, outcome in outcomes.items() if trial not in self.outcomes}
        if self._file:
            rows = [(*trial, int(outcome.passed), *outcome[1:], self._study) for trial, outcome in fresh.items()]
            with explained(self._file.name):
                self._file.write(format_rows(rows).encode())
                self._file.flush()
                os.fsync(self._file.fileno())
        self.outcomes |= fresh


@contextmanager
def open_journal(path: PathLike | None, study: str, superseded: str) -> Iterator[Journal]:
    """Open the file of `study`, and keep other sweeps out of it. Without a path, nothing is saved.

    Any rows of the study `superseded` stay, but their trials run again.
    """
    if not path:
        yield Journal(study)
        return
    with explained(path):
        file = Path(path).open("a+b")  # noqa: SIM115
    try:
        if not lock(file):
            raise QcacmmError("another sweep is writing to it; wait for that one, or choose another name", path)
        journal = Journal(study, file)
        with explained(path):
            journal.outcomes = _resume(file, study, superseded)
        yield journal
    finally:
        with explained(path):
            file.close()


def _resume(file: IO[bytes], study: str, superseded: str) -> dict[Trial, Outcome]:
    """Return the outcomes of `study`, and leave the file ready for the next row."""
    file.seek(0)
    header = file.readline(_LONGEST_HEADER)
    _check_header(header, file.name)
    whole_bytes = len(header) if header.endswith(b"\n") else 0
    outcomes = {}
    for number, line in enumerate(file, 2):
        if not line.endswith(b"\n"):
            break
        whole_bytes += len(line)
        if not line.strip(b" \t\r\n,"):
            continue
        trial, outcome, owner = _parse_row(line.decode(errors="replace"), file.name, number)
        if owner == study:
            outcomes[trial] = outcome
        elif owner != superseded:
            problem = "these trials are of another layout, table, seed or settings, and cannot be mixed with new ones"
            raise QcacmmError(f"{problem}; choose another name", file.name, number)
    file.truncate(whole_bytes)
    if not whole_bytes:
        file.write(TRIALS_HEADER.encode())
        file.flush()
    return outcomes


def _check_header(line: bytes, path: PathLike) -> None:
    """Accept our header, or its start, in any form that our own rows can follow."""
    header = line.decode("utf-8-sig", errors="replace").replace('"', "").replace("\r\n", "\n")
    if not TRIALS_HEADER.startswith(header):
        remedy = "If it was one, save it again as UTF-8 with commas and its first header. Otherwise choose another name"
        raise QcacmmError(f"this is not a sweep's file, so it is left alone. {remedy}", path, 1)


def _parse_row(line: str, path: PathLike, number: int) -> tuple[Trial, Outcome, str]:
    """Return a row's trial, its outcome and its study."""
    try:
        cells = map(clean, next(csv.reader([line])))
        kind, level, trial, passed, failures, weakest, signal, cycle, recall, study = cells
        details = float(weakest), signal, int(cycle) if cycle else None, float(recall) if recall else None
        outcome = Outcome(bool(["0", "1"].index(passed)), int(failures), *details)
        return Trial(kind, float(level), int(trial)), outcome, study
    except (ValueError, csv.Error) as error:
        raise QcacmmError("this row is damaged; delete it, and its trial will run again", path, number) from error
