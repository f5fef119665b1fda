"""How to repeat a bistable run in QCADesigner's window, which cannot load an option file."""

from decimal import Decimal
from pathlib import Path

from qcacmm.cli.sample_advice import default_run_warning
from qcacmm.model.options import BistableOptions, CosineOptions
from qcacmm.model.samples import QCADESIGNER_SAMPLES, crash_warning

_FIELDS = {
    "samples": "number of samples",
    "radius_nm": "radius of effect",
    "clock_high_j": "clock high",
    "clock_low_j": "clock low",
    "layer_separation_nm": "layer separation",
}
"""The settings in which a generated layout can differ from the defaults, as the dialog names and orders them."""


def describe_dialogs(options: CosineOptions, vectors_path: Path, vectors: int, inputs: int) -> str:
    """Return the menus to open and the values to type, to run a vector table with `options`."""
    defaults = BistableOptions(samples=QCADESIGNER_SAMPLES)
    changed = {name: getattr(options, name) for name in _FIELDS if getattr(options, name) != getattr(defaults, name)}
    engine_menu = "  Simulation Engine Setup > Bistable Approximation"
    if changed:
        engine_menu += " > Options:"
    lines = [
        "To run it in QCADesigner, from its Simulation menu:",
        f"  Simulation Type Setup > Vector Table > Open: {vectors_path}",
        engine_menu,
        *(f"    {_FIELDS[name]} {_without_point(value)}" for name, value in changed.items()),
    ]
    if changed.keys() - {"samples"}:
        lines.append("  Type them as they stand: under a decimal comma locale, QCADesigner reads 9.8e-22 as 9.")
    # An exhaustive run counts through all input values twice.
    exhaustive_cycles = 2 * 2**inputs
    warnings = [
        crash_warning(options.samples or QCADESIGNER_SAMPLES, vectors),
        default_run_warning(exhaustive_cycles, f"an exhaustive run of {inputs} inputs"),
    ]
    lines += [f"Warning: {warning}" for warning in warnings if warning]
    return "\n".join(lines)


def _without_point(value: float) -> str:
    """Return a positive number with no decimal separator, so that it reads the same in any locale: 3.25 as 325e-2."""
    if value == int(value):
        return str(int(value))
    _, digits, exponent = Decimal(repr(value)).as_tuple()
    return f"{''.join(map(str, digits))}e{exponent}"
