"""Which keys an option file may hold. QCADesigner skips a misspelt one, and so runs with a setting nobody meant."""

import logging
import re
from difflib import get_close_matches

from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike
from qcacmm.formats.numbers import parse_number
from qcacmm.model.options import ENGINES, EnergyOptions, Options, settings_of

KINDS: tuple[type[Options], ...] = (*ENGINES.values(), EnergyOptions)

_UNMODELLED = {"wave_number_kx", "wave_number_ky", *(f"jitter_phase_{zone}" for zone in range(4))}
"""Keys of QCADesigner's development version that change its clock unless they are 0."""

_SKIPPED = {
    # QCADesigner 2.0.3, for engines of ours that have no such setting.
    "algorithm",
    "animate_simulation",
    "clock_amplitude_factor",
    "randomize_cells",
    # Its development version.
    *_UNMODELLED,
    "adaptive_step",
    "clocking",
    "error_thresh",
    "include_correlations",
    "num_iterations",
    # QCADesigner-E.
    "clock_type",
    "display_cell_diss",
    "diss_trace_cood_x",
    "diss_trace_cood_y",
    "zero_mode_act",
    # QCADesigner-FS, and the port to CUDA.
    "clock_zone",
    "delay",
}


def check_key(line: str, section: str, path: PathLike, number: int) -> None:
    """Refuse a line of `section` that neither we nor any known version of QCADesigner would read."""
    key, equals, value = (part.strip() for part in line.partition("="))
    if not equals:
        raise QcacmmError(f"{quote(line)} is no setting; write KEY=VALUE, or start a comment with #", path, number)
    folded = key.lower()
    if folded in _UNMODELLED and parse_number(value) != 0:
        logging.getLogger(__name__).warning(f"{path}:{number}: {key} is skipped, as it is by QCADesigner 2.0.3.")
    if folded in _SKIPPED or folded in _keys_of(section):
        return
    for kind in KINDS:
        if folded in _keys_of(kind.section):
            raise QcacmmError(f"{key} has no effect in [{section}]; it is a key of [{kind.section}]", path, number)
    spellings = _spellings(section)
    near = get_close_matches(_letters(key), spellings, n=1)
    remedy = f"did you mean {spellings[near[0]]}?" if near else "remove the line, or start it with #"
    raise QcacmmError(f"{quote(key)} is not a key of [{section}]; {remedy}", path, number)


def _keys_of(section: str) -> set[str]:
    return {key.lower() for key in _spellings(section).values()}


def _spellings(section: str) -> dict[str, str]:
    """Return the key for each name under which a user may know a setting: key, flag, field and description."""
    spellings = {"engine": "engine"}
    for kind in KINDS:
        if kind.section == section:
            for name, setting in settings_of(kind).items():
                for spelling in setting.key, setting.flag, name, setting.text:
                    spellings[_letters(spelling)] = setting.key
    return spellings


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
