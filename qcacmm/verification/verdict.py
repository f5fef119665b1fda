"""The verbs: verify a layout by simulating it, or verify saved traces."""

from dataclasses import replace
from functools import partial

from qcacmm.cmm import schedule, streams
from qcacmm.cmm.spec import Design, find_design, require_pins
from qcacmm.engines.running import Progress, logic_only, run
from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Report, Testbench, TruthTable
from qcacmm.model.layout import Function, Layout
from qcacmm.model.options import BistableOptions, CosineOptions, ReplayOptions
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable
from qcacmm.simulation import default_options, in_parallel, seeded
from qcacmm.verification.comparison import combine, compare
from qcacmm.verification.faults import explain
from qcacmm.verification.tables import Latency, verify_saved, verify_table

_NOTHING = (
    "nothing to check against: it has no qcacmm description; "
    "give a table with --expect, or save one beside it as NAME.csv"
)


def verify(
    layout: Layout,
    table: TruthTable | None = None,
    options: CosineOptions | None = None,
    *,
    latency: Latency = None,
    hold: int = 1,
    seed: int = 1,
    seeds: int = 0,
    progress: Progress | None = None,
) -> Report:
    """Simulate `layout` and compare it with `table`, or, for a generated memory, with the Boolean model.

    `seed` chooses the random vectors. With `seeds`, that many of QCADesigner's runs must pass too. `latency` asserts
    what is otherwise found, and `hold` applies each row of a table for that many cycles.
    """
    options = options or default_options(layout, BistableOptions)
    design = None if table else design_of(layout, latency)
    testbenches = memory_testbenches(design, seed) if design else []

    def check(options: CosineOptions, latency: Latency, progress: Progress | None, threads: int | None) -> Report:
        simulate = partial(run, layout, options=options, keep=logic_only, progress=progress, threads=threads)
        if table:
            return verify_table(layout, table, simulate, latency, hold, seed)
        return combine([compare(testbench, simulate(testbench.table)) for testbench in testbenches])

    if seeds:
        runs: list[CosineOptions] = [*seeded(options, seeds, getattr(options, "seed", seed))]
        runs = runs if isinstance(options, ReplayOptions) else [options, *runs]
        # Every run must meet the same latencies, so a search for them goes first.
        reports = [check(runs[0], latency, None, None)] if table else []
        agreed = reports[0].latencies if reports else None
        reports += in_parallel(lambda options: check(options, agreed, None, 1), runs[len(reports) :], progress)
        report = combine(reports)
        report = replace(report, remarks=(*report.remarks, _tally(runs, reports)))
    else:
        report = check(options, latency, progress, None)
    return _conclude(layout, design, report) if design else report


def _tally(runs: list[CosineOptions], reports: list[Report]) -> str:
    names = [f"seed {each.seed}" if isinstance(each, ReplayOptions) else "the default engine" for each in runs]
    failed = [name for name, report in zip(names, reports) if not report.passed]
    return (
        f"{len(failed)} of {len(runs)} runs fail: {', '.join(failed[:20])}" if failed else f"all {len(runs)} runs pass"
    )


def verify_traces(
    traces: Traces,
    table: TruthTable | None = None,
    layout: Layout | None = None,
    *,
    latency: Latency = None,
    whole: bool = True,
) -> Report:
    """Judge traces without simulating: against `table`, or the description in `layout`, which also gives the zones.

    Unless `whole` is off, traces that leave a row of the table unanswered are refused.
    """
    if layout:
        if missing := [name for name in layout.pins if name not in traces.rows]:
            raise QcacmmError(f"the traces are not of this layout: they lack its pin {missing[0]}", layout.source)
        zones = {name: int(layout.cells["zone"][cell]) for name, cell in layout.pins.items()}
        signals = tuple(signal._replace(zone=zones.get(signal.name, signal.zone)) for signal in traces.signals)
        traces = replace(traces, signals=signals)
    names = tuple(signal.name for signal in traces.signals if signal.function == Function.INPUT)
    names = table.input_names if table else names
    bits = traces.bits[[traces.rows[name] for name in names]].T
    if (bits == UNKNOWN).any():
        raise QcacmmError(
            f"the input {names[(bits == UNKNOWN).any(axis=0).argmax()]} is not driven throughout the traces"
        )
    if table:
        return verify_saved(traces, VectorTable(names, bits), table, layout, latency, whole)
    if not layout:
        raise QcacmmError("nothing to check the traces against: give a table with --expect, or a generated layout")
    design = design_of(layout, latency)
    testbench = schedule.to_testbench(design, VectorTable(names, bits))
    if (testbench.expected[-1, :-1] == UNKNOWN).all():
        raise QcacmmError(
            f"the traces end before the first answer, which takes {design.timing.latency} cycles", layout.source
        )
    return _conclude(layout, design, compare(testbench, traces))


def memory_testbenches(design: Design, seed: int) -> list[Testbench]:
    """Return a testbench for each power-up that a memory's examination needs."""
    return [
        schedule.to_testbench(design, schedule.to_table(design, each)) for each in streams.examinations(design, seed)
    ]


def design_of(layout: Layout, latency: Latency) -> Design:
    """Return a generated memory's description, with any `latency` in place of its own."""
    if not (design := find_design(layout)):
        raise QcacmmError(_NOTHING, layout.source)
    require_pins(layout, design.spec)
    if latency is None:
        return design
    if not isinstance(latency, int) or latency < 0:
        raise QcacmmError("a generated memory has one latency; give it as a number from 0", layout.source)
    return design._replace(timing=replace(design.timing, latency=latency))


def _conclude(layout: Layout, design: Design, report: Report) -> Report:
    report = replace(report, latencies=dict(zip(design.spec.z_names, schedule.z_delays(design).tolist())))
    if report.passed:
        return report
    return replace(report, remarks=(*report.remarks, *explain(layout, design, report)))
