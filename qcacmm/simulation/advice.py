"""Tells whether a circuit's settings suit its cells."""

from qcacmm import limits
from qcacmm.model.layout import STANDARD_PITCH_NM
from qcacmm.model.options import CosineOptions, describe_pitch, suits_pitch
from qcacmm.simulation.circuit import Circuit


def pitch_advice(circuit: Circuit) -> list[str]:
    """Return a remark if the settings are for cells of another size."""
    # Kink energies fall in proportion to the pitch, so the clock's energy tells which pitch the settings suit.
    suited_nm = STANDARD_PITCH_NM * CosineOptions.clock_high_j / circuit.options.clock_high_j
    pitch_nm = circuit.zones.pitch_nm
    is_scalable = limits.LEAST_PITCH_NM <= pitch_nm <= limits.MOST_PITCH_NM
    if not is_scalable or suits_pitch(suited_nm, pitch_nm):
        return []
    return [
        f"its cells are {pitch_nm:g} nm apart, but the settings suit a pitch of {suited_nm:.3g} nm; "
        f"use --pitch {pitch_nm:g}, which stands for {describe_pitch(pitch_nm, type(circuit.options))}"
    ]
