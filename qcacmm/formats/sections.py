"""QCADesigner's syntax, `[NAME]` ... `[#NAME]` around `key=value` lines, read into columns.

A layout has some 55 lines a cell but few different ones. So each different line is parsed once, and the nesting is
worked out by numpy.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike
from qcacmm.formats.numbers import parse_number
from qcacmm.model.layout import Array

BARE = ""
"""The key of a line that is neither a tag nor has an `=`."""

# The kinds of line. Each key that is read is a kind of its own, from _FIRST_KEY on.
_IGNORED = 0
_TAG = 1
_FIRST_KEY = 2

_MOST_LINES = 80 * limits.CELLS
_DEEPEST = 32
"""QCADesigner nests its sections less than ten deep."""

_MOST_REMEMBERED = 1 << 20
"""Different lines. This bounds the memory that a file without repeats takes."""


class Column(NamedTuple):
    """One key in a list of sections: the line that sets it in each, counted from 0, or -1."""

    key: str
    sections: Array
    lines: Array


class _Vocabulary(dict[str, int]):
    """Maps a line to its entry in the lists `kinds`, `tags` and `texts`. Closing tags have negative numbers.

    All ignored lines share entry 0.
    """

    def __init__(self, keys: Sequence[str]) -> None:
        self.key_kinds = {key.lower(): _FIRST_KEY + place for place, key in enumerate(keys)}
        self.tag_numbers: dict[str, int] = {}
        self.kinds = [_IGNORED]
        self.tags = [0]
        self.texts = [""]

    def __missing__(self, line: str) -> int:
        kind, tag, text = self._parse(line.strip())
        entry = 0
        if kind != _IGNORED:
            entry = len(self.kinds)
            self.kinds.append(kind)
            self.tags.append(tag)
            self.texts.append(text)
        self[line] = entry
        return entry

    def _parse(self, text: str) -> tuple[int, int, str]:
        """Return a line's kind, its tag's number or 0, and its value."""
        if text.startswith("[") and text.endswith("]"):
            number = self.tag_number(text[1:-1].removeprefix("#"))
            return _TAG, -number if text.startswith("[#") else number, text
        key, equals, value = text.partition("=")
        if not key:
            return _IGNORED, 0, ""
        if not equals:
            return self.key_kinds.get(BARE, _IGNORED), 0, text
        return self.key_kinds.get(key.rstrip().lower(), _IGNORED), 0, value.lstrip()

    def tag_number(self, name: str) -> int:
        return self.tag_numbers.setdefault(name.strip().upper(), len(self.tag_numbers) + 1)


class Document:
    """The sections of a file, numbered in file order. Only `keys` are read; letter case does not matter.

    `chunks` is its text in whole lines. The sections in `required` must be closed. Any other tag that lacks its
    partner is skipped. For each section, `lines` has the line that opens it and `parents` the section around it, or -1.
    """

    def __init__(self, path: PathLike, keys: Sequence[str], required: Collection[str], chunks: Iterable[str]) -> None:
        self.path = path
        self._words = words = _Vocabulary(keys)
        pieces = []
        count = 0
        for chunk in chunks:
            lines = chunk.removesuffix("\n").split("\n")
            pieces.append(np.fromiter(map(words.__getitem__, lines), np.int32, len(lines)))
            count += len(lines)
            limits.check("lines", count, _MOST_LINES, source=str(path))
            if len(words) > _MOST_REMEMBERED:
                words.clear()
        self._entries = np.concatenate(pieces)
        pieces.clear()
        self._kinds = np.array(words.kinds, np.uint8)[self._entries]
        self._numbers = np.array([parse_number(text) for text in words.texts])
        self._nest([words.tag_number(name) for name in required])
        self._owners: dict[str, tuple[Array, Array]] = {}

    def _nest(self, required: list[int]) -> None:
        """Work out the sections from the tags."""
        lines, tags = self._paired_tags(required)
        opens = tags > 0
        depths = np.cumsum(np.sign(tags), dtype=np.int32)
        last_opened = np.cumsum(opens, dtype=np.int32) - 1
        self._tag_lines = lines
        self.lines = lines[opens]
        self._names = tags[opens]

        # The section that is open after each tag; one more entry, the last, serves lines above the first tag.
        self._open_after = np.full(len(tags) + 1, -1, np.int32)
        deepest = min(int(depths.max(initial=0)), _DEEPEST)
        for depth in range(1, deepest + 1):
            at = np.flatnonzero(depths == depth)
            self._open_after[at] = np.maximum.accumulate(np.where(opens[at], last_opened[at], -1))
        open_before = np.roll(self._open_after, 1)[:-1]
        self.parents = open_before[opens]

        open_names = np.append(self._names, 0)[open_before]
        closes_another = ~opens & (open_names != -tags)
        wrong = closes_another | (depths > _DEEPEST)
        if wrong.any():
            first = int(wrong.argmax())
            inside = open_before[first]
            state = f"{self._describe(inside)} is still open" if inside >= 0 else "no section is open"
            self.fail(lines[first], f"{quote(self.text_at(lines[first]))} is out of place: {state}")
        if len(depths) and depths[-1]:
            inside = self._describe(self._open_after[len(tags) - 1])
            self.fail(len(self._entries) - 1, f"the file is truncated: it ends inside {inside}")

    def _paired_tags(self, required: list[int]) -> tuple[Array, Array]:
        """Return the line and number of each tag that is `required`, or that closes as often as it opens."""
        lines = np.flatnonzero(self._kinds == _TAG).astype(np.int32)
        tags = np.array(self._words.tags, np.int32)[self._entries[lines]]
        highest = len(self._words.tag_numbers)
        counts = np.bincount(tags + highest, minlength=2 * highest + 1)
        openings = counts[highest:]
        closings = counts[highest::-1]
        paired = openings == closings
        paired[required] = True
        if paired.all():
            return lines, tags
        kept = paired[abs(tags)]
        return lines[kept], tags[kept]

    def _describe(self, section: int) -> str:
        return f"{quote(self.text_at(self.lines[section]))} of line {self.lines[section] + 1}"

    def fail(self, line: int, message: str) -> NoReturn:
        """Raise an error about a line, counted from 0."""
        raise QcacmmError(message, self.path, int(line) + 1)

    def text_at(self, line: int) -> str:
        return self._words.texts[self._entries[line]]

    def find(self, name: str) -> Array:
        """Return every section with this name."""
        return np.flatnonzero(self._names == self._words.tag_numbers.get(name.upper(), 0))

    def children(self, parents: Array, name: str) -> tuple[Array, Array]:
        """Return the sections called `name` directly inside `parents`, and the place of each one's parent."""
        sections = self.find(name)
        places = self._scatter(parents, np.arange(len(parents)))[self.parents[sections]]
        inside = places >= 0
        return sections[inside], places[inside]

    def child(self, parents: Array, name: str) -> Array:
        """Return one section called `name` for each parent, or -1."""
        sections = self.find(name)
        return self._scatter(self.parents[sections], sections)[parents]

    def column(self, sections: Array, key: str) -> Column:
        """Locate `key` in each section. The last line wins, as it does in QCADesigner."""
        owners, lines = self.owners(key)
        return Column(key, sections, self._scatter(owners, lines)[sections])

    def owners(self, key: str) -> tuple[Array, Array]:
        """Return the section and the line of every occurrence of `key`."""
        if key not in self._owners:
            lines = np.flatnonzero(self._kinds == self._words.key_kinds[key.lower()]).astype(np.int32)
            self._owners[key] = self.sections_at(lines), lines
        return self._owners[key]

    def sections_at(self, lines: Array) -> Array:
        """Return the innermost section that is open at each of `lines`, or -1."""
        return self._open_after[np.searchsorted(self._tag_lines, lines) - 1]

    def has_comma(self, keys: Collection[str]) -> bool:
        """Tell whether any value of `keys` holds a comma."""
        kinds = {self._words.key_kinds[key.lower()] for key in keys}
        return any("," in text for kind, text in zip(self._words.kinds, self._words.texts) if kind in kinds)

    def texts(self, column: Column) -> list[str]:
        return [self._words.texts[entry] for entry in self._entries_of(column).tolist()]

    def numbers(self, column: Column, default: float | None = None) -> Array:
        """Return a column as finite numbers. Without a default, one that is missing or unreadable is an error."""
        values = self._numbers[self._entries_of(column)]
        finite = np.isfinite(values)
        if default is None:
            self.require(column, finite, "a finite number")
            return values
        return np.where(finite, values, default)

    def choices(self, column: Column, options: dict[str, int], default: int | None = None) -> Array:
        """Return the number in `options` for each value of a column, whatever its letter case."""
        entries = self._entries_of(column)
        by_entry = np.full(len(self._numbers), -1 if default is None else default, np.int8)
        for entry in np.flatnonzero(np.bincount(entries)):
            by_entry[entry] = options.get(self._words.texts[entry].upper(), by_entry[entry])
        self.require(column, by_entry[entries] >= 0, "one of " + ", ".join(options))
        return by_entry[entries]

    def require(self, column: Column, valid: Array, wanted: str) -> None:
        """Refuse the first value of a column that is not `valid`."""
        if not valid.all():
            place = int(valid.argmin())
            line = column.lines[place]
            if line >= 0:
                self.fail(line, f"{column.key} is {quote(self.text_at(line))}; it must be {wanted}")
            line = self.lines[column.sections[place]]
            self.fail(line, f"{self.text_at(line)} has no {column.key}")

    def _entries_of(self, column: Column) -> Array:
        return np.where(column.lines >= 0, self._entries[column.lines], 0)

    def _scatter(self, sections: Array, values: Array) -> Array:
        """Return `values` indexed by section, with -1 elsewhere and for section -1."""
        by_section = np.full(len(self.lines) + 1, -1, np.int32)
        by_section[sections] = values
        by_section[-1] = -1
        return by_section
