"""What a sweep covers: the levels of each defect and the values of each setting, and the trials that they call for."""

from collections.abc import Iterable, Mapping
from types import NoneType
from typing import Any

from qcacmm import limits
from qcacmm.errors import QcacmmError, require_type
from qcacmm.model.levels import as_levels
from qcacmm.model.options import ENGINES, CosineOptions, Setting, settings_of
from qcacmm.simulation.settings import SETTINGS
from qcacmm.sweeps.defects import DEFECTS
from qcacmm.sweeps.trials import Study, Trial

Levels = Mapping[str, Iterable[float] | float]
"""One number or several, for each defect or setting by name."""

DEFECT_KEYWORDS = {kind.replace("-", "_"): kind for kind in DEFECTS}


def defect_levels(defects: Levels | None, keywords: Mapping[str, Any]) -> dict[str, list[float]]:
    """Return the levels of each defect by its flag: those in `defects`, then those among `keywords`."""
    require_type("defects", defects, (Mapping, NoneType), "levels by name, such as {'displace': [0, 1]}")
    given = list((defects or {}).items())
    given += [(word, keywords[word]) for word in DEFECT_KEYWORDS if keywords.get(word) is not None]
    found = _by_flag(given)
    for kind, levels in found.items():
        if kind not in DEFECTS:
            raise QcacmmError(f"there is no defect {kind!r}; use one of {', '.join(DEFECTS)}")
        defect = DEFECTS[kind]
        for level in levels:
            if not 0 <= level <= defect.most:
                raise QcacmmError(f"a level of {kind} is {level:g} ({defect.unit}); use 0 to {defect.most:g}")
    return found


def setting_levels(vary: Levels | None) -> dict[str, list[float]]:
    """Return the values of each setting by its flag."""
    require_type("vary", vary, (Mapping, NoneType), "values by setting, such as {'permittivity': [8, 12]}")
    return _by_flag((vary or {}).items())


def _by_flag(given: Iterable[tuple[str, Any]]) -> dict[str, list[float]]:
    found = {}
    for name, levels in given:
        require_type("the name of a defect or setting", name, str, "a string")
        flag = SETTINGS[name].flag if name in SETTINGS else name.strip("- ").lower().replace("_", "-")
        if flag in found:
            raise QcacmmError(f"{flag} is given twice; give all its levels in one list")
        found[flag] = as_levels(name, levels)
    return found


def find_setting(options: CosineOptions, flag: str) -> Setting:
    """Return the numeric setting of an engine that has `flag`."""
    numeric = {setting.flag: setting for setting in settings_of(options).values() if setting.kind is not bool}
    if flag in numeric:
        return numeric[flag]
    problem = f"the {options.engine} engine has no setting {flag!r} to vary"
    for engine, kind in ENGINES.items():
        if any(setting.flag == flag and setting.kind is not bool for setting in settings_of(kind).values()):
            raise QcacmmError(f"{problem}; add --engine {engine}")
    raise QcacmmError(f"{problem}; use one of {', '.join(numeric)}")


def list_trials(
    study: Study, defects: Mapping[str, list[float]], settings: Mapping[str, list[float]], count: int
) -> list[list[Trial]]:
    """Return the trials of each point: `count` at each level of a defect, and one at each value of a setting."""
    if count < 1:
        raise QcacmmError(f"{count} trials: use 1 or more")
    limits.check("trials", count * sum(len(levels) for levels in defects.values()), limits.TRIALS)
    points = []
    for kind, levels in defects.items():
        for level in levels:
            points.append([Trial(kind, level, number) for number in range(count)])
    for flag, values in settings.items():
        find_setting(study.options, flag)
        for value in values:
            trial = Trial(flag, value, 0)
            study.prepare(trial)  # To refuse a value that is out of range before any trial runs.
            points.append([trial])
    return points
