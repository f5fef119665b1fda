"""Finds the layouts that `verify` should check."""

import os
from collections.abc import Sequence
from pathlib import Path

from qcacmm.errors import QcacmmError
from qcacmm.formats.grid_lines import GRID_SUFFIX

_SUFFIXES = ".qca", GRID_SUFFIX
"""A grid beside the .qca file of its name is checked too, since either may have been edited."""

_USUAL_FOLDER = Path("layouts")


def find_layouts(paths: Sequence[Path]) -> list[Path]:
    """Return `paths` with each folder replaced by the layouts in and below it. With none, look here and in layouts."""
    if not paths:
        return _layouts_nearby()
    files = []
    for path in paths:
        inside = _layouts_below(path) if path.is_dir() else [path]
        if not inside:
            raise QcacmmError("this folder holds no .qca file and no .grid file", path)
        files += inside
    return files


def _layouts_nearby() -> list[Path]:
    files = [path for path in sorted(Path().iterdir()) if path.suffix.lower() in _SUFFIXES and not path.is_dir()]
    if _USUAL_FOLDER.is_dir():
        files += _layouts_below(_USUAL_FOLDER)
    if not files:
        remedy = "name one, or make one with `qcacmm generate --neurons 4`"
        raise QcacmmError(f"no .qca file or .grid file is here or in ./layouts; {remedy}")
    return files


def _layouts_below(folder: Path) -> list[Path]:
    """Hidden folders are left out, and a folder that two links lead to is searched once."""

    def refuse(error: OSError) -> None:
        raise QcacmmError(f"this folder cannot be searched: {error.strerror}", error.filename)

    files = []
    seen = set[Path]()
    # The walk goes on into the folders that are left in its list.
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if Path(parent).resolve() in seen:
            folders.clear()
            continue
        seen.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES)]
    return files
