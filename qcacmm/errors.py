"""The one exception that the product raises on purpose."""

import os
from collections.abc import Collection
from itertools import islice
from typing import Any


class QcacmmError(Exception):
    """A problem that the user can fix. The message starts with `file:line:` where those are known."""

    def __init__(self, message: str, source: str | os.PathLike[str] = "", line: int | None = None) -> None:
        place = f"{source}:{line}" if source and line else str(source)
        super().__init__(f"{place}: {message}" if place else message)


def quote(text: str) -> str:
    """Return a piece of a user's file, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listing(names: Collection[str], most: int) -> str:
    """Return the first `most` names for a message, with an ellipsis if there are more."""
    return ", ".join(islice(names, most)) + ", ..." * (len(names) > most)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in `1 cell` or `1,200 cells`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


class WrongTypeError(QcacmmError, TypeError):
    """An argument of the API is not of a type that it takes."""


def require_type(name: str, value: object, kinds: type | tuple[type, ...], wanted: str) -> None:
    if not isinstance(value, kinds):
        raise WrongTypeError(f"{name} is of type {type(value).__name__}; give {wanted}")


def either(**names: Any) -> Any:
    """Return the value of an argument that has two names."""
    given = [value for value in names.values() if value is not None]
    if len(given) > 1:
        raise QcacmmError(f"{' and '.join(names)} are one argument; give one of them")
    return given[0] if given else None
