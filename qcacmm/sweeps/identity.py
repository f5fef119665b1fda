"""A study's id: the word in each row of a journal that keeps trials of different studies from being mixed."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from qcacmm.model.checks import Testbench
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import UNKNOWN
from qcacmm.sweeps.trials import Study

_ID_DIGITS = 15

# The lists below are part of the journal's format. To change or reorder one would orphan users' saved trials.
CELL_FIELDS = (
    "x_nm", "y_nm", "width_nm", "height_nm", "dot_diameter_nm", "dots_nm", "charges_c",
    "layer", "zone", "function", "mode", "dot_count", "ignore_energy",
)  # fmt: skip
_COMMON = (
    "radius_nm", "layer_separation_nm", "permittivity", "clock_high_j", "clock_low_j", "clock_shift_j",
    "samples", "samples_per_cycle", "clock_amplitude", "lag0_deg", "lag1_deg", "lag2_deg", "lag3_deg",
)  # fmt: skip
_BISTABLE = (*_COMMON, "tolerance", "max_iterations")
_COHERENCE = (*_COMMON, "temperature_k", "relaxation_s", "time_step_s", "duration_s", "period_s", "qcadesigner_thermal")
_RELEASED_ENGINES = {
    "bistable": ("BistableOptions", _BISTABLE),
    "qcadesigner": ("ReplayOptions", (*_BISTABLE, "seed", "randomize")),
    "coherence": ("CoherenceOptions", _COHERENCE),
}
"""The engines of release 0.1.1, each with the class and the fields of its options there."""

_RELEASED_SETTINGS = {name for _, names in _RELEASED_ENGINES.values() for name in names}

_RELEASED_TRACED_INPUTS = 64
"""With more inputs than this, release 0.1.1 ended a table's stimulus after the quickest input's answer."""


def study_id(study: Study) -> str:
    """Return a hash of all that decides the outcomes of a study's trials."""
    stimuli = [
        {"inputs": testbench.table.names, "signals": testbench.signals, "cycles": len(testbench.table.bits)}
        for testbench in study.testbenches
    ]
    named = {
        "engine": study.options.engine,
        "settings": _settings_that_count(study.options),
        "seed": int(study.seed),
        "lanes": bool(study.lanes),
        "stimuli": stimuli,
    }
    arrays = []
    for testbench in study.testbenches:
        arrays.append(testbench.expected.astype(np.int8).tobytes())
        arrays.append(testbench.table.bits.astype(np.int8).tobytes())
    return _hash(json.dumps(named, sort_keys=True), study, arrays)


def study_with_id(study: Study, wanted_id: str) -> Study | None:
    """Return `study` as it ran when it wrote rows with `wanted_id`, or None if those are of another study."""
    if wanted_id == study_id(study):
        return study
    for testbenches in _released_stimuli(study):
        if wanted_id in _released_ids(study, testbenches):
            return study if testbenches is study.testbenches else replace(study, testbenches=testbenches)
    return None


def _settings_that_count(options: CosineOptions) -> dict[str, Any]:
    """Return settings by name. A later one is left out while at its default, so adding it changes no id."""
    settings = {}
    for field in fields(options):
        value = getattr(options, field.name)
        if field.name in _RELEASED_SETTINGS or value != field.default:
            settings[field.name] = value
    return settings


def _hash(heading: str, study: Study, stimulus: Iterable[bytes]) -> str:
    digest = hashlib.sha256(heading.encode())
    for name in CELL_FIELDS:
        digest.update(study.layout.cells[name].tobytes())
    for part in stimulus:
        digest.update(part)
    # The letter keeps a spreadsheet from reading an id as a number.
    return "s" + digest.hexdigest()[:_ID_DIGITS]


def _released_ids(study: Study, testbenches: Sequence[Testbench]) -> Iterator[str]:
    """Yield the ids that release 0.1.1 could give to a study with these testbenches."""
    if study.options.engine not in _RELEASED_ENGINES:
        return
    class_name, names = _RELEASED_ENGINES[study.options.engine]
    settings = _settings_that_count(study.options)
    if settings.keys() != set(names):
        return
    arguments = ", ".join(f"{name}={settings[name]!r}" for name in names)
    heading = f"({class_name}({arguments}), {study.seed!r}, {study.lanes!r})"
    # It hashed the vectors as they lay in memory: a truth table's with 8 bytes a bit, and others with 1.
    for bit_type in np.int8, np.int64:
        parts = []
        for testbench in testbenches:
            parts.append(repr((testbench.signals, testbench.table.names)).encode())
            parts.append(testbench.expected.astype(np.int8).tobytes())
            parts.append(testbench.table.bits.astype(bit_type).tobytes())
        yield _hash(heading, study, parts)


def _released_stimuli(study: Study) -> Iterator[Sequence[Testbench]]:
    """Yield the stimuli on which release 0.1.1 may have judged a study's trials. The first is nearly always the one."""
    yield study.testbenches
    for testbench in study.former_testbenches:
        # It delayed no pin.
        undelayed = replace(testbench, table=testbench.vectors)
        yield [undelayed]
        if len(undelayed.table.names) > _RELEASED_TRACED_INPUTS:
            checked_cycles = np.flatnonzero((undelayed.expected != UNKNOWN).any(axis=0))
            for cycles in range(checked_cycles.max(initial=0) + 1, len(undelayed.table.bits)):
                yield [undelayed.until(cycles)]
