"""Every command and Python example in the docs runs, in the order of its page, and every link leads somewhere."""

import re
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_exist(checkout, page):
    text = page.read_text(encoding="utf-8")
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.S):
        if language == "python":
            exec(block, {})
        for line, comment in re.findall(r"^qcacmm ([^#\n]*)(.*)", block, re.M):
            checkout(line, 1 if "exits 1" in comment else 0)
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target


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
