"""Files as released versions wrote them. They must keep working, so never regenerate `tests/stored`."""

import json
import shutil
from pathlib import Path

from circuits import ROOT


def test_a_layout_with_a_version_1_description_verifies(cli):
    shutil.copy(ROOT / "tests" / "stored" / "description-1.qca", "old.qca")
    assert cli("verify old.qca").stdout.startswith("PASS")


def test_a_version_1_sweep_resumes_with_its_trials(cli):
    shutil.copytree(ROOT / "tests" / "stored", "stored")
    before = Path("stored/trials-1.csv").read_text()
    result = cli("sweep stored/description-1.qca --displace 2 --trials 6 -o stored/trials-1.csv --json")
    after = Path("stored/trials-1.csv").read_text()
    assert json.loads(result.stdout)["points"][0]["trials"] == 6
    assert after.startswith(before) and after.count("\n") == before.count("\n") + 2


def test_trials_that_release_0_1_0_judged_by_one_power_up_stay_and_run_again(cli):
    shutil.copytree(ROOT / "tests" / "stored", "stored")
    before = Path("stored/threshold-trials-1.csv").read_text()
    for _ in range(2):
        result = cli(
            "sweep stored/threshold-1.qca --latency 4 --displace 0 --trials 2 -o stored/threshold-trials-1.csv --json"
        )
        after = Path("stored/threshold-trials-1.csv").read_text()
        assert after.startswith(before) and after.count("\n") == before.count("\n") + 2
        assert json.loads(result.stdout)["points"][0]["recall_accuracy"] == 1
