"""The example notebook runs in a real kernel, and its values come out as pictures and tables."""

import base64
import io

import nbformat
import pytest
from circuits import ROOT
from lxml import html
from nbclient import NotebookClient
from PIL import Image

NOTEBOOK = ROOT / "examples" / "tour.ipynb"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tour")


@pytest.fixture(scope="module")
def outputs(folder):
    """Run the notebook, and give each code cell's outputs by its id."""
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    with pytest.MonkeyPatch.context() as patch:
        # So that no kernel or start-up file of the user's takes part.
        for name in "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR":
            patch.setenv(name, str(folder / name))
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def value_of(outputs):
    """Return the forms, by media type, of the one thing that a cell shows besides what it prints."""
    (shown,) = [output for output in outputs if output.output_type != "stream"]
    return shown.data


def page_of(outputs):
    return html.fromstring(value_of(outputs)["text/html"])


def printed_by(outputs):
    return "".join(output.text for output in outputs if output.get("name") == "stdout")


def picture_of(outputs):
    encoded = value_of(outputs).get("image/png")
    if encoded is None:
        (source,) = page_of(outputs).xpath("//img/@src")
        encoded = source.removeprefix("data:image/png;base64,")
    return Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB")


def rows_of(outputs):
    return [[cell.text_content() for cell in row] for row in page_of(outputs).xpath("//table//tr")]


def test_the_notebook_is_valid_and_stores_no_outputs():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    assert [cell.id for cell in notebook.cells if cell.get("outputs") or cell.get("execution_count")] == []


@pytest.mark.parametrize("cell", ["layout", "plot", "draw", "edit"])
def test_a_cell_shows_a_picture(outputs, cell):
    picture = picture_of(outputs[cell])
    assert min(picture.size) > 200
    assert picture.getcolors(maxcolors=16) is None, "it is nearly blank"


def test_traces_show_as_a_table(outputs):
    header, *rows = rows_of(outputs["traces"])
    steps = [dict(zip(header, row)) for row in rows]
    (training,) = [step for step in steps if step["step"] == "train"]
    recalled = [step["answer"] for step in steps if step["step"] == "recall"]
    assert recalled == ["00", training["y"]]


def test_a_report_shows_its_verdict_and_a_table_of_mismatches(outputs):
    assert page_of(outputs["verify"]).findtext(".//strong") == "PASS"
    assert page_of(outputs["edit"]).findtext(".//strong") == "FAIL"
    assert "is in clock zone 1, not 3" in page_of(outputs["edit"]).text_content()
    header, first, *_ = rows_of(outputs["edit"])
    assert first[header.index("signal")] == "M2"


@pytest.mark.parametrize("cell", ["layout", "verify", "traces", "edit"])
def test_a_value_is_short_as_plain_text(outputs, cell):
    assert len(value_of(outputs[cell])["text/plain"]) < 300


def test_the_testbench_reads_what_it_trained(outputs):
    assert "{'M1': 0, 'M2': 1, 'z1_out': 0, 'z2_out': 1}" in printed_by(outputs["testbench"])


def test_only_lmax_forgives_a_stray_bit(outputs):
    assert printed_by(outputs["recall"]) == "willshaw 00\nlmax 10\n"


@pytest.mark.usefixtures("outputs")
def test_the_drawing_and_the_report_are_written(folder):
    assert "<svg" in (folder / "tour.svg").read_text(encoding="utf-8")
    report = html.parse(folder / "tour.html").getroot().text_content()
    assert report.index("FAIL") < report.index("PASS")
