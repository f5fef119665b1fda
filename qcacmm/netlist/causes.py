"""Why a table may not be sure."""

from qcacmm.model.signals import THRESHOLD

WEAK = "weak"
UNDRIVEN = "undriven"
TOO_WIDE = "too wide"
RACE = "race"
UNEXPECTED = "unexpected"
MARGINAL = "marginal"

REASONS = {
    WEAK: f"its polarization stays at {THRESHOLD} or less, which is no logic value",
    UNDRIVEN: "nothing drives it from the zone before, so it latches stray fields",
    TOO_WIDE: "its zone has too many cells or inputs for a table",
    RACE: "a slight stray field changes what it latches",
    UNEXPECTED: "in a run of the whole layout it latches other bits than the zone before it calls for",
    MARGINAL: "QCADesigner latches other bits here than the converged model does, even with more samples",
}
