import numpy as np
import pytest
from circuits import drawn

import qcacmm
from qcacmm.analysis import paths
from qcacmm.analysis.paths import Links


@pytest.mark.parametrize("most_costs", [1, 10_000])
@pytest.mark.parametrize("seed", range(8))
def test_searches_that_advance_together_find_what_each_finds_alone(monkeypatch, seed, most_costs):
    monkeypatch.setattr(paths, "_MOST_COSTS", most_costs)
    random = np.random.default_rng(seed)
    groups = 3 * np.arange(60)
    count = 40 * seed
    sources = np.sort(random.choice(groups, count))
    links = Links(
        sources, random.choice(groups, count), random.choice([0, 0, 1, 2], count), random.integers(4, size=count)
    )
    searches = [random.choice(groups, size).tolist() for size in (1, 1, 2, 5)]
    expected = [list(map(links.trace(starts).get, groups.tolist())) for starts in searches]
    assert links.trace_each(searches, groups) == expected


def test_an_output_of_a_large_layout_waits_for_its_slowest_input():
    gate = """
        .  . . . . . . . . . . >b . .
        .  . . . . . . . . . . 0  . .
        .  . . . . . . . . . . 0  . .
        >a 0 0 1 1 2 2 3 3 0 0 1  1 1y
    """
    wires = "".join(f".\n.\n.\n>i{number} {'0 0 1 1 2 2 3 3 ' * 5}\n" for number in range(60))
    assert qcacmm.Circuit(drawn(gate + wires)).valid_from == {"y": 1}
