"""The names, numbers and signs that a formula is written in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import NamedTuple

from qcacmm import limits
from qcacmm.errors import QcacmmError, quote

OPERATOR_WORDS = ("and", "or", "xor", "not")

_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"""(?P<gap>[^\S\n]+|\ufeff|\#.*)
    |(?P<name>{_NAME})
    |(?P<quoted>"(?:[^"]|"")*+")
    |(?P<number>\d\w*)
    |(?P<sign><<|>>|<=|>=|==|!=|&&|\|\||\n|.)""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"0|[1-9][0-9]*|0b[01]+(_[01]+)*|0x[0-9a-f]+(_[0-9a-f]+)*", re.IGNORECASE)
_SIGNS = {*"+-*&|^~!<>=?:;,'()[]{}\n", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}
# What a formula holds when it was copied from a paper or a word processor.
_TYPESET = {
    "\N{NOT SIGN}": "~",
    "\N{LOGICAL AND}": "&",
    "\N{LOGICAL OR}": "|",
    "\N{CIRCLED PLUS}": "^",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{NOT EQUAL TO}": "!=",
    "\N{PRIME}": "'",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
_REMEDIES = {
    **dict.fromkeys(".\N{MIDDLE DOT}\N{DOT OPERATOR}", "write & for AND"),
    **dict.fromkeys("/%", "to divide, use >> or a Verilog module"),
}


class FormulaError(Exception):
    """A mistake at a `place`, which counts the formula's letters from 0."""

    def __init__(self, place: int, message: str) -> None:
        super().__init__(message)
        self.place = place


@contextmanager
def located(place: int) -> Iterator[None]:
    """Give a place to the errors of code that knows nothing of formulas."""
    try:
        yield
    except QcacmmError as error:
        raise FormulaError(place, str(error)) from error


class Kind(Enum):
    NAME = auto()
    QUOTED = auto()
    NUMBER = auto()
    SIGN = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    place: int

    @property
    def is_name(self) -> bool:
        return self.kind in (Kind.NAME, Kind.QUOTED)

    @property
    def symbol(self) -> str:
        """The sign, or the word in lower case. Nothing in quotes has a meaning of its own."""
        return self.text.lower() if self.kind in (Kind.NAME, Kind.SIGN) else ""

    def __str__(self) -> str:
        return "the end" if self.kind == Kind.END else quote(self.text)


def spell_name(name: str) -> str:
    """Return a pin's name as a formula must write it: in double quotes, unless it is a plain word."""
    if re.fullmatch(_NAME, name) and name.lower() not in OPERATOR_WORDS:
        return name
    return '"' + name.replace('"', '""') + '"'


def tokenize(text: str) -> list[Token]:
    """Split a formula. A line end counts only outside brackets, and the last token is the end."""
    tokens = []
    open_brackets = 0
    for match in _TOKEN.finditer(text):
        word = match[0]
        place = match.start()
        if match["name"]:
            tokens.append(Token(Kind.NAME, word, place))
        elif match["quoted"]:
            tokens.append(Token(Kind.QUOTED, word[1:-1].replace('""', '"'), place))
        elif match["number"]:
            _require_number(word, place)
            tokens.append(Token(Kind.NUMBER, word, place))
        elif match["sign"] and not (word == "\n" and open_brackets):
            sign = _TYPESET.get(word, word)
            _require_sign(sign, place)
            tokens.append(Token(Kind.SIGN, sign, place))
            if sign in ("(", "[", "{"):
                open_brackets += 1
            elif sign in (")", "]", "}"):
                open_brackets -= 1
    return [*tokens, Token(Kind.END, "", len(text.rstrip()))]


def _require_number(word: str, place: int) -> None:
    if re.fullmatch("0[0-9]+", word):
        raise FormulaError(place, f"{quote(word)} could be binary or decimal; start it with 0b, or drop the leading 0")
    if not _NUMBER.fullmatch(word):
        remedy = "write one as 5, 0b101 or 0x5, and a name that starts with a digit in double quotes"
        raise FormulaError(place, f"{quote(word)} is no number; {remedy}")
    with located(place):
        limits.check("digits in a number", len(word), limits.FORMULA_BITS)


def _require_sign(sign: str, place: int) -> None:
    if sign == '"':
        raise FormulaError(place, "this double quote is never closed")
    if sign not in _SIGNS:
        remedy = _REMEDIES.get(sign, 'write a name that holds it in plain double quotes, as in "carry-out"')
        raise FormulaError(place, f"{quote(sign)} has no meaning in a formula; {remedy}")
