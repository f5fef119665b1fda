import numpy as np
import pytest
from circuits import classic, edited

import qcacmm
from qcacmm.model.layout import Function, charges_for, polarization_of


@pytest.mark.long
@pytest.mark.parametrize("readout", ["serial", "willshaw"])
def test_most_single_faults_are_caught(readout):
    layout = classic(rows=2, columns=2, readout=readout, skew="stimulus")
    fixed = np.flatnonzero(layout.cells["function"] == Function.FIXED)
    flips = [edited(layout, cell, charges_c=charges_for(-polarization_of(layout.cells)[cell])) for cell in fixed]
    assert qcacmm.verify(layout).passed
    assert np.mean([not qcacmm.verify(each).passed for each in flips]) > 0.5
