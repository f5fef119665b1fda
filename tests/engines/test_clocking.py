import numpy as np
import pytest
from circuits import drawn

import qcacmm
from qcacmm.model.options import ENGINES


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("zone", range(4))
def test_a_lag_makes_its_own_clock_later_and_the_cells_follow(engine, zone):
    layout = drawn(f">a {zone}y")
    table = qcacmm.VectorTable(("a",), [[1]] * 3)
    # A sample is a degree.
    plain = qcacmm.simulate(layout, table, ENGINES[engine](samples_per_cycle=360))
    late = qcacmm.simulate(layout, table, ENGINES[engine](samples_per_cycle=360, **{f"lag{zone}_deg": 30}))
    clocks_j = plain.clocks_j.copy()
    clocks_j[zone] = np.roll(clocks_j[zone], 30)
    assert np.allclose(late.clocks_j, clocks_j, rtol=1e-9, atol=0)
    assert late.values[1, 390:750] == pytest.approx(plain.values[1, 360:720], abs=0.02)
    assert np.ptp(plain.values[1]) > 0.5
