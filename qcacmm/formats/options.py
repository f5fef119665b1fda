"""QCADesigner's option files. Keys that it lacks are written only when they are in use; it skips them."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from qcacmm.errors import QcacmmError, quote, require_type
from qcacmm.formats.files import PathLike, read_text, write_text
from qcacmm.formats.numbers import parse_number, parse_truth
from qcacmm.formats.option_keys import KINDS, check_key
from qcacmm.formats.sections import Document
from qcacmm.model.options import (
    ENGINES,
    AnyOptions,
    Options,
    Setting,
    settings_of,
)

SETTINGS_SUFFIX = ".settings"
"""An option file with this extension beside a layout applies to it without being asked for."""

_KEYS = ["engine", *dict.fromkeys(setting.key for kind in KINDS for setting in settings_of(kind).values())]
_SECTIONS = {kind.section for kind in KINDS}
_OPTIONAL_KEYS = ("clock_lag_", "qcadesigner_thermal")
_COMMENT_MARKS = ("#", ";", "//", "%")
_THOUSANDS = re.compile(r"[.,]\d{3}$")
_DEFAULT_SAMPLES = -1
"""How a file leaves the number of samples open."""


def read_engine(path: PathLike) -> str:
    """Return the name of the engine that an option file is for."""
    document = Document(path, _KEYS, _SECTIONS, [read_text(path)])
    for name, kind in ENGINES.items():
        sections = document.find(kind.section)
        if len(sections):
            line = document.column(sections, "engine").lines[0]
            stated = _value_at(document, line).lower() if line >= 0 else name
            if stated not in ENGINES:
                document.fail(line, f"engine is {quote(stated)}; use one of {', '.join(ENGINES)}")
            return stated
    document.fail(0, "this is not an option file: it has no [BISTABLE_OPTIONS] or [COHERENCE_OPTIONS] section")


def read_options(path: PathLike, defaults: AnyOptions) -> AnyOptions:
    """Return `defaults` with the values that the file gives for their engine."""
    content = read_text(path)
    require_type("defaults", defaults, Options, "options, such as BistableOptions()")
    document = Document(path, _KEYS, _SECTIONS, [content])
    sections = document.find(defaults.section)[:1]
    if not len(sections):
        document.fail(0, f"it has no [{defaults.section}] section, which the {defaults.engine} engine reads")
    _refuse_unread_lines(document, content.split("\n"), sections[0], defaults.section)
    values: dict[str, Any] = {}
    for name, setting in settings_of(defaults).items():
        (line,) = document.column(sections, setting.key).lines
        if line < 0:
            continue
        value = _parse_value(document, line, setting)
        if name == "samples" and value == _DEFAULT_SAMPLES:
            continue
        try:
            values[name] = setting.check(value)
        except QcacmmError as error:
            document.fail(line, str(error))
    # Our files give both: the whole run for QCADesigner, and one cycle so that they suit any stimulus here.
    values |= {whole: None for whole, each in defaults.rivals.items() if each in values}
    try:
        return replace(defaults, **values)
    except QcacmmError as error:
        document.fail(document.lines[sections[0]], str(error))


def _parse_value(document: Document, line: int, setting: Setting) -> float | bool:
    text = _value_at(document, line)
    if setting.kind is bool:
        truth = parse_truth(text)
        if truth is None:
            document.fail(line, f"{setting.key} is {quote(text)}; use TRUE or FALSE")
        return truth
    number = parse_number(text)
    if math.isnan(number):
        document.fail(line, f"{setting.key} is {quote(text)}; use a number")
    if setting.kind is int and _THOUSANDS.search(text):
        document.fail(line, f"{setting.key} is {quote(text)}; write a whole number with no separator")
    return number


def _value_at(document: Document, line: int) -> str:
    value, _, _ = document.text_at(line).partition("#")
    return value.strip(" \t\"'")


def _refuse_unread_lines(document: Document, lines: list[str], section: int, name: str) -> None:
    """Refuse a line that looks like a setting but would have no effect."""
    for key in _KEYS:
        sections, places = document.owners(key)
        for line in places[sections < 0]:
            document.fail(line, f"{key} is outside every section; move it between [{name}] and [#{name}]")
    for line in np.flatnonzero(document.sections_at(np.arange(len(lines))) == section).tolist():
        text = lines[line].strip()
        if text and not text.startswith(("[", *_COMMENT_MARKS)):
            check_key(text, name, document.path, line + 1)


def write_options(options: Options, path: PathLike, *, stamp: bool = False) -> None:
    """Write every key that QCADesigner reads, since it takes a missing one for 0."""
    require_type("options", options, Options, "options, such as BistableOptions()")
    values: dict[str, Any] = {"engine": options.engine, "animate_simulation": False, "randomize_cells": True}
    values |= options.required_keys
    for name, setting in settings_of(options).items():
        value = getattr(options, name)
        is_idle = not value and setting.key.startswith(_OPTIONAL_KEYS)
        if value is not None and not is_idle:
            values[setting.key] = value
    lines = []
    for key, value in values.items():
        text = str(value).upper() if isinstance(value, bool) else value
        lines.append(f"{key}={text}\n")
    write_text(path, [f"[{options.section}]\n", *lines, f"[#{options.section}]\n"], stamp=stamp)
