"""How many samples a bistable run takes, here and in QCADesigner."""

QCADESIGNER_SAMPLES = 12_800
"""QCADesigner's default number of samples. It is for the whole run, however many cycles that has."""

_USUAL_SAMPLES_A_CYCLE = 400


def exhaustive_pace(inputs: int) -> int:
    """Return the samples a cycle of QCADesigner's default run, which counts up twice, but no fewer than is usual."""
    return max(QCADESIGNER_SAMPLES >> (inputs + 1), _USUAL_SAMPLES_A_CYCLE)


def usual_samples(cycles: int) -> int:
    """Return the samples for a bistable run of `cycles`: QCADesigner's default, or more if the run is long."""
    return max(QCADESIGNER_SAMPLES, _USUAL_SAMPLES_A_CYCLE * cycles)


def crash_warning(samples: int, vectors: int) -> str | None:
    """Return a warning if QCADesigner cannot run this vector table, as it multiplies the two counts in 32 bits."""
    if samples * vectors <= 2**31:
        return None
    return f"QCADesigner crashes on this run: {samples:,} samples times {vectors:,} vectors exceed 2^31."
