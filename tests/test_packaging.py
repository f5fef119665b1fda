"""What a user gets from the source archive and the wheel."""

import ast
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from circuits import ROOT
from packaging.requirements import Requirement

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
FOLDERS = "qcacmm", "tests", "docs", "examples", "layouts", "benchmarks"
FILES = "README.md", "CHANGELOG.md", "LICENSE", "Makefile", "MANIFEST.in", "pyproject.toml"


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def files_in(*folders):
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    return {path.relative_to(ROOT).as_posix() for path in paths if "__pycache__" not in path.parts}


def test_every_package_that_is_imported_is_declared():
    required = {Requirement(line).name for line in PROJECT["dependencies"]}
    for_clusters = {Requirement(line).name for line in PROJECT["optional-dependencies"]["cluster"]}
    providers = packages_distributions()
    for path in (ROOT / "qcacmm").rglob("*.py"):
        declared = required | for_clusters if path.name == "cluster.py" else required
        for package in set(imported_packages(path)) - sys.stdlib_module_names - {"qcacmm"}:
            assert {name.lower() for name in providers.get(package, [package])} & declared, (path, package)


@pytest.mark.parametrize(
    ("system", "machine", "accepted"),
    [
        ("linux", "x86_64", ["0.62.1", "0.63.0"]),
        ("darwin", "arm64", ["0.62.1", "0.63.0"]),
        ("darwin", "x86_64", ["0.62.1"]),
    ],
)
def test_numba_has_an_upper_bound_which_is_lower_on_intel_macs(system, machine, accepted):
    releases = ["0.62.1", "0.63.0", "0.999"]
    for requirement in map(Requirement, PROJECT["dependencies"]):
        applies = not requirement.marker or requirement.marker.evaluate(
            {"sys_platform": system, "platform_machine": machine}
        )
        if requirement.name == "numba" and applies:
            releases = list(requirement.specifier.filter(releases))
    assert releases == accepted


def test_the_source_archive_is_complete_and_its_wheel_holds_just_the_package(tmp_path):
    pytest.importorskip("build", reason="the dev extra is not installed")
    # In a copy, so that the list of files from an earlier build cannot hide a gap.
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name in FILES:
        shutil.copy(ROOT / name, tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    with tarfile.open(*tmp_path.glob("dist/*.tar.gz")) as archive:
        sources = {
            entry.name.partition("/")[2] for entry in archive if entry.isfile() and ".egg-info" not in entry.name
        }
    assert sources == {*files_in(*FOLDERS), *FILES, "PKG-INFO", "setup.cfg"}
    with zipfile.ZipFile(*tmp_path.glob("dist/*.whl")) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == files_in("qcacmm")
