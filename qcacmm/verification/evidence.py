"""Joins an examination and a proof: each shows the other where to look."""

import numpy as np

from qcacmm.model.checks import Proof
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.verification.examination import Examination, Examiner, Simulate
from qcacmm.verification.proving import prove

_MOST_EXAMPLES = 16


def remembering(simulate: Simulate) -> Simulate:
    """Return `simulate` with a memory, so that an examination which gains an example runs only that."""
    known: dict[bytes, Traces] = {}

    def recall(vectors: VectorTable) -> Traces:
        key = repr((vectors.names, vectors.bits.shape)).encode() + np.packbits(vectors.bits == 1).tobytes()
        if key not in known:
            known[key] = simulate(vectors)
        return known[key]

    return recall


def examine_and_prove(examiner: Examiner, simulate: Simulate) -> tuple[Examination, Proof]:
    """Examine a circuit, and prove what that leaves open. A counterexample counts once the cells fail it."""
    examination = examiner.examine(simulate)
    claim = examiner.claim(examination)
    if examination.failures or not claim:
        return examination, Proof(proved=False)
    if not examiner.recovery:
        return examination, Proof(proved=False, reason="tables come from the converged bistable model only")
    attempt = prove(examiner.recovery, claim)
    if not attempt.examples:
        return examination, attempt.proof
    examiner.examples += attempt.examples
    wider = examiner.examine(simulate)
    # The example can show that an output answers at another latency than the sample had suggested.
    is_retimed = wider.latencies != examination.latencies or wider.method.input_delays != claim.input_delays
    if is_retimed and len(examiner.examples) < _MOST_EXAMPLES:
        return examine_and_prove(examiner, simulate)
    return wider, attempt.proof
