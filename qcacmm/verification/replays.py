"""Chooses the runs of QCADesigner that confirm a verdict."""

from dataclasses import replace

from qcacmm.model.checks import Proof
from qcacmm.model.options import CosineOptions
from qcacmm.verification.examination import Examination, Examiner
from qcacmm.verification.specified import SpecificationExaminer

_MOST_SEEDS = 5
_MOST_UPDATES = 5e8
"""Cells times samples, over the seeds beyond the first runs: about 20 s on one core."""


def confirming_runs(examiner: Examiner, examination: Examination, seeds: int) -> list[CosineOptions]:
    """Return the runs that users see first on Linux and on Windows, and further seeds as far as they are cheap."""
    circuit = examiner.circuit
    options = circuit.options
    if not options.samples and not options.samples_per_cycle:
        options = replace(options, samples_per_cycle=examination.method.samples_per_cycle)
    if not seeds:
        seeds = min(1 + int(_MOST_UPDATES / _updates(examiner, examination, options)), _MOST_SEEDS)
    replays = options.replays(circuit.check.seed, seeds)
    return list(dict.fromkeys([*replays[0].first_runs, *replays]))


def spare_replays(examiner: Examiner, examination: Examination, proof: Proof, runs: list[CosineOptions]) -> str:
    """Return why QCADesigner need not run the stimulus of a specification, where that would take very long."""
    first_runs = runs[:2]
    if not isinstance(examiner, SpecificationExaminer) or _updates(examiner, examination, runs[0]) <= _MOST_UPDATES:
        return ""
    if examination.failures:
        return "QCADesigner's runs of so large a layout are left out once it fails; --seeds 1 asks for them"
    if proof.proved and examiner.recovery and not any(examiner.recovery.replay(first_runs, _MOST_UPDATES / 2)):
        return (
            "QCADesigner's first runs on Linux and Windows agree with every table on random vectors; "
            "--seeds 1 has them run this stimulus too"
        )
    return ""


def _updates(examiner: Examiner, examination: Examination, options: CosineOptions) -> int:
    """Return the cells times the samples of one of QCADesigner's runs."""
    repeated = examination.reports[: examination.repeated]
    return len(examiner.layout.cells) * sum(options.for_run(report.traces.cycles).samples or 0 for report in repeated)
