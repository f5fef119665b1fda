"""The grammar of formulas. An expression comes out as steps in postfix order, so nothing later needs to recurse."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

from qcacmm import limits
from qcacmm.formats.formula_tokens import FormulaError, Kind, Token, located, spell_name, tokenize

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

_LOOSEST_FIRST = [
    ("?",),
    ("or", "||"),
    ("xor",),
    ("and", "&&"),
    COMPARISONS,
    ("|",),
    ("^",),
    ("&",),
    ("<<", ">>"),
    ("+", "-"),
    ("*",),
]
_LEVELS = {sign: level for level, signs in enumerate(_LOOSEST_FIRST) for sign in signs}
_PREFIX_LEVEL = len(_LOOSEST_FIRST)
# Python, Verilog and textbooks disagree on these pairs. The first operator takes the second only in parentheses.
_UNCLEAR = {
    **dict.fromkeys(("&", "^", "|", "<<", ">>"), ("+", "-")),
    **dict.fromkeys(COMPARISONS, (*COMPARISONS, "&", "^", "|", "not")),
    **dict.fromkeys(("and", "&&"), ("^", "|")),
    "xor": ("|",),
}
_SEPARATORS = (";", "\n")


class Reference(NamedTuple):
    """A name, perhaps with the `span` of bits that it is cut to, left one first, or with a `delay` in cycles."""

    name: str
    place: int
    span: tuple[int, int] | None = None
    delay: int = 0
    primed: bool = False
    quoted: bool = False


class Constant(NamedTuple):
    value: int
    text: str
    place: int


class Operation(NamedTuple):
    """Replaces the latest values, as many as it has `operands`, with one. The `sign` of a concatenation is `{`."""

    sign: str
    operands: int
    place: int


Step = Reference | Constant | Operation


class Equation(NamedTuple):
    """The `targets` come most significant first. A bare expression has none."""

    targets: list[Reference]
    steps: list[Step]
    place: int


def parse_equations(text: str, is_output: Callable[[str], bool]) -> list[Equation]:
    """`is_output` tells the equation `y == a` from the comparison `a == b`."""
    return _Parser(tokenize(text), is_output).equations()


class _Parser:
    def __init__(self, tokens: list[Token], is_output: Callable[[str], bool]) -> None:
        self._tokens = tokens
        self._is_output = is_output
        self._position = 0
        self._steps: list[Step] = []

    def equations(self) -> list[Equation]:
        equations = []
        while not self._is_at_end():
            if self._accept(*_SEPARATORS):
                continue
            place = self._next.place
            targets = self._targets()
            self._steps = []
            self._expression(0, 0)
            if not self._is_at_end() and not self._accept(*_SEPARATORS):
                self._fail_after_value("an operator or the end")
            equations.append(Equation(targets, self._steps, place))
        return equations

    def _targets(self) -> list[Reference]:
        """Read up to the equals sign, or read nothing if no list of names leads to one."""
        start = self._position
        braced = self._accept("{")
        targets = []
        while self._next.is_name:
            targets.append(self._reference())
            if not self._accept(","):
                break
        if targets and (not braced or self._accept("}")):
            if self._accept("="):
                return targets
            if self._accept("==") and all(target.primed or self._names_output(target) for target in targets):
                return targets
        self._position = start
        return []

    def _names_output(self, reference: Reference) -> bool:
        with located(reference.place):
            return self._is_output(reference.name)

    def _expression(self, loosest: int, depth: int) -> str:
        """Read operators of level `loosest` and tighter. Return the outermost that is not in parentheses, if any."""
        with located(self._next.place):
            limits.check("levels of nesting", depth, limits.FORMULA_DEPTH, "give the inner parts names")
        outermost = self._operand(depth + 1)
        while _LEVELS.get(self._next.symbol, -1) >= loosest:
            operator = self._take()
            sign = operator.symbol
            if sign == "?":
                self._expression(0, depth + 1)
                self._expect(":")
                self._expression(0, depth + 1)
                self._steps.append(Operation(sign, 3, operator.place))
            else:
                right = self._expression(_LEVELS[sign] + 1, depth + 1)
                _require_clear(operator, outermost, right)
                self._steps.append(Operation(sign, 2, operator.place))
            outermost = sign
        return outermost

    def _operand(self, depth: int) -> str:
        while self._accept("\n"):
            pass
        token = self._next
        if token.symbol in ("~", "!", "-") or self._is_at_not():
            self._take()
            self._expression(_PREFIX_LEVEL, depth)
            self._steps.append(Operation(token.symbol, 1, token.place))
            return "not" if token.symbol == "not" else ""
        if self._accept("("):
            self._expression(0, depth)
            self._expect(")")
        elif self._accept("{"):
            self._steps.append(Operation("{", self._list("}", depth), token.place))
        elif token.is_name and self._after_next.symbol == "(":
            if self._take().symbol != "maj":
                raise FormulaError(token.place, f"{token} is no function; the only one is maj, and AND is written &")
            self._take()
            self._steps.append(Operation("maj", self._list(")", depth), token.place))
        elif token.is_name:
            reference = self._reference()
            if reference.primed:
                primed_name = spell_name(f"{token.text}'")
                remedy = f"write ~{spell_name(token.text)} for NOT, or {primed_name} for a pin of that name"
                raise FormulaError(token.place, f"a prime marks a next state, and only left of the = sign; {remedy}")
            self._steps.append(reference)
        elif token.kind == Kind.NUMBER:
            self._steps.append(Constant(self._number(), token.text, token.place))
        else:
            raise FormulaError(token.place, f"expected a name, a number or a parenthesis, but found {token}")
        return ""

    def _is_at_not(self) -> bool:
        """Tell the word `not` from a pin of that name."""
        after = self._after_next
        starts_value = after.is_name or after.kind == Kind.NUMBER or after.symbol in ("(", "{", "~", "!")
        return self._next.symbol == "not" and starts_value

    def _list(self, closing: str, depth: int) -> int:
        """Read expressions up to a closing bracket, and count them."""
        count = 0
        while not count or self._accept(","):
            self._expression(0, depth)
            count += 1
        self._expect(closing)
        return count

    def _reference(self) -> Reference:
        token = self._take()
        reference = Reference(token.text, token.place, quoted=token.kind == Kind.QUOTED)
        while bracket := self._accept("[", "'"):
            if bracket.text == "'":
                is_repeat = reference.primed
                reference = reference._replace(primed=True)
            elif self._accept("-"):
                is_repeat = reference.delay > 0
                reference = reference._replace(delay=self._number())
                self._expect("]")
            else:
                is_repeat = reference.span is not None
                left = self._number()
                right = self._number() if self._accept(":") else left
                reference = reference._replace(span=(left, right))
                self._expect("]")
            if is_repeat:
                raise FormulaError(bracket.place, "a name takes one range of bits, one delay and one prime at most")
        return reference

    def _number(self) -> int:
        token = self._take()
        if token.kind != Kind.NUMBER:
            raise FormulaError(token.place, f"expected a number, but found {token}")
        if self._next.symbol == "'":
            raise FormulaError(token.place, "a number has no width or prime here; write it as 5, 0b101 or 0x5")
        return int(token.text, 0)

    def _fail_after_value(self, wanted: str) -> NoReturn:
        token = self._next
        message = f"expected {wanted}, but found {token}"
        if token.is_name or token.symbol in ("(", "~", "!"):
            message += "; AND is written &, and a name with a space goes in double quotes"
        elif token.symbol == "'":
            message += "; write ~(...) for NOT"
        elif token.symbol == "=":
            message += "; only names go left of =, a comparison is written ==, and ; separates equations"
        elif token.symbol == ",":
            message += "; separate equations with ; and join bits with {a, b}"
        raise FormulaError(token.place, message)

    def _expect(self, sign: str) -> None:
        if not self._accept(sign):
            self._fail_after_value(repr(sign))

    def _accept(self, *signs: str) -> Token | None:
        return self._take() if self._next.symbol in signs else None

    def _take(self) -> Token:
        token = self._next
        if not self._is_at_end():
            self._position += 1
        return token

    def _is_at_end(self) -> bool:
        return self._next.kind == Kind.END

    @property
    def _next(self) -> Token:
        return self._tokens[self._position]

    @property
    def _after_next(self) -> Token:
        return self._tokens[min(self._position + 1, len(self._tokens) - 1)]


def _require_clear(operator: Token, *inner_signs: str) -> None:
    for inner in inner_signs:
        if inner in _UNCLEAR.get(operator.symbol, ()):
            message = f"add parentheses to show whether {inner!r} or {operator} comes first"
            if inner == "+" and operator.symbol in ("&", "^", "|"):
                message += "; + is a sum, so write | for OR, or ^ for exclusive OR"
            raise FormulaError(operator.place, message)
