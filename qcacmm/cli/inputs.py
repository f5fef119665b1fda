"""Finds the layouts that a command should use."""

import os
from collections.abc import Sequence
from pathlib import Path

from qcacmm.errors import QcacmmError


def find_layouts(paths: Sequence[Path]) -> list[Path]:
    """Return `paths` with each folder replaced by the layouts in and below it. With none, look here and in layouts."""
    if not paths:
        files = [path for path in sorted(Path().iterdir()) if path.suffix.lower() == ".qca" and not path.is_dir()]
        files += _layouts_below(Path("layouts")) if Path("layouts").is_dir() else []
        if not files:
            remedy = "name one, or make one with `qcacmm generate --neurons 4`"
            raise QcacmmError(f"no .qca file is here or in ./layouts; {remedy}")
        return files
    files = []
    for path in paths:
        inside = _layouts_below(path) if path.is_dir() else [path]
        if not inside:
            raise QcacmmError("this folder holds no .qca file", path)
        files += inside
    return files


def _layouts_below(folder: Path) -> list[Path]:
    """Hidden folders are left out, and a folder that two links lead to is searched once."""

    def refuse(error: OSError) -> None:
        raise QcacmmError(f"this folder cannot be searched: {error.strerror}", error.filename)

    files = []
    seen = set[Path]()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if Path(parent).resolve() in seen:
            folders.clear()
            continue
        seen.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in sorted(names) if name.lower().endswith(".qca")]
    return files
