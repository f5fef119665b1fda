"""What a formula or a Verilog module says that a circuit should do."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from qcacmm.model.gates import Gates


class Register(NamedTuple):
    """One bit of state. `now` is a variable, and `next` the literal that it takes on with each vector.

    `start` is its bit at power-up, or None if that is open.
    """

    now: int
    next: int
    start: int | None = None


class Promise(NamedTuple):
    """The literal that an output pin should equal, wherever the literal `cared` is 1."""

    value: int
    cared: int


class Scene(Protocol):
    """A circuit as a proof sees it. A slot is the time of one vector, and the proof is of slot 0.

    What lies `depth` slots before that is not followed any further. If the circuit `has_woken`, that is power-up.
    """

    gates: Gates
    depth: int
    has_woken: bool

    def pin(self, name: str, slot: int) -> int:
        """Return the literal of an input."""

    def shown(self, name: str, slot: int) -> int:
        """Return the literal of the circuit's own answer on an output."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Specification:
    """Logic over a layout's pins. `inputs` has a variable for every input pin, in the layout's order.

    The answer to a vector is what the `outputs` give once the `registers` have taken that vector, with it still on the
    inputs. `source` is the formula, or the path of the file.
    """

    gates: Gates
    inputs: dict[str, int]
    outputs: dict[str, Promise]
    registers: tuple[Register, ...] = ()
    source: str = ""

    def __repr__(self) -> str:
        return f"<Specification {self.source!r}>"
