"""Opening users' files, and writing ours so that nothing is lost."""

import hashlib
import io
import json
import os
import re
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from qcacmm import limits
from qcacmm.errors import QcacmmError, require_type

PathLike = str | os.PathLike[str]

TRACES_START = "sample,cycle,"
TRIALS_HEADER = "kind,level,trial,passed,failures,weakest,signal,cycle,recall,study\n"
"""How our two kinds of CSV begin, which tells them from a user's tables."""

_STAMP = " Written by qcacmm. Checksum of the lines above: "
_CHUNK_LETTERS = 1 << 18
_LONGEST_LINE = 1 << 26
_START_LETTERS = 4096
_UNDECODED = re.compile("[\udc80-\udcff]")
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def as_path(path: PathLike) -> Path:
    """Return the path that an argument of the API gives."""
    require_type("path", path, (str, os.PathLike), "a file's name or a Path")
    return Path(path)


@contextmanager
def _open_text(path: PathLike) -> Iterator[IO[str]]:
    """Open a file in UTF-8, UTF-16 or UTF-32. A byte that is not UTF-8 comes through as `_UNDECODED`."""
    with explained(path), as_path(path).open("rb") as file:
        try:
            yield io.TextIOWrapper(file, json.detect_encoding(file.peek()), errors="surrogateescape")
        except UnicodeDecodeError as error:
            problem = f"this is a binary file, or {error.encoding.upper()} text that is damaged: {error.reason}"
            raise QcacmmError(problem, path, 1) from error


def read_chunks(path: PathLike, limit_bytes: int) -> Iterator[str]:
    """Yield a text file in pieces of whole lines, with `\\n` line ends."""
    empty = True
    size = 0
    line = 1
    with _open_text(path) as file:
        while chunk := file.read(_CHUNK_LETTERS):
            size += len(chunk)
            limits.check("bytes", max(size, os.fstat(file.fileno()).st_size), limit_bytes, source=str(path))
            chunk += file.readline(_LONGEST_LINE)
            _require_text(chunk, path, line)
            line += chunk.count("\n")
            empty = empty and chunk.isspace()
            yield chunk
    if empty:
        raise QcacmmError("the file is empty", path, 1)


def _require_text(chunk: str, path: PathLike, first_line: int) -> None:
    if "\0" in chunk:
        place = chunk.index("\0")
        problem = "this is a binary file, not text; if it is a workbook, such as an .xlsx, save it as CSV"
    elif not chunk.isascii() and (stray := _UNDECODED.search(chunk)):
        place = stray.start()
        problem = (
            "this line is not UTF-8, but in an older encoding such as Windows-1252 (cp1252, ANSI); "
            'save the file as UTF-8, which Excel calls "CSV UTF-8"'
        )
    else:
        return
    raise QcacmmError(problem, path, first_line + chunk.count("\n", 0, place))


def read_text(path: PathLike, limit_bytes: int = limits.TABLE_BYTES) -> str:
    return "".join(read_chunks(path, limit_bytes))


def read_start(path: PathLike) -> str:
    """Return the first letters of a file, to tell what kind it is."""
    with _open_text(path) as file:
        return file.read(_START_LETTERS)


def digest(path: PathLike) -> str:
    """Return the SHA-256 of a file."""
    with explained(path), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is whole."""
    with explained(path):
        target = as_path(path)
        if target.exists() and not target.is_file():
            with suppress(BrokenPipeError), target.open("wb") as device:
                yield device
            return
        target = target.resolve()
        draft = target.with_name(f".qcacmm-{os.urandom(6).hex()}.tmp")
        with _removing(draft):
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def _removing(path: Path) -> Iterator[None]:
    """Remove a file after the block, or before a signal such as SIGTERM ends the process inside it."""

    def stop(number: int, _: object) -> None:
        with suppress(OSError):
            path.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread can catch signals, and a program that calls us keeps any handlers of its own.
    catchable = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    caught = [number for number in catchable if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, stop)
        yield
    finally:
        path.unlink(missing_ok=True)
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def write_text(path: PathLike, pieces: Iterable[str], *, stamp: bool = False, comment: str = "#") -> None:
    """Write a text file atomically. With `stamp`, a `comment` at its end lets `is_unedited` recognise it."""
    checksum = hashlib.sha256()
    with replacing(path) as file:
        for piece in pieces:
            data = piece.encode()
            file.write(data)
            if stamp:
                checksum.update(data)
        if stamp:
            file.write(f"{comment}{_STAMP}{checksum.hexdigest()}\n".encode())


def is_unedited(path: PathLike) -> bool:
    """Tell whether a file is still as `write_text` stamped it, line ends aside."""
    checksum = hashlib.sha256()
    last = ""
    try:
        for chunk in read_chunks(path, limits.LAYOUT_BYTES):
            # A chunk's last line is held back, since it may be the stamp.
            checksum.update(last.encode())
            cut = chunk.rfind("\n", 0, -1) + 1
            checksum.update(chunk[:cut].encode())
            last = chunk[cut:]
    except QcacmmError:
        return False
    return last.lstrip("#/") == f"{_STAMP}{checksum.hexdigest()}\n"


def choose_by_suffix(path: PathLike, choices: dict[str, Any]) -> Any:
    """Return the entry of `choices` for the extension of `path`."""
    suffix = as_path(path).suffix.lower()
    if suffix not in choices:
        raise QcacmmError(f"the extension gives the format; use one of {', '.join(choices)}", path)
    return choices[suffix]


@contextmanager
def explained(path: PathLike) -> Iterator[None]:
    """Turn a failure of the operating system into a message about `path`."""
    try:
        yield
    except OSError as error:
        raise QcacmmError(error.strerror or str(error), path) from error
