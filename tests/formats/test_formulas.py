import operator
import random
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from specifications import bits, pins, require_function, run

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.formats.formulas import parse_formula, spell_name
from qcacmm.model.layout import Bus, Function

GATE = pins("a b c", "y")
WIDE = pins("a:3 b:3 s", "y:8")


def random_vectors(names, count=40):
    generator = random.Random(1)
    return [{name: generator.getrandbits(1) for name in names} for _ in range(count)]


@pytest.mark.parametrize(
    "text",
    [
        "cout,sum = a + b + cin",
        "{cout, sum} = a + b + cin",
        "COUT, Sum == A + B + Cin",
        "sum = a ^ b ^ cin; cout = maj(a, b, cin);",
        "\ufeff# An adder\r\n\tsum = a xor b XOR cin  \r\n\r\ncout = a and b or cin and (a or b)\r\n",
        "sum = t ^ cin\ncout = g |\n t & cin\ng, t = (a\n + b)",
        "t = a + b + cin; sum = t[0]; cout = t >= 2",
        "t[1:0] = a + b + cin; cout, sum = t",
        "sum = (a + b + cin) & 1; cout = (a + b + cin) >> 1",
        "sum = a \N{CIRCLED PLUS} b \N{CIRCLED PLUS} cin; cout = \N{NOT SIGN}MAJ(!a, not b, ~cin)",
    ],
)
def test_a_full_adder_can_be_written_in_many_ways(text):
    specification = parse_formula(text, pins("a b cin", "sum cout"))
    require_function(specification, lambda a, b, c: {"sum": (a + b + c) % 2, "cout": (a + b + c) // 2})
    assert specification.registers == ()
    assert specification.source == text.strip()


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("a & b | c", lambda a, b, c: (a and b) or c),
        ("a | b & c", lambda a, b, c: a or (b and c)),
        ("a | b ^ c", lambda a, b, c: a or b != c),
        ("a ^ b & c", lambda a, b, c: a != (b and c)),
        ("a || b && c", lambda a, b, c: a or (b and c)),
        ("not a and b", lambda a, b, c: b and not a),
        ("a == b", lambda a, b, c: a == b),
        ("y == a | b", lambda a, b, c: a or b),
        ("a > b or b > c", lambda a, b, c: a > b or b > c),
        ("~a == b", lambda a, b, c: a != b),
        ("~(a & b) == c", lambda a, b, c: (not (a and b)) == c),
        ("~maj(a, b, 0) == c", lambda a, b, c: (not (a and b)) == c),
        ("~(a ^ 1) + b == 2", lambda a, b, c: a and b),
        ("a ? b : c ? 0 : 1", lambda a, b, c: b if a else not c),
        ("a - b - c", lambda a, b, c: a ^ b ^ c),
        ("a - b - c < 0", lambda a, b, c: a < b + c),
        ("a + b * c == 2", lambda a, b, c: a and b and c),
        ("{a, b, 1, c} == 0b1010", lambda a, b, c: (a, b, c) == (1, 0, 0)),
        ("maj(a, b, c, a, 1)", lambda a, b, c: 2 * a + b + c >= 2),
        ("1", lambda a, b, c: 1),
    ],
)
def test_operators_bind_as_documented(text, function):
    require_function(parse_formula(text, GATE), lambda *inputs: {"y": int(function(*inputs))})


@pytest.mark.parametrize("count", [1, 3, 5, 7])
def test_maj_takes_any_odd_count(count):
    layout = pins(f"a:{count}", "y")
    specification = parse_formula(f"maj({', '.join(layout.inputs)})", layout)
    require_function(specification, lambda *inputs: {"y": int(sum(inputs) > count / 2)})


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("y = ~a", lambda a, b, s: 7 - a),
        ("y = a + ~b + 1", lambda a, b, s: a + 8 - b),
        ("y = ~(a & ~1)", lambda a, b, s: 7 - (a & 6)),
        ("y = ~(a >> 1)", lambda a, b, s: 7 - a // 2),
        ("y = ~(s ? a : 0)", lambda a, b, s: 7 - a * s),
        ("y = ~(a + b)", lambda a, b, s: 255 - a - b),
        ("y = {a[1:0], s, b[2]}", lambda a, b, s: a % 4 * 4 + s * 2 + b // 4),
        ("y = a << 1 | s", lambda a, b, s: 2 * a + s),
        ("y[7:4] = a; y[3:0] = -b", lambda a, b, s: 16 * a + -b % 16),
        ("t = a - b; y = t[9:6]", lambda a, b, s: 15 * (a < b)),
        ("t[0] = s; t[1] = t[0] & a[0]; y = t", lambda a, b, s: s + 2 * (s & a)),
        ("a * b", lambda a, b, s: a * b),
        ("y = a >> 99999999999999999999", lambda a, b, s: 0),
    ],
)
def test_buses_are_numbers(text, function):
    def expected(a0, a1, a2, b0, b1, b2, s):
        return bits(y=(function(a0 + 2 * a1 + 4 * a2, b0 + 2 * b1 + 4 * b2, s), 8))

    require_function(parse_formula(text, WIDE), expected)


BINARY = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_},
    **{"^": operator.xor, "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le},
    **{">": operator.gt, ">=": operator.ge, "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b)},
}
LEAVES = st.one_of(
    st.sampled_from(
        [
            ("a", lambda a, b, s: a),
            ("b", lambda a, b, s: b),
            ("s", lambda a, b, s: s),
            ("~a", lambda a, b, s: 7 - a),
            ("b[2:1]", lambda a, b, s: b // 2),
            ("(a - b)", lambda a, b, s: a - b),
        ]
    ),
    st.builds(lambda n, spell: (spell(n), lambda *_: n), st.integers(0, 40), st.sampled_from([str, bin, hex])),
)


def combine(sign, left, right, third):
    (x, f), (y, g), (z, h) = left, right, third
    others = {
        "?": (f"({x} ? {y} : {z})", lambda *v: g(*v) if f(*v) else h(*v)),
        "<<": (f"({x} << ({y} & 3))", lambda *v: f(*v) << (g(*v) & 3)),
        ">>": (f"({x} >> b)", lambda *v: f(*v) >> v[1]),
        "negate": (f"(-{x})", lambda *v: -f(*v)),
        "~": (f"(~({x} - 0))", lambda *v: ~f(*v)),
        "!": (f"(!{x})", lambda *v: int(not f(*v))),
    }
    return others.get(sign) or (f"({x} {sign} {y})", lambda *v: int(BINARY[sign](f(*v), g(*v))))


SIGNS = st.sampled_from([*BINARY, "?", "<<", ">>", "negate", "~", "!"])


@settings(max_examples=300)
@given(st.recursive(LEAVES, lambda inner: st.builds(combine, SIGNS, inner, inner, inner), max_leaves=14))
def test_any_expression_gives_what_python_integers_give(expression):
    text, function = expression
    try:
        specification = parse_formula(f"y = {text}", pins("a:3 b:3 s", "y:20"))
    except QcacmmError as error:
        assume("between one bit and a bus" not in str(error) and "carry would be dropped" not in str(error))
        raise
    cases = range(128)
    given = {
        variable: sum((case >> place & 1) << case for case in cases)
        for place, variable in enumerate(specification.inputs.values())
    }
    columns = specification.gates.evaluate([promise.value for promise in specification.outputs.values()], given, 128)
    numbers = [sum((column >> case & 1) << place for place, column in enumerate(columns)) for case in cases]
    assert numbers == [function(case % 8, case // 8 % 8, case // 64) % 2**20 for case in cases]


@pytest.mark.parametrize("prime", ["'", "\N{RIGHT SINGLE QUOTATION MARK}"])
def test_a_primed_output_is_a_register_whose_new_value_the_other_outputs_see(prime):
    specification = parse_formula(f"Qbar = ~Q; Q{prime} = J & Qbar | ~K & Q", pins("J K", "Q Qbar"))
    [register] = specification.registers
    assert register.start is None
    assert specification.outputs["Q"].value == register.now
    vectors = random_vectors("JK")
    q = 0
    for vector, answer in zip(vectors, run(specification, vectors)):
        q = {(0, 0): q, (0, 1): 0, (1, 0): 1, (1, 1): 1 - q}[vector["J"], vector["K"]]
        assert answer == {"Q": q, "Qbar": 1 - q}


@pytest.mark.parametrize("text", ["q' = q + 1", "n[2:0]' = n + 1; q = n", "q2', q[1:0]' = q + 1"])
def test_a_counter_wraps(text):
    answers = run(parse_formula(text, pins("", "q:3")), [{}] * 10)
    assert answers == [bits(q=(count % 8, 3)) for count in range(1, 11)]


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("y = a[-1]", lambda a, b, y, c: a[c - 1]),
        ("y = maj(a[-1], b[-1], a[-3])", lambda a, b, y, c: int(a[c - 1] + b[c - 1] + a[c - 3] > 1)),
        ("y' = a[-1]", lambda a, b, y, c: a[c - 1]),
        ("y' = t; t = a[-2] & b", lambda a, b, y, c: a[c - 2] & b[c]),
        ("t' = a; y' = t", lambda a, b, y, c: a[c - 1]),
        ("t' = a; y = t[-2] ^ b", lambda a, b, y, c: a[c - 2] ^ b[c]),
        ("y' = a ^ y[-1]", lambda a, b, y, c: a[c] ^ y[c - 2]),
        ("y = a ^ y[-1]", lambda a, b, y, c: a[c] ^ y[c - 1]),
        ("t = a - b[-1]; y = t[-2] < 0", lambda a, b, y, c: int(a[c - 2] < b[c - 3])),
        ("s' = a; t = s & b; u = t[-1]; y = u[-1]", lambda a, b, y, c: a[c - 2] & b[c - 2]),
        ("t = a & b; y' = t[-1]", lambda a, b, y, c: a[c - 1] & b[c - 1]),
    ],
)
def test_a_delay_gives_the_value_of_that_many_cycles_earlier(text, function):
    vectors = random_vectors("ab")
    y = [answer["y"] for answer in run(parse_formula(text, pins("a b", "y")), vectors)]
    a, b = ([vector[name] for vector in vectors] for name in "ab")
    assert y[4:] == [function(a, b, y, cycle) for cycle in range(4, len(y))]
    assert set(y[4:]) == {0, 1}


def test_bits_of_a_bus_can_be_delayed():
    specification = parse_formula("y = {a[1][-1], a[-2][0]}", pins("a:2", "y:2"))
    assert run(specification, [bits(a=(value, 2)) for value in (1, 2, 0)])[2] == bits(y=(3, 2))
    assert {register.start for register in specification.registers} == {None}


def test_outputs_without_an_equation_are_left_out_and_every_input_has_a_variable():
    specification = parse_formula("eq = a == b", pins("c b a", "gt eq"))
    assert list(specification.inputs) == ["c", "b", "a"]
    assert list(specification.outputs) == ["eq"]


@pytest.mark.parametrize(
    ("names", "lowest"),
    [("a1 a0", "a0"), ("a[1] a[0]", "a[0]"), ("a_0 a_1", "a_0"), ("A2 A1", "A1"), ("a10 a9", "a9"), ("A0 a1", "A0")],
)
def test_numbered_pins_are_a_bus_whose_lowest_number_is_least_significant(names, lowest):
    number = re.search(r"\d+", lowest)[0]
    specification = parse_formula(f"y = a == 1; z = a[{number}]", pins(names, "y z"))
    assert run(specification, [{name: int(name == lowest) for name in names.split()}]) == [{"y": 1, "z": 1}]


def test_a_declared_bus_has_its_own_order_and_its_pins_keep_their_numbers():
    buses = [Bus("x", Function.INPUT, (1, 0)), Bus("M", Function.OUTPUT, (0, 1))]
    layout = pins("p q", "M1 M2", buses)
    require_function(parse_formula("M = x", layout), lambda p, q: {"M1": q, "M2": p})
    require_function(parse_formula("M[1] = x[0]", layout), lambda p, q: {"M1": p})
    require_function(parse_formula("M[1:2] = 2", layout), lambda p, q: {"M1": 1, "M2": 0})


def test_a_pin_hides_a_bus_and_an_exact_name_wins():
    layout = pins("a a0 a1 A", "y z", [Bus("a", Function.INPUT, (1, 2))])
    require_function(parse_formula("y = a; z = A", layout), lambda a, a0, a1, big: {"y": a, "z": big})
    specification = parse_formula("y = a > A", pins("a0 a1 A0 A1", "y"))
    require_function(specification, lambda a0, a1, b0, b1: {"y": int((a1, a0) > (b1, b0))})


def test_pins_may_be_called_like_operators():
    specification = parse_formula("XOR = and xor not; MAJ = maj(and, not, 1)", pins("and not", "XOR MAJ"))
    require_function(specification, lambda a, b: {"XOR": a ^ b, "MAJ": a | b})


def test_a_pin_with_a_prime_in_its_name_is_told_from_a_next_state():
    layout = pins("D", "Q Q'")
    assert run(parse_formula("""Q' = D; "Q'" = ~Q""", layout), [{"D": 1}]) == [{"Q": 1, "Q'": 0}]
    assert run(parse_formula(""""Q"' = D""", layout), [{"D": 1}]) == [{"Q": 1}]
    with pytest.raises(QcacmmError, match="a pin is called Q'"):
        parse_formula("Q' = ~D", layout)


LABELS = st.text("aA01_ '\"#;[]-\\é中", min_size=1, max_size=4) | st.sampled_from(["not", "OR", "maj", "0", "a[0]"])


@given(st.lists(LABELS, min_size=3, max_size=3, unique=True))
def test_any_name_can_be_spelt(names):
    a, b, y = map(spell_name, names)
    specification = parse_formula(f"{y} = {a} & ~{b}", pins(names[:2], names[2:]))
    require_function(specification, lambda a, b: {names[2]: int(a > b)})


def test_a_plain_name_needs_no_quotes():
    assert [spell_name(name) for name in ("c_in", "Größe", "O/P", 'a"')] == ["c_in", "Größe", '"O/P"', '"a"""']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = a + b", r"column 7: \+ is a sum, and its carry would be dropped; write \| for OR, or \^"),
        ("y = a*b + c", "carry would be dropped"),
        ("y = (a + b) * c", "carry would be dropped"),
        ("y = (a + b) & c", "carry would be dropped"),
        ("y = ~(a + b) & c", "carry would be dropped"),
        ("y = ~(a + b)", "carry would be dropped"),
        ("y = (a + b) | c", "carry would be dropped"),
        ("y = c ? a + b : 0", "carry would be dropped"),
        ("y = maj(a + b, c, 0)", "carry would be dropped"),
        ("t = a + b; y = t", "column 7: . is a sum"),
        ("y' = y + a", "carry would be dropped"),
        ("y = a & ~b + ~a & b", r"add parentheses.*write \| for OR"),
        ("y = a & b == c", "column 11: add parentheses to show whether '&' or '==' comes first"),
        ("y = a < b < c", "add parentheses"),
        ("y = not a > b", "add parentheses"),
        ("y = a | b and c", "add parentheses"),
        ("y = a | b xor c", "add parentheses"),
        ("y = a << b + c", "add parentheses"),
        ("y = ab", "column 5: 'ab' is no pin.*write a & b"),
        ("y = a.b", "column 6: '.' has no meaning in a formula; write & for AND"),
        ("y = a b", "AND is written &"),
        ("y = a(b | c)", "'a' is no function"),
        ("y = a' & b", "write ~a for NOT"),
        ("y = (a & b)'", r"write ~\(...\) for NOT"),
        ("y = 1'b0", "no width or prime"),
        ("y = a / b", "to divide"),
        ("y = 010", "could be binary or decimal"),
        ("y = 0b12", "is no number"),
        ('y = "a', "never closed"),
        ("y = (a & b", r"column 11: expected '\)', but found the end"),
        ("y = a &", "column 8: expected a name"),
        ("y = a = b", "a comparison is written =="),
        ("y = a, b", "separate equations with ;"),
        ("y = a\n\nsum = cni", "line 3, column 7: 'cni' is no pin.*did you mean 'cin'.*inputs are a, b, c, cin"),
        ("y = a; sun = b", "column 8: 'sun' is no output, and no output depends on it; did you mean 'sum'"),
        ("sun, y = a + b", "'sun' is no output"),
        ("y = a; t' = t ^ b", "'t' is no output"),
        ("a = b", "names an input"),
        ("y = a; Y = b", "'y' is defined twice"),
        ("y = ~sum", "'sum' is an output that no equation defines"),
        ("y = a | y", "the definition of y is circular; state takes a prime, as in y' ="),
        ("y = t; t = u; u = ~t", "column 8: the definition of t, u is circular"),
        ("y = t; t = ~t[-1]", "circular"),
        ("y', sum = a + b", "a prime on every target"),
        ("y[-1] = a", "cannot have a delay"),
        ("y = a[-1][-1]", "one delay"),
        ("n' = n + 1; y = n", r"one bit of state.*n\[3:0\]'"),
        ("a & b", "say which output"),
        (" # nothing", "it is empty"),
        ("y = maj(a, b)", "odd count"),
        ("y = maj(a, b, -1)", "maj takes single bits"),
        ("y = w[3]", "its bits go from 0 to 2"),
        ("y = a[1]", "no such bit"),
        ("y = w[0:2] > 1", r"write w\[2:0\]"),
        ("y = w & a", "between one bit and a bus"),
        ("y = (a ^ w) > 1", "between one bit and a bus"),
        ("y = w and a", "'and' takes single bits"),
        ("y = {a, w - 1} > 2", "arithmetic has no width"),
        ("y = a << (b - c)", "can be negative"),
        ("t0 = a; t1 = w; y = t > 1", "holds more than a bit"),
        ("__import__('os').system('true')", "has no meaning"),
    ],
)
def test_a_mistake_gets_its_column_and_its_cause(text, message):
    with pytest.raises(QcacmmError, match=message):
        parse_formula(text, pins("a b c cin w:3", "y sum"))


@pytest.mark.parametrize(
    ("layout", "text", "message"),
    [
        (pins("a0 a1 a3", "y"), "a > 1", "gap between 'a1' and 'a3'"),
        (pins("a0 a_0 a1", "y"), "a > 1", "'a0' and 'a_0' have the same number"),
        (pins("a0", "a1 y"), "y = a > 1", "only one of 'a0' and 'a1' is an input"),
        (pins("Cin cIn", "y"), "cin", "could be 'Cin' or 'cIn'"),
        (pins("p q", "y", [Bus("a", Function.INPUT, (0,)), Bus("a", Function.INPUT, (1,))]), "a", "several buses"),
        (pins("3 6", "y"), "3 & 6", 'write "3" for the pin, or 0x3 for the number'),
        (GATE, "a; b", "say which output"),
    ],
)
def test_a_name_that_could_be_misread_is_refused(layout, text, message):
    with pytest.raises(QcacmmError, match=message):
        parse_formula(text, layout)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s << 99999999", "bits in a number"),
        ("1 << a", "bits in a number"),
        ("9" * 4000, "bits in a number"),
        ("9" * 5000, "digits in a number"),
        ("t[99999999:0] = s; y = t[0]", "bits in a number"),
        ("a * a > 1", "column 3: .* gates"),
        ("s[-99999999]", "cycles of delay"),
        ("(" * 5000 + "s" + ")" * 5000, "nesting"),
        ("~" * 5000 + "s", "nesting"),
        ("maj(" * 5000, "nesting"),
        ("s ? s : " * 5000 + "s", "nesting"),
        ("s" + " " * limits.FORMULA_LETTERS, "letters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_past_a_limit_is_refused(text, message):
    with pytest.raises(QcacmmError, match=f"{message}.*the limit is"):
        parse_formula(text, pins("a:1000 s", "y"))


@pytest.mark.parametrize("text", ["(a ^ b) == 0", "s[-500]"])
def test_gates_and_registers_count_towards_the_limit(text, monkeypatch):
    monkeypatch.setattr(limits, "SPECIFICATION_GATES", 200)
    with pytest.raises(QcacmmError, match="gates: the limit is 200"):
        parse_formula(text, pins("a:50 b:50 s", "y"))


def test_long_chains_do_not_count_as_nesting():
    wires = "; ".join(f"t{step} = ~t{step + 1}" for step in range(2000))
    specification = parse_formula(f"y = t0{' ^ b' * 2001}; {wires}; t2000 = a", GATE)
    require_function(specification, lambda a, b, c: {"y": a ^ b})


PIECES = [*"ytq()[]{},;:?'\"=+-*&|~012\n", "ab", "==", "<<", "maj", "not", "and", "[-1]", "[1:0]"]


@settings(max_examples=500)
@given(st.sampled_from(["", "y =", "q' = t; t ="]), st.lists(st.sampled_from(PIECES), max_size=7))
def test_any_text_gives_a_specification_or_a_message(start, pieces):
    try:
        specification = parse_formula(" ".join([start, *pieces]), pins("ab", "y q:2"))
    except QcacmmError as error:
        assert re.match(r"formula, (line \d+, )?column \d+: ", str(error))
    else:
        assert run(specification, [{"ab": 1}])[0]
