"""An explanation as a table, and as JSON."""

from typing import Any

from qcacmm.errors import counted, listing
from qcacmm.model.checks import Finding
from qcacmm.netlist.equations import Equation
from qcacmm.netlist.explanation import Explanation
from qcacmm.reports.json_values import describe_finding, describe_options
from qcacmm.reports.tables import Listing

_MOST_ROWS = 40
_MOST_LETTERS = 160
_MOST_NAMES = 8
_MOST_DOUBTS = 10
_ABSENT = "-"

_KEYS = {
    "[-": "a[-1] is a as it was one cycle earlier.",
    "[+": "a[+1] is the next vector's a: a pin on zone 2 or 3 acts a cycle early.",
    "' = ": "Q' is what a loop holds once it has taken in a vector, and Q on its right what it held before.",
}


def list_equations(explanation: Explanation) -> Listing:
    """Return a row for each equation, with the doubts and a key below."""
    equations = list(explanation.equations.values())
    hidden = len(equations) - _MOST_ROWS
    if hidden > 0:
        # An array's memory cells are all alike, so what is not a state has first call on the rows.
        chosen = {each.name for each in sorted(equations, key=lambda each: each.is_state)[:_MOST_ROWS]}
        equations = [each for each in equations if each.name in chosen]
    rows = [_row(equation, equation.name in explanation.doubts) for equation in equations]

    notes = [f"{' and '.join(outputs)} form a {part}." for part, outputs in explanation.parts]
    notes += [key for mark, key in _KEYS.items() if any(mark in row[0] for row in rows)]
    if explanation.hold > 1:
        notes.append(f"Its paths are unequal, so vectors mix unless each stays for {explanation.hold} cycles.")
    if explanation.input_delays:
        late = [f"{pin} by {cycles}" for pin, cycles in explanation.input_delays.items()]
        notes.append(f"It takes a vector every cycle if these pins are delayed: {listing(late, _MOST_NAMES)}.")
    if hidden > 0 or any(_is_long(each) and each.name not in explanation.doubts for each in equations):
        notes.append("Not all is shown: --json has longer formulas and every output, and -o NAME.v the whole netlist.")
    notes += [f"Note: {remark}." for remark in explanation.remarks]
    notes += _spell_doubts(explanation.doubts)
    return Listing(["function", "latency", "hold", "known as"], rows, notes)


def _is_long(equation: Equation) -> bool:
    return equation.formula is None or len(equation.formula) > _MOST_LETTERS


def _row(equation: Equation, is_doubtful: bool) -> list[str]:
    text = str(equation)
    if is_doubtful:
        text = f"{equation.target} = ?"
    elif _is_long(equation):
        text = f"{equation.target} = a long formula of {counted(len(equation.delays), 'input')}"
    timing = [_ABSENT if cycles is None else str(cycles) for cycles in (equation.latency, equation.hold)]
    return [text, *timing, equation.familiar]


def _spell_doubts(doubts: dict[str, Finding]) -> list[str]:
    outputs: dict[Finding, list[str]] = {}
    for name, doubt in doubts.items():
        outputs.setdefault(doubt, []).append(name)
    lines = [
        f"No dependable table at {doubt.site}, which decides {listing(names, _MOST_NAMES)}: {doubt.text}."
        for doubt, names in outputs.items()
    ]
    if len(lines) > _MOST_DOUBTS:
        lines[_MOST_DOUBTS:] = [f"... and {len(lines) - _MOST_DOUBTS:,} more places, which --json lists."]
    return lines


def describe_explanation(explanation: Explanation) -> dict[str, Any]:
    """Return an explanation under its JSON keys, which docs/explain.md lists."""
    pins = explanation.layout.pins
    equations = explanation.equations.values()
    return {
        "explained": not explanation.doubts,
        "inputs": explanation.layout.input_names,
        "outputs": [_describe_equation(each) for each in equations if each.name in pins],
        "states": [_describe_equation(each) for each in equations if each.name not in pins],
        "hold": explanation.hold,
        "input_delays": explanation.input_delays,
        "parts": [{"name": name, "outputs": outputs} for name, outputs in explanation.parts],
        "doubts": [{"output": name, **describe_finding(doubt)} for name, doubt in explanation.doubts.items()],
        "remarks": explanation.remarks,
        **describe_options(explanation.recovery.options),
    }


def _describe_equation(equation: Equation) -> dict[str, Any]:
    return {
        "name": equation.name,
        "formula": equation.formula,
        "equation": str(equation) if equation.formula else None,
        "is_state": equation.is_state,
        "latency": equation.latency,
        "hold": equation.hold,
        "delays": equation.delays,
        "familiar": equation.familiar or None,
    }
