"""QCADesigner's option files. Keys that it lacks are written only when they are in use; it skips them."""

import math
from dataclasses import replace
from typing import Any

from qcacmm import limits
from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike, read_chunks, write_text
from qcacmm.formats.numbers import parse_number, parse_truth
from qcacmm.formats.sections import Document
from qcacmm.model.options import (
    ENGINES,
    PER_CYCLE,
    QCADESIGNER_SAMPLES,
    AnyOptions,
    BathOptions,
    EnergyOptions,
    Options,
    settings_of,
)

SETTINGS_SUFFIX = ".settings"
"""An option file with this extension beside a layout applies to it without being asked for."""

_KINDS: tuple[type[Options], ...] = (*ENGINES.values(), EnergyOptions)
_KEYS = ["engine", *dict.fromkeys(setting.key for kind in _KINDS for setting in settings_of(kind).values())]
_SECTIONS = {kind.section for kind in _KINDS}
_OPTIONAL_KEYS = ("clock_lag_", "qcadesigner_thermal")


def _open(path: PathLike) -> Document:
    return Document(path, _KEYS, _SECTIONS, read_chunks(path, limits.TABLE_BYTES))


def read_engine(path: PathLike) -> str:
    """Return the name of the engine that an option file is for."""
    document = _open(path)
    for name, kind in ENGINES.items():
        if len(sections := document.find(kind.section)):
            stated = document.texts(document.column(sections, "engine"))[0].lower()
            return stated if stated in ENGINES else name
    document.fail(0, "this is not an option file: it has no [BISTABLE_OPTIONS] or [COHERENCE_OPTIONS] section")


def read_options(path: PathLike, defaults: AnyOptions) -> AnyOptions:
    """Return `defaults` with the values that the file gives for their engine."""
    document = _open(path)
    sections = document.find(defaults.section)[:1]
    if not len(sections):
        document.fail(0, f"it has no [{defaults.section}] section, which the {defaults.engine} engine reads")
    values: dict[str, Any] = {}
    for name, setting in settings_of(defaults).items():
        if (line := document.column(sections, setting.key).lines[0]) < 0:
            continue
        text = document.text_at(line).partition("#")[0].strip(" \t\"'")
        value = parse_truth(text) if setting.kind is bool else parse_number(text)
        if value is None or math.isnan(value):
            document.fail(
                line, f"{setting.key} is {quote(text)}; use {'TRUE or FALSE' if value is None else 'a number'}"
            )
        if setting.kind is int and text[-4:-3] in (",", ".") and text[-3:].isdecimal():
            document.fail(line, f"{setting.key} is {quote(text)}; write a whole number with no separator")
        if (name, value) != ("samples", -1):
            try:
                values[name] = setting.check(value)
            except QcacmmError as error:
                document.fail(line, str(error))
    # Our files give both: the whole run for QCADesigner, and one cycle so that they suit any stimulus here.
    if not isinstance(defaults, EnergyOptions):
        values |= {whole: None for whole, each in PER_CYCLE.items() if each in values}
    try:
        return replace(defaults, **values)
    except QcacmmError as error:
        document.fail(document.lines[sections[0]], str(error))


def write_options(options: Options, path: PathLike, *, stamp: bool = False) -> None:
    """Write every key that QCADesigner reads, since it takes a missing one for 0."""
    values: dict[str, Any] = {"engine": options.engine, "animate_simulation": False, "randomize_cells": True}
    if isinstance(options, BathOptions):
        values |= {"algorithm": 2, "duration": options.usual_duration_s}
    else:
        values["number_of_samples"] = QCADESIGNER_SAMPLES
    for name, setting in settings_of(options).items():
        value = getattr(options, name)
        if value is not None and (value or not setting.key.startswith(_OPTIONAL_KEYS)):
            values[setting.key] = value
    lines = [f"{key}={str(value).upper() if isinstance(value, bool) else value}\n" for key, value in values.items()]
    write_text(path, [f"[{options.section}]\n", *lines, f"[#{options.section}]\n"], stamp=stamp)
