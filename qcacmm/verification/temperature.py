"""The highest temperature at which a circuit works in the coherence engine."""

from collections.abc import Callable
from functools import partial

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import read_text
from qcacmm.model.cells import STANDARD_PITCH_NM
from qcacmm.model.options import CoherenceOptions, CosineOptions, Options, settings_of
from qcacmm.model.signals import UNKNOWN, VectorTable
from qcacmm.netlist.parts.finding import bistable_options
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.settings import defaults_for
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.verdict import choose_examiner

_COLD_K = 1.0
"""QCADesigner's default. Kink energies grow as cells shrink, and so does the temperature that the search starts at."""

_GROWTH = 4
_HOTTEST_K = 1e5
_PRECISION = 0.02
"""The search ends once it fails within this share above a temperature at which it works."""

_MOST_VECTORS = 128

Works = Callable[[Circuit], bool]


def highest_temperature_k(circuit: Circuit, progress: Progress | None = None) -> float:
    """Return the highest temperature at which a circuit was seen to work, or refuse if it fails in the cold.

    It works if it meets its table or its description. With neither, its outputs must be those of the converged model.
    """
    is_checked = circuit.design or circuit.check.table
    works = partial(_passes, progress) if is_checked else _like_converged_model(circuit, progress)
    options = _coherence_options(circuit)

    def works_at(temperature_k: float) -> bool:
        return works(circuit.changed(options=options.changed({"temperature_k": temperature_k})))

    low_k = _typable(_COLD_K * STANDARD_PITCH_NM / circuit.layout.cell_pitch_nm)
    if not works_at(low_k):
        fault = "it fails its logic" if is_checked else "its outputs differ from the converged model's"
        raise QcacmmError(f"{fault} in the coherence engine even at {low_k:g} K")
    while works_at(high_k := _GROWTH * low_k):
        low_k = high_k
        if low_k > _HOTTEST_K:
            raise QcacmmError(f"it still works at {low_k:g} K, so nothing that is checked depends on its free cells")
    while high_k > (1 + _PRECISION) * low_k:
        middle_k = _typable((low_k * high_k) ** 0.5)
        if works_at(middle_k):
            low_k = middle_k
        else:
            high_k = middle_k
    return low_k


def _coherence_options(circuit: Circuit) -> CosineOptions:
    """Return the circuit's settings for that engine. An option file that has none gives it the physical ones."""
    file = circuit.settings_file
    if not file or CoherenceOptions.section in read_text(file).upper():
        return circuit.changed(engine=CoherenceOptions.engine).options
    physics = {name: getattr(circuit.options, name) for name in settings_of(Options)}
    return defaults_for(circuit.design, CoherenceOptions).changed(physics)


def _typable(value: float) -> float:
    return float(f"{value:.3g}")


def _passes(progress: Progress | None, circuit: Circuit) -> bool:
    """Give `verify`'s verdict for one engine, without its search for the cause of a failure."""
    return not choose_examiner(circuit).examine(partial(Simulator(circuit).record, progress=progress)).failures


def _like_converged_model(circuit: Circuit, progress: Progress | None) -> Works:
    """Return a test of whether a circuit shows every bit that this one does in the converged model."""
    layout = circuit.layout
    if not layout.output_names:
        raise QcacmmError("it has no output pin to judge it by")
    vectors = _varied_vectors(circuit)
    reference = Simulator(circuit, bistable_options(circuit)).record(vectors, progress=progress)
    rows = [reference.rows[name] for name in layout.output_names]
    wanted = reference.bits[rows]
    firsts = np.array([circuit.valid_from.get(name, 0) for name in layout.output_names])
    is_compared = (wanted != UNKNOWN) & (np.arange(wanted.shape[1]) >= firsts[:, None])
    if not is_compared.any(axis=1).all():
        name = layout.output_names[is_compared.any(axis=1).argmin()]
        raise QcacmmError(f"its output {name} shows no logic value in the converged model")

    def works(other: Circuit) -> bool:
        bits = Simulator(other).record(vectors, progress=progress).bits[rows]
        return bool((bits == wanted)[is_compared].all())

    return works


def _varied_vectors(circuit: Circuit) -> VectorTable:
    """Return every vector twice, shuffled, or else random ones. Zeros before and after give every answer its time."""
    names = circuit.layout.input_names
    random = np.random.RandomState(circuit.check.seed)
    if 2 << len(names) <= _MOST_VECTORS:
        bits = random.permutation(2 << len(names))[:, None] >> np.arange(len(names)) & 1
    else:
        bits = random.randint(2, size=(_MOST_VECTORS, len(names)))
    wait = max(circuit.valid_from.values(), default=0) + 1
    return VectorTable(names, np.pad(bits, ((wait, wait), (0, 0))))
