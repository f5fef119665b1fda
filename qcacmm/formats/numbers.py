"""Numbers and truth values as people and their programs write them."""

import math

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parse_number(text: str) -> float:
    """Return the number in `text`, which may have a decimal comma; NaN if there is none."""
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def parse_truth(text: str) -> bool | None:
    """Return the truth value of `TRUE`, `no`, `1`, `0.0` and the like; None for anything else."""
    if text.lower() in _TRUTH:
        return _TRUTH[text.lower()]
    number = parse_number(text)
    return number == 1 if number in (0, 1) else None
