"""What `info` does: the figures by which layouts are compared, and their likely mistakes."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from qcacmm.analysis import diagnosis, metrics
from qcacmm.analysis.clocks import with_clock_figures
from qcacmm.analysis.latency import fractional_latency
from qcacmm.analysis.metrics import Metrics
from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, require_type
from qcacmm.formats.files import PathLike
from qcacmm.model.checks import Finding
from qcacmm.model.parts import tally
from qcacmm.netlist.parts.finding import recognise
from qcacmm.reports.columns import describe_metrics
from qcacmm.reports.comparison import FORMATS, Survey, format_surveys
from qcacmm.reports.published import read_published
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.verbs.sources import open_layout
from qcacmm.verification import energy as energies
from qcacmm.verification.temperature import highest_temperature_k


def measure(
    layout: Source, *, energy: bool = False, max_temperature: bool = False, progress: Progress | None = None
) -> Metrics:
    """Return the size, latency, parts, cost, density and clocking of a layout.

    `energy` adds what it loses in a cycle, and `max_temperature` the highest temperature at which it works. A figure
    that cannot be had is None, and `remarks` says why.
    """
    circuit = Circuit.open(layout)
    measured = metrics.measure(circuit.layout, circuit.zones)
    measured = _add(measured, circuit, "count of its parts", _count_parts)
    if measured.majority_gates is None:
        measured = replace(measured, latency_fractional_cycles=fractional_latency(circuit.zones, circuit.design, None))
    measured = with_clock_figures(measured, circuit.zones)
    if energy:
        measured = _add(measured, circuit, "energy", partial(_find_energy, progress))
    if max_temperature:
        measured = _add(measured, circuit, "highest temperature", partial(_find_temperature, progress))
    return measured


def _add(measured: Metrics, circuit: Circuit, subject: str, find: Callable[[Circuit], dict[str, Any]]) -> Metrics:
    """Return the metrics with the fields that `find` gives, or with the reason why it gives none."""
    try:
        return replace(measured, **find(circuit))
    except QcacmmError as error:
        reason = str(error).removeprefix(f"{circuit.layout.source}: ")
        return replace(measured, remarks=(*measured.remarks, f"no {subject}: {reason}"))


def _count_parts(circuit: Circuit) -> dict[str, Any]:
    parts = recognise(circuit)
    return {
        "latency_fractional_cycles": fractional_latency(circuit.zones, circuit.design, parts.flow),
        "majority_gates": len(parts.majority_gates),
        "other_gates": len(parts.other_gates),
        "gate_kinds": tally([*parts.majority_gates, *parts.other_gates]),
        "inverters": len(parts.inverters),
        "crossings": len(parts.crossings),
        "crossing_kinds": tally(parts.crossings),
        "loops": len(parts.loops),
    }


def _find_energy(progress: Progress | None, circuit: Circuit) -> dict[str, Any]:
    result = energies.energy(circuit, progress=progress)
    status = result.report.status if result.report else "not checked"
    has_failed = result.report and not result.report.passed
    return {"energy_per_cycle_ev": None if has_failed else result.dissipation.average_ev, "energy_logic": status}


def _find_temperature(progress: Progress | None, circuit: Circuit) -> dict[str, Any]:
    return {"max_temperature_k": highest_temperature_k(circuit, progress)}


def diagnose(layout: Source) -> list[Finding]:
    """Return the likely mistakes in a layout, from its geometry alone."""
    return diagnosis.diagnose(open_layout(layout))


def survey(name: str, circuit: Circuit, **keywords: Any) -> Survey:
    """Return all that `info` says of a circuit. The keywords are those of `measure`."""
    values = describe_metrics(measure(circuit, **keywords))
    return Survey(name, values, diagnosis.diagnose(circuit.layout, circuit.zones))


def format_comparison(
    layouts: Source | Sequence[Source] | Mapping[str, Source],
    format: str = "text",
    *,
    add: PathLike | Sequence[PathLike] = (),
    energy: bool = False,
    max_temperature: bool = False,
    progress: Progress | None = None,
) -> str:
    """Return `info`'s table of one layout or several, as text, markdown, latex, csv or json.

    A layout goes by its key in a dict, or else by its path, or else by its number. `add` names CSV files with the
    figures of other designs. The other keywords are those of `measure`.
    """
    if format not in FORMATS:
        raise QcacmmError(f"the format is {format!r}; use one of {', '.join(FORMATS)}")
    require_type("add", add, (str, os.PathLike, Sequence), "the path of a CSV file, or a list of them")
    published = [row for path in _listed(add) for row in read_published(path)]
    measured = partial(survey, energy=energy, max_temperature=max_temperature, progress=progress)
    surveys = []
    if isinstance(layouts, Mapping):
        surveys = [measured(str(name), Circuit.open(source)) for name, source in layouts.items()]
    else:
        for number, source in enumerate(_listed(layouts), 1):
            circuit = Circuit.open(source)
            surveys.append(measured(circuit.layout.source or f"layout {number}", circuit))
    if not surveys:
        raise QcacmmError("there is nothing to compare; give at least one layout")
    return format_surveys([*surveys, *published], format)


def _listed(given: Any) -> Sequence[Any]:
    return given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
