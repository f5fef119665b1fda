"""The CSV file to which trials are appended as they finish, and from which a sweep resumes."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path

from qcacmm.errors import QcacmmError
from qcacmm.formats.files import TRIALS_HEADER, PathLike, explained
from qcacmm.formats.tables import clean, format_rows
from qcacmm.sweeps.trials import Outcome, Trial


class Journal:
    """Outcomes by trial. A row counts once its line end is on disk, so an interrupted write loses only that row."""

    def __init__(self, path: PathLike | None, study: str, superseded: str) -> None:
        """Open the file of `study`. Any rows of the study `superseded` stay, but their trials run again."""
        self._path, self._study, self._superseded = Path(path) if path else None, study, superseded
        self.outcomes: dict[Trial, Outcome] = {}
        if self._path:
            with explained(self._path), self._path.open("a+b") as file:
                file.seek(0)
                first = file.readline(len(TRIALS_HEADER) + 1)
                if not TRIALS_HEADER.encode().startswith(first.replace(b"\r\n", b"\n")):
                    raise QcacmmError(
                        "this is not a sweep's file, so it is left alone; choose another name", self._path, 1
                    )
                whole = len(first) * first.endswith(b"\n")
                for number, line in enumerate(file, 2):
                    if line.endswith(b"\n"):
                        self._parse(line.decode(errors="replace"), number)
                        whole += len(line)
                file.truncate(whole)
                file.write(b"" if whole else TRIALS_HEADER.encode())

    def _parse(self, line: str, number: int) -> None:
        if not line.strip():
            return
        try:
            kind, level, trial, passed, failures, weakest, signal, cycle, recall, study = next(csv.reader([line]))
            details = float(weakest), clean(signal), int(cycle) if cycle else None, float(recall) if recall else None
            row = {Trial(kind, float(level), int(trial)): Outcome(bool("01".index(passed)), int(failures), *details)}
        except (ValueError, csv.Error) as error:
            raise QcacmmError(
                "this row is damaged; delete it, and its trial will run again", self._path or "", number
            ) from error
        if study == self._study:
            self.outcomes |= row
        elif study != self._superseded:
            problem = "these trials are of another layout, table, seed or settings, and cannot be mixed with new ones"
            raise QcacmmError(f"{problem}; choose another name", self._path or "", number)

    def record(self, outcomes: Mapping[Trial, Outcome]) -> None:
        fresh = {trial: outcome for trial, outcome in outcomes.items() if trial not in self.outcomes}
        if self._path:
            rows = [(*trial, int(outcome.passed), *outcome[1:], self._study) for trial, outcome in fresh.items()]
            with explained(self._path), self._path.open("ab") as file:
                file.write(format_rows(rows).encode())
                file.flush()
                os.fsync(file.fileno())
        self.outcomes |= fresh
