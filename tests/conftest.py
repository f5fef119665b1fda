import shlex

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from qcacmm.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command line in an empty folder, and require an exit code."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0):
        result = CliRunner().invoke(main, shlex.split(line))
        assert result.exit_code == code, result.output
        assert "Traceback" not in result.output
        return result

    return run
