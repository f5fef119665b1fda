"""A layout with its description, its settings and what it is checked against."""

import copy
import logging
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import NoneType
from typing import Any

from qcacmm.analysis.validity import first_valid_cycles
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm import schedule, streams
from qcacmm.cmm.spec import Design, find_design, require_pins
from qcacmm.errors import QcacmmError, require_type
from qcacmm.formats.expectations import VERILOG_SUFFIXES, as_expectation, read_expectation
from qcacmm.formats.files import TRACES_START, TRIALS_HEADER, PathLike, read_start
from qcacmm.formats.layout_reader import read_layout
from qcacmm.formats.options import SETTINGS_SUFFIX
from qcacmm.formats.vectors import read_vectors
from qcacmm.model.checks import Check, Latency, TruthTable
from qcacmm.model.display import Displayed
from qcacmm.model.layout import Layout
from qcacmm.model.options import AnyOptions, BistableOptions, CosineOptions, EnergyOptions, Options, settings_of
from qcacmm.model.signals import VectorTable
from qcacmm.simulation.settings import Settings, apply_changes, defaults_for, name_settings


class Circuit(Displayed):
    """A layout, the settings to simulate it with, and what is expected of it.

    A layout that was read from `NAME.qca` has the settings in `NAME.settings` and the table in `NAME.csv` or the
    module in `NAME.v`, if those exist and nothing else is given. The keywords are those of `changed`.
    """

    def __init__(self, layout: Layout, **keywords: Any) -> None:
        require_type("layout", layout, Layout, "a Layout, or use Circuit.open for a path")
        self._physical = _Physical(layout)
        self._settings = Settings()
        self._expect: Path | str | TruthTable | None = None
        self._sequence: bool | None = None
        self._check = Check()
        self._seed: int | None = None
        self._apply(**keywords)

    @classmethod
    def open(cls, source: "Source", **keywords: Any) -> "Circuit":
        """Return the circuit of a path, a layout or another circuit, with any changes."""
        require_type("layout", source, (str, os.PathLike, Layout, Circuit), "a path, a Layout or a Circuit")
        if isinstance(source, Circuit):
            return source.changed(**keywords)
        return cls(source if isinstance(source, Layout) else read_layout(source), **keywords)

    def changed(self, **keywords: Any) -> "Circuit":
        """Return this circuit with other settings or expectations. A keyword that is None changes nothing.

        `options` is an option file, or options that are taken literally. `engine`, `pitch` and each engine setting go
        by their flags or their fields. `expect` is a table, a formula, or the path of a table or of Verilog.
        `sequence`, `latency`, `hold` and `seed` are as for `verify`, and `check` gives all those at once.
        """
        other = self._unresolved()
        other._apply(**keywords)
        return other if any(value is not None for value in keywords.values()) else self

    def _unresolved(self) -> "Circuit":
        """Return a copy that has yet to work out its settings and its check."""
        other = copy.copy(self)
        for name in "options", "energy_options", "check":
            other.__dict__.pop(name, None)
        return other

    def _apply(
        self,
        *,
        options: Options | PathLike | None = None,
        engine: str | None = None,
        check: Check | None = None,
        expect: TruthTable | PathLike | None = None,
        sequence: bool | None = None,
        latency: Latency = None,
        hold: int | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        require_type("check", check, (Check, NoneType), "a Check")
        require_type("the table", expect, (TruthTable, str, os.PathLike, NoneType), "a TruthTable, a path or a formula")
        self._settings = self._settings.updated(options, engine, settings)
        if check:
            self._check = check
            self._expect = check.table
        if expect is not None:
            self._expect = expect if isinstance(expect, TruthTable) else as_expectation(expect)
        if sequence is not None:
            self._sequence = sequence
        if seed is not None:
            self._seed = seed
        given: dict[str, Any] = {"latency": latency, "hold": hold, "seed": seed}
        self._check = replace(self._check, **{name: value for name, value in given.items() if value is not None})

    def __repr__(self) -> str:
        return f"<Circuit {self.layout!r}>"

    @property
    def layout(self) -> Layout:
        return self._physical.layout

    @property
    def design(self) -> Design | None:
        """What a generated memory says it is, or None for any other layout."""
        return self._physical.design

    @property
    def zones(self) -> ZoneGraph:
        return self._physical.zones

    @property
    def valid_from(self) -> dict[str, int]:
        """The first cycle in which each output answers to the inputs."""
        return self._physical.valid_from

    @cached_property
    def options(self) -> CosineOptions:
        """The engine and its settings."""
        beside = None if self._settings.base else self.settings_file
        if beside:
            logging.getLogger("qcacmm").info("Using the settings in %s.", beside)
        options = self._settings.resolve(self._settings.choose_engine(beside), self.design, beside)
        # Options that are taken literally keep their own seed.
        if self._seed is None or isinstance(self._settings.base, Options):
            return options
        return options.reseeded(self._seed)

    @property
    def names_engine(self) -> bool:
        """Whether one engine was asked for, by name, by its options, or by an option file for another engine."""
        literal = isinstance(self._settings.base, Options)
        return bool(self._settings.engine) or literal or self.options.engine != BistableOptions.engine

    @cached_property
    def energy_options(self) -> EnergyOptions:
        """The settings of the energy model, to which `NAME.settings` does not apply."""
        if self._settings.engine:
            raise QcacmmError(f"energy has an engine of its own; leave out the engine {self._settings.engine}")
        return self._settings.resolve(EnergyOptions, self.design, None)

    def for_logic(self) -> "Circuit":
        """Return this circuit for `verify`, with only the physical settings that were changed for its energy."""
        usual = defaults_for(self.design, EnergyOptions)
        values = {name: getattr(self.energy_options, name) for name in settings_of(Options)}
        other = self._unresolved()
        other._expect = self.check.table
        other._settings = Settings(
            changes={name: each for name, each in values.items() if each != getattr(usual, name)}
        )
        return other

    @cached_property
    def check(self) -> Check:
        """What is expected. Its table is read when it is first needed."""
        table = self._expect.read_as(self._sequence) if isinstance(self._expect, TruthTable) else None
        if table:
            _require_columns(table, self.layout)
        if source := self._expect if isinstance(self._expect, str) else self.table_file:
            given = self._check
            table = read_expectation(source, self.layout, sequence=self._sequence, hold=given.hold, seed=given.seed)
        return replace(self._check, table=table)

    @property
    def settings_file(self) -> Path | None:
        """The option file that applies: the one that was given, or else saved settings beside the layout."""
        if self._settings.base:
            return self._settings.base if isinstance(self._settings.base, Path) else None
        beside = _beside(self.layout.source, SETTINGS_SUFFIX)
        return beside if beside and beside.is_file() else None

    @property
    def table_file(self) -> Path | None:
        """The table or module that was given, or else the one beside the layout, unless that is a memory."""
        if self._expect or self.design:
            return self._expect if isinstance(self._expect, Path) else None
        return find_table(self.layout.source)

    def stimulus(self, vectors: VectorTable | PathLike | None = None, exhaustive: bool = False) -> VectorTable | None:
        """Return the vectors of a run, or None if it is exhaustive. A memory's default is its demonstration."""
        require_type("vectors", vectors, (VectorTable, str, os.PathLike, NoneType), "a VectorTable or a path")
        if vectors is not None and exhaustive:
            raise QcacmmError("give vectors or ask for an exhaustive run, not both")
        if vectors is not None:
            return vectors if isinstance(vectors, VectorTable) else read_vectors(vectors, self.layout)
        if exhaustive or not self.design:
            return None
        require_pins(self.layout, self.design.spec)
        return schedule.to_table(self.design, streams.demonstration(self.design))


Source = PathLike | Layout | Circuit
"""What the verbs take: the path of a layout, a layout, or a circuit."""


class _Physical:
    """What follows from a layout alone. Circuits that differ only in their settings share it."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @cached_property
    def design(self) -> Design | None:
        return find_design(self.layout)

    @cached_property
    def zones(self) -> ZoneGraph:
        return ZoneGraph(self.layout)

    @cached_property
    def valid_from(self) -> dict[str, int]:
        return first_valid_cycles(self.layout, self.design, lambda: self.zones)


def _require_columns(table: TruthTable, layout: Layout) -> None:
    """Refuse a table that was made for another layout."""
    for kind, names, pins in (
        ("input", table.input_names, layout.input_names),
        ("output", table.output_names, layout.output_names),
    ):
        if strangers := sorted(set(names) - set(pins)):
            raise QcacmmError(f"the table's {kind} {strangers[0]} is no {kind} of the layout", layout.source)


def _beside(source: PathLike, suffix: str) -> Path | None:
    return Path(source).with_suffix(suffix) if Path(source).name else None


def find_table(source: PathLike) -> Path | None:
    """Return the table beside a file, unless that is one of our own traces or trials; or else the module there."""
    for suffix in ".csv", ".CSV", *VERILOG_SUFFIXES:
        beside = _beside(source, suffix)
        if beside and beside.is_file() and not read_start(beside).startswith((TRACES_START, TRIALS_HEADER)):
            return beside
    return None


def files_beside(source: PathLike) -> list[Path]:
    """Return the files that opening a layout may read without their being named."""
    suffixes = ".csv", ".CSV", *VERILOG_SUFFIXES, SETTINGS_SUFFIX
    return [path for suffix in suffixes if (path := _beside(source, suffix)) and path.is_file()]


def default_options(layout: Source, kind: type[AnyOptions], **changes: Any) -> AnyOptions:
    """Return QCADesigner's defaults for an engine, with `changes`. A generated layout's are scaled to its pitch."""
    if not (isinstance(kind, type) and issubclass(kind, Options)):
        raise QcacmmError(f"kind is {kind!r}; give a class of options, such as BistableOptions")
    defaults = defaults_for(Circuit.open(layout).design, kind)
    unset: dict[str, Any] = {
        name: None for name, value in changes.items() if value is None and name in settings_of(kind)
    }
    return apply_changes(replace(defaults, **unset), name_settings(changes))
