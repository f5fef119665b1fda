"""Imports run one way, those inside functions included."""

import ast
from graphlib import TopologicalSorter

from circuits import ROOT

LAYERS = [
    {"errors"},
    {"limits", "workers"},
    {"model"},
    {"formats", "cmm", "engines", "drawing"},
    {"analysis"},
    {"simulation"},
    {"netlist"},
    {"verification"},
    {"sweeps", "reports"},
    {"search"},
    {"verbs"},
    {"api", "cli"},
    {"__init__", "__main__"},
]
FILES = {
    ".".join(path.relative_to(ROOT / "qcacmm").with_suffix("").parts): path for path in (ROOT / "qcacmm").rglob("*.py")
}


def imports(module):
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            yield from (
                name.removeprefix("qcacmm.") for name in names if name.startswith("qcacmm.") or name.startswith("numba")
            )


def test_no_module_imports_itself_by_any_path():
    assert len(
        list(TopologicalSorter({module: set(imports(module)) & set(FILES) for module in FILES}).static_order())
    ) == len(FILES)


def test_each_package_imports_only_from_lower_layers():
    level = {name: place for place, names in enumerate(LAYERS) for name in names}
    for module in FILES:
        ours = module.split(".")[0]
        for theirs in {name.split(".")[0] for name in imports(module)} - {ours}:
            assert module.startswith("engines.kernels") if theirs == "numba" else level[theirs] < level[ours], (
                module,
                theirs,
            )
