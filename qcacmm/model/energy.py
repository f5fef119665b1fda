"""The result of an energy run."""

from dataclasses import dataclass

from qcacmm.errors import counted
from qcacmm.model.layout import Array
from qcacmm.model.signals import Traces


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dissipation:
    """Energy lost to the bath in eV: by clock cycle, and by cell as a mean over those cycles.

    `error_ev` is the sum of the exchanges with the bath, the clock and the neighbours, which would be 0 without
    numerical error. `traces` holds the pins at the moments that logic is read.
    """

    per_cycle_ev: Array
    per_cell_ev: Array
    error_ev: float
    traces: Traces

    def __repr__(self) -> str:
        return f"<Dissipation: {self.total_ev:.3e} eV over {counted(len(self.per_cycle_ev), 'cycle')}>"

    @property
    def total_ev(self) -> float:
        return float(self.per_cycle_ev.sum())

    @property
    def average_ev(self) -> float:
        return float(self.per_cycle_ev.mean())
