"""The small parts of a text grid's lines: names, numbers and `key=value` facts."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.numbers import parse_number

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_BARE = r'[^\s"(),:=#]++'
TEXT = rf"{_QUOTED}|{_BARE}"
"""A name or a label. It is quoted as in JSON if it holds a space or a sign that means something here."""

BRACKETED = rf'\((?P<facts>(?:{_QUOTED}|[^"()])*+)\)'

_TEXT = re.compile(TEXT)
_FACT = re.compile(rf"(\w++)\s*+=\s*+({_QUOTED}|{_BARE}(?:\s*+,\s*+{_BARE}(?!\s*=))*+)")
_GAP = re.compile(r"[\s,]*")
_BEFORE_COMMENT = re.compile(rf'(?:{_QUOTED}|[^"#]++|(?<=\S)#|".*)*+')
_UNWRITABLE = re.compile("[\0\n\r\ud800-\udfff]")


class Line(NamedTuple):
    """Some or all of the `text` of a line, with its place for messages."""

    text: str
    source: str
    number: int

    def fail(self, message: str) -> NoReturn:
        raise QcacmmError(message, self.source, self.number)

    def part(self, text: str) -> "Line":
        return Line(text, self.source, self.number)

    def scan(self, pattern: re.Pattern[str], wanted: str) -> Iterator[re.Match[str]]:
        """Yield the matches that the line consists of, between spaces or commas."""
        place = self._skip_gap(0)
        while place < len(self.text):
            match = pattern.match(self.text, place)
            if not match or not match.group():
                self.fail(f"expected {wanted} at {quote(self.text[place:])}")
            yield match
            place = self._skip_gap(match.end())

    def _skip_gap(self, place: int) -> int:
        gap = _GAP.match(self.text, place)
        return gap.end() if gap else place

    def as_text(self) -> str:
        """Return the one name or label that this part of a line spells."""
        if not self.text.startswith('"'):
            return self.text
        try:
            text: str = json.loads(self.text, strict=False)
        except ValueError:
            self.fail(f'cannot read the text {quote(self.text)}; inside quotes, write \\\\ for \\ and \\" for "')
        if _UNWRITABLE.search(text):
            self.fail(f"the text {quote(self.text)} holds a line break, or a code that is no letter")
        return text

    def as_texts(self) -> list[str]:
        return [self.part(match.group()).as_text() for match in self.scan(_TEXT, 'a name, or "text in quotes"')]

    def as_facts(self) -> dict[str, "Line"]:
        """Return the value of each `key=value`, by its key in lower case."""
        facts = {}
        for match in self.scan(_FACT, "key=value"):
            key = match[1].lower()
            if key in facts:
                self.fail(f"{key} is given twice")
            facts[key] = self.part(match[2])
        return facts

    def as_number(self, name: str, least: float, most: float) -> float:
        number = parse_number(self.text)
        if not least <= number <= most:
            self.fail(f"{name} is {quote(self.text)}; it must be a number from {least:g} to {most:g}")
        return number

    def as_numbers(
        self, name: str, counts: Iterable[int], wanted: str, most: float = limits.COORDINATE_NM
    ) -> tuple[float, ...]:
        """Return numbers that stand between commas. There must be as many as one of the `counts`."""
        numbers = tuple(map(parse_number, self.text.split(",")))
        if len(numbers) not in counts or not all(abs(number) <= most for number in numbers):
            self.fail(f"{name} is {quote(self.text)}; it must be {wanted}")
        return numbers


def significant_lines(chunks: Iterable[str], source: str) -> Iterator[Line]:
    """Yield the lines that hold more than a comment, without that. A `#` inside a word or quotes starts none."""
    for number, text in enumerate(_lines_of(chunks), 1):
        if "#" in text and (before := _BEFORE_COMMENT.match(text)):
            text = before.group()
        if text := text.strip():
            yield Line(text, source, number)


def _lines_of(chunks: Iterable[str]) -> Iterator[str]:
    unfinished = ""
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split("\n")
        yield from lines
    yield unfinished


def format_text(text: str) -> str:
    if text.isprintable() and re.fullmatch(_BARE, text):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def format_texts(texts: Iterable[str]) -> str:
    return " ".join(map(format_text, texts))


def format_numbers(*numbers: float | np.floating) -> str:
    """Return the shortest text that gives each number back exactly."""
    # Adding 0 turns -0.0 into 0.0.
    return ",".join(repr(float(number) + 0.0).removesuffix(".0") for number in numbers)
