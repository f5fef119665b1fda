"""How a layout's defaults, an option file and settings by keyword combine into an engine's options."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any

from qcacmm.cmm.spec import Design
from qcacmm.errors import QcacmmError, WrongTypeError, require_type
from qcacmm.formats.options import read_engine, read_options
from qcacmm.model.layout import STANDARD_PITCH_NM
from qcacmm.model.options import (
    ENGINES,
    AnyOptions,
    BistableOptions,
    CosineOptions,
    EnergyOptions,
    Options,
    settings_at_pitch,
    settings_of,
)

SETTINGS = {name: setting for kind in (*ENGINES.values(), EnergyOptions) for name, setting in settings_of(kind).items()}
"""Every engine's settings, by field name."""

_FIELDS = {
    **{setting.flag.replace("-", "_"): name for name, setting in SETTINGS.items()},
    **{name: name for name in SETTINGS},
    "pitch": "pitch_nm",
    "pitch_nm": "pitch_nm",
}
"""A setting goes by its flag or by its field."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a user has asked for. `base` is an option file, or options that are taken literally."""

    base: Options | Path | None = None
    engine: str | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)

    def updated(self, options: Any, engine: Any, keywords: Mapping[str, Any]) -> "Settings":
        """Return these settings with more on top. None leaves a setting as it is."""
        require_type("options", options, (Options, str, PathLike, NoneType), "options, or the path of an option file")
        require_type("engine", engine, (str, NoneType), f"one of {', '.join(ENGINES)}")
        if engine and engine.lower() not in ENGINES:
            raise QcacmmError(f"the engine is {engine!r}; use one of {', '.join(ENGINES)}")
        below = self
        if isinstance(options, Options):
            below = Settings(base=options)
        elif options:
            below = replace(self, base=Path(options))
        changes = name_settings(keywords)
        # A new length of the run, or of one cycle, replaces an earlier one of either kind.
        outdated = ENGINES["coherence"].outdated_by(changes)
        kept = {name: value for name, value in below.changes.items() if name not in outdated}
        return replace(below, engine=engine.lower() if engine else below.engine, changes=kept | changes)

    def choose_engine(self, beside: Path | None) -> type[CosineOptions]:
        base = self.base or beside
        if self.engine:
            return ENGINES[self.engine]
        if isinstance(base, Path):
            return ENGINES[read_engine(base)]
        if base is None:
            return BistableOptions
        if not isinstance(base, CosineOptions):
            raise WrongTypeError(f"{type(base).__name__} are for `energy`; use the options of {', '.join(ENGINES)}")
        return type(base)

    def resolve(self, kind: type[AnyOptions], design: Design | None, beside: Path | None) -> AnyOptions:
        """Return the layout's defaults, overridden by an option file, then by a pitch, then by the other settings."""
        base = self.base or beside
        options = defaults_for(design, kind)
        if isinstance(base, Path):
            options = read_options(base, options)
        elif base:
            if type(base) is not kind:
                raise WrongTypeError(f"the options are {type(base).__name__}, but the {kind.engine} engine is wanted")
            options = base
        return apply_changes(options, self.changes)


def name_settings(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that have a value, by field name."""
    named = {}
    for word, value in keywords.items():
        if word not in _FIELDS:
            near = difflib.get_close_matches(word, [*_FIELDS, "engine", "options"], n=1)
            raise WrongTypeError(f"there is no argument or setting {word!r}" + (f"; try {near[0]}" if near else ""))
        if value is None:
            continue
        if _FIELDS[word] in named:
            raise QcacmmError(f"{word} is given twice, under two names")
        named[_FIELDS[word]] = value
    return named


def defaults_for(design: Design | None, kind: type[AnyOptions]) -> AnyOptions:
    """Return QCADesigner's defaults. A generated memory's are scaled to its pitch, and have its pace."""
    pitch_nm = design.spec.pitch_nm if design else STANDARD_PITCH_NM
    options = replace(kind(), **settings_at_pitch(pitch_nm, kind))
    return options.for_memory() if design else options


def apply_changes(options: AnyOptions, changes: Mapping[str, Any]) -> AnyOptions:
    given = dict(changes)
    pitch_nm = given.pop("pitch_nm", None)
    for name in given.keys() - settings_of(options).keys():
        owners = [f"add --engine {engine}" for engine, kind in ENGINES.items() if name in settings_of(kind)]
        remedy = owners[0] if owners and options.engine in ENGINES else "leave it out"
        raise QcacmmError(f"--{SETTINGS[name].flag} is not a setting of the {options.engine} engine; {remedy}")
    for whole, each in options.rivals.items():
        if whole in given and each in given:
            raise QcacmmError(f"give --{SETTINGS[whole].flag} or --{SETTINGS[each].flag}, not both")
    if pitch_nm is not None:
        given = settings_at_pitch(pitch_nm, type(options)) | given
    return options.changed(given)


def refuse_checks(keywords: Mapping[str, Any]) -> None:
    """For a verb that judges nothing by a table: refuse every keyword that is no engine setting."""
    name_settings({word: value for word, value in keywords.items() if word not in ("engine", "options")})
