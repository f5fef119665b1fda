"""The levels at which something is measured, as a user of the API gives them."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

from qcacmm.errors import require_type


def as_levels(name: str, levels: Any) -> list[float]:
    """Return one number, or each of several, as a list of floats."""
    several = isinstance(levels, Iterable) and not isinstance(levels, str | bytes)
    numbers = list(levels) if several else [levels]
    for number in numbers:
        require_type(f"a level of {name}", number, Real, "a number or a list of numbers")
    return [float(number) for number in numbers]
