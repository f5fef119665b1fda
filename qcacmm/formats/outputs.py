"""Checks, before any work is done, that a job's output files can be written."""

from collections.abc import Collection, Iterable
from pathlib import Path

from qcacmm.errors import QcacmmError
from qcacmm.formats import authorship
from qcacmm.formats.files import choose_by_suffix


def check_outputs(
    outputs: Iterable[tuple[Path | None, authorship.Kind | Collection[str]]],
    inputs: Iterable[Path | str | None],
    force: bool = False,
) -> None:
    """Before a long run, refuse an output that cannot be written, or whose writing would lose something.

    Each output comes with its allowed extensions or, if any name will do, its kind, such as `authorship.JUNIT`.
    It may replace our own earlier output of that kind. With `force` it may replace any file but one of the `inputs`,
    among which text is a formula.
    """
    taken = [path for path in inputs if isinstance(path, Path)]
    for path, form in outputs:
        if path is None:
            continue
        kind = _kind_of(path, form)
        if any(is_same_file(path, other) for other in taken):
            raise QcacmmError("this command already reads or writes that file; choose another name", path)
        if path.is_dir():
            raise QcacmmError("it is a folder", path)
        if not path.parent.is_dir():
            raise QcacmmError("its folder does not exist", path)
        if not force:
            authorship.refuse_others([(path, kind)])
        taken.append(path)


def _kind_of(path: Path, form: authorship.Kind | Collection[str]) -> authorship.Kind:
    if isinstance(form, authorship.Kind):
        return form
    return choose_by_suffix(path, {suffix: authorship.BY_SUFFIX[suffix] for suffix in form})


def is_same_file(first: Path, second: Path) -> bool:
    """Names can differ by a link or, on Windows and macOS, by letter case."""
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
