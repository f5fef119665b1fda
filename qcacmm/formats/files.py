"""Opening users' files, and writing ours so that nothing is lost."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from qcacmm import limits
from qcacmm.errors import QcacmmError

PathLike = str | os.PathLike[str]

TRACES_START = "sample,cycle,"
TRIALS_HEADER = "kind,level,trial,passed,failures,weakest,signal,cycle,recall,study\n"
"""How our two kinds of CSV begin, which tells them from a user's tables."""

_STAMP = "# Written by qcacmm. Checksum of the lines above: "


def read_chunks(path: PathLike, limit_bytes: int) -> Iterator[str]:
    """Yield a text file in pieces of whole lines, with `\\n` line ends."""
    empty, size = True, 0
    with explained(path), Path(path).open(encoding="utf-8-sig", errors="backslashreplace") as file:
        while chunk := file.read(1 << 18):
            if "\0" in chunk:
                raise QcacmmError("this is a binary or UTF-16 file; save it as UTF-8 text", path, 1)
            size += len(chunk)
            limits.check("bytes", max(size, os.fstat(file.fileno()).st_size), limit_bytes, source=str(path))
            empty = empty and chunk.isspace()
            yield chunk + file.readline(1 << 26)
    if empty:
        raise QcacmmError("the file is empty", path, 1)


def read_text(path: PathLike, limit_bytes: int = limits.TABLE_BYTES) -> str:
    return "".join(read_chunks(path, limit_bytes))


def read_start(path: PathLike) -> str:
    """Return the first bytes of a file, to tell what kind it is."""
    with explained(path), Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(4096)


def digest(path: PathLike) -> str:
    """Return the SHA-256 of a file."""
    with explained(path), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is whole."""
    with explained(path):
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as device:
                yield device
            return
        target = Path(path).resolve()
        draft = target.with_name(f".qcacmm-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, pieces: Iterable[str], *, stamp: bool = False) -> None:
    """Write a text file atomically. With `stamp`, a last line lets `refuse_edited` recognise it."""
    checksum = hashlib.sha256()
    with replacing(path) as file:
        for piece in pieces:
            file.write(data := piece.encode())
            if stamp:
                checksum.update(data)
        if stamp:
            file.write(f"{_STAMP}{checksum.hexdigest()}\n".encode())


def is_unedited(path: PathLike) -> bool:
    """Tell whether a file is still as `write_text` stamped it, line ends aside."""
    checksum, last = hashlib.sha256(), ""
    try:
        for chunk in read_chunks(path, limits.LAYOUT_BYTES):
            checksum.update(last.encode())
            cut = chunk.rfind("\n", 0, -1) + 1
            checksum.update(chunk[:cut].encode())
            last = chunk[cut:]
    except QcacmmError:
        return False
    return last == f"{_STAMP}{checksum.hexdigest()}\n"


def refuse_edited(paths: Iterable[Path], remedy: str) -> None:
    """Refuse to go on if any of `paths` holds something that writing it again would lose."""
    for path in paths:
        if path.is_file() and not is_unedited(path):
            raise QcacmmError(f"it has been edited, or qcacmm did not write it; {remedy}", path)


def choose_by_suffix(path: PathLike, choices: dict[str, Any]) -> Any:
    """Return the entry of `choices` for the extension of `path`."""
    suffix = Path(path).suffix.lower()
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
