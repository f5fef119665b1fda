"""Whatever has happened to the compiled code on disk, the next process gives the right answer and no error."""

import os
import shutil
import subprocess
import sys

import pytest
from circuits import ROOT

# It compiles in a moment. As in the engines, its named tuple and its helper are in another file than the kernel.
PARTS = """
from typing import NamedTuple
from qcacmm.engines.kernels.compiling import helper

class Pair(NamedTuple):
    left: int
    right: int

@helper
def combine(pair):
    return pair.left + pair.right

EXAMPLE = Pair(3, 4)
"""
KERNEL = """
from qcacmm.engines.kernels.compiling import kernel
from qcacmm.engines.kernels.parts import combine

@kernel
def answer(pair):
    return combine(pair)
"""
SCRIPT = """
from qcacmm.engines.kernels import parts, sample
print(sample.answer(parts.EXAMPLE), "loaded" if sample.answer.stats.cache_hits else "compiled")
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it limits file sizes")


class Install:
    """A copy of the package with one more kernel."""

    def __init__(self, folder):
        shutil.copytree(ROOT / "qcacmm", folder / "qcacmm", ignore=shutil.ignore_patterns("__pycache__"))
        self.folder = folder
        self.script = SCRIPT
        self.kernels = folder / "qcacmm" / "engines" / "kernels"
        (self.kernels / "parts.py").write_text(PARTS)
        (self.kernels / "sample.py").write_text(KERNEL)

    def run(self, first="", **variables):
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        done = subprocess.run(
            [sys.executable, "-B", "-c", first + self.script],
            cwd=self.folder,
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    def edit(self, name, old, new):
        """Change a file but not its date, as some installers do."""
        path = self.kernels / name
        before = path.stat()
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def cached(self, suffix):
        (path,) = self.kernels.glob(f"__pycache__/*{suffix}")
        return path


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def truncated(data):
    return data[: len(data) // 2]


def emptied(data):
    return b""


def with_a_hole(data):
    return data[:200] + bytes(1000) + data[1200:]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [(".nbi", truncated), (".nbi", emptied), (".nbc", truncated), (".nbc", with_a_hole)],
)
def test_a_damaged_file_is_compiled_again_and_replaced(install, suffix, damage):
    assert install.run() == "7 compiled"
    path = install.cached(suffix)
    path.write_bytes(damage(path.read_bytes()))
    assert [install.run(), install.run()] == ["7 compiled", "7 loaded"]


def rename_the_named_tuple(install):
    install.edit("parts.py", "Pair", "Couple")


def move_the_module_into_a_package_of_its_name(install):
    """As engines/packing.py became a package. In the next case, as engines/blocks.py went into it."""
    package = install.kernels / "parts"
    package.mkdir()
    (install.kernels / "parts.py").rename(package / "pairs.py")
    (package / "__init__.py").write_text("from qcacmm.engines.kernels.parts.pairs import EXAMPLE, combine")


def remove_the_module_of_the_named_tuple(install):
    (install.kernels / "parts.py").rename(install.kernels / "pairs.py")
    install.edit("sample.py", "kernels.parts", "kernels.pairs")
    install.script = SCRIPT.replace("parts", "pairs")


@pytest.mark.parametrize(
    "upgrade",
    [rename_the_named_tuple, move_the_module_into_a_package_of_its_name, remove_the_module_of_the_named_tuple],
)
def test_an_upgrade_may_move_a_named_tuple_that_numbas_own_cache_holds(install, upgrade):
    """Release 0.1.1 left files in numba's own format, which name the module and class of each argument."""
    install.edit("compiling.py", "dispatcher._cache = KernelCache(function)", "dispatcher.enable_caching()")
    assert install.run() == "7 compiled"
    old_index = install.cached(".nbi")
    assert b"qcacmm.engines.kernels.parts" in old_index.read_bytes()
    install.edit("compiling.py", "dispatcher.enable_caching()", "dispatcher._cache = KernelCache(function)")
    upgrade(install)
    assert [install.run(), install.run()] == ["7 compiled", "7 loaded"]
    assert install.cached(".nbi") == old_index


def test_a_changed_helper_is_compiled_again_in_place_of_the_old_code(install):
    assert install.run() == "7 compiled"
    install.edit("parts.py", "+", "*")
    assert [install.run(), install.run()] == ["12 compiled", "12 loaded"]
    assert len(list(install.kernels.glob("__pycache__/*.nbc"))) == 1


@posix_only
def test_a_full_disk_is_no_error(install):
    assert install.run(FULL_DISK.format(0)) == "7 compiled"
    assert list(install.kernels.glob("__pycache__/*")) == []


@posix_only
def test_old_code_is_not_run_if_only_the_new_index_found_room(install):
    assert install.run() == "7 compiled"
    index = install.cached(".nbi").read_bytes()
    code = install.cached(".nbc").read_bytes()
    install.edit("parts.py", "+", "*")
    assert install.run(FULL_DISK.format(len(index) + 100)) == "12 compiled"
    assert install.cached(".nbi").read_bytes() != index and install.cached(".nbc").read_bytes() == code
    assert install.run() == "12 compiled"


@pytest.mark.skipif(sys.platform == "win32", reason="the user's cache folder cannot be moved there")
def test_having_no_folder_to_write_to_is_no_error(install):
    blocked = install.kernels / "__pycache__"
    blocked.write_text("A file in its place stops even the superuser.")
    variables = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert [install.run(**variables), install.run(**variables)] == ["7 compiled"] * 2
