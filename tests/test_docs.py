"""Every command and Python example in the docs runs, in the order of its page, and every link leads somewhere.

An `output` block quotes what the block before it prints. A line of `...` stands for lines that are left out.
"""

import re
import runpy
import shutil

import pytest
from circuits import ROOT

from qcacmm.cli.main import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def checkout(cli, tmp_path):
    for folder in "layouts", "examples":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return cli


def run_commands(checkout, block):
    printed = ""
    for line, comment in re.findall(r"^qcacmm ([^#\n]*)(.*)", block, re.M):
        printed += checkout(line, 1 if "exits 1" in comment else 0).output
    return printed


def require_quoted(quote, printed):
    remaining = [line.split() for line in printed.splitlines()]
    for line in quote.splitlines():
        if line.strip() != "...":
            assert line.split() in remaining, f"{line!r} is not in its place in:\n{printed}"
            remaining = remaining[remaining.index(line.split()) + 1 :]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_prints_what_it_quotes(checkout, capsys, page):
    variables = {}
    printed = ""
    for language, block in re.findall(r"```(sh|python|output)\n(.*?)```", page.read_text(encoding="utf-8"), re.S):
        if language == "python":
            exec(block, variables)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = run_commands(checkout, block)
        else:
            require_quoted(block, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            assert anchor in anchors_of(target), f"{name}#{anchor}"


def test_the_figure_script_builds_every_picture():
    folder = ROOT / "docs" / "figures"
    names = runpy.run_path(folder / "build.py")["all_figures"]()
    assert {path.stem for path in folder.glob("*.png")} - set(names) == set()


def test_the_tutorials_layouts_are_those_of_their_script(tmp_path):
    script = shutil.copy(ROOT / "examples" / "make_parts.py", tmp_path)
    for grid in (ROOT / "examples").glob("*.txt"):
        shutil.copy(grid, tmp_path)
    parts = runpy.run_path(str(script), run_name="__main__")["PARTS"]
    for name in parts:
        assert (tmp_path / f"{name}.qca").read_bytes() == (ROOT / "examples" / f"{name}.qca").read_bytes()


def test_the_examples_in_the_help_run(checkout):
    lines = [
        line
        for name in main.list_commands(None)
        for line in re.findall(r"^ +qcacmm (.*)", checkout(f"{name} --help").output, re.M)
    ]
    assert len(lines) >= 9
    for line in lines:
        checkout(line)


def test_the_api_page_names_the_whole_api():
    import qcacmm

    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in qcacmm.__all__ if not re.search(rf"`{name}\b", text)] == []
