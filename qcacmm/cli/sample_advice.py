"""What to tell a user about the number of samples, here and in QCADesigner."""

from qcacmm.model.samples import QCADESIGNER_SAMPLES, crash_warning
from qcacmm.model.signals import Traces

_FEW_SAMPLES_A_CYCLE = 64
"""Below this, the tiles fail even their basic stimulus in QCADesigner."""


def default_run_warning(cycles: int, run: str) -> str | None:
    """Return a warning if QCADesigner's default samples are too few for a `run` of `cycles`."""
    if cycles * _FEW_SAMPLES_A_CYCLE <= QCADESIGNER_SAMPLES:
        return None
    pace = f"only {QCADESIGNER_SAMPLES // cycles}" if cycles <= QCADESIGNER_SAMPLES else "less than one"
    default = f"QCADesigner's default of {QCADESIGNER_SAMPLES:,} samples"
    return f"{default} gives {run} {pace} a cycle, on which a sound circuit can fail."


def sample_warnings(traces: Traces, exhaustive: bool) -> list[str]:
    """Return what is wrong with the samples of a finished run, or would be if it were repeated in QCADesigner."""
    if not traces.options or not traces.options.solves_samples:
        return []
    warnings = []
    crash = None if exhaustive else crash_warning(traces.samples, traces.cycles)
    if traces.samples < _FEW_SAMPLES_A_CYCLE * traces.cycles:
        warnings.append(f"{traces.samples // traces.cycles} samples a cycle are few; results may change with more.")
    elif not crash:
        warning = default_run_warning(traces.cycles, "this run")
        if warning:
            warnings.append(f"{warning} Set its Number Of Samples to {traces.samples}.")
    if crash:
        warnings.append(crash)
    return warnings
