"""Tells the files that qcacmm wrote from all others, so that a command replaces only its own earlier output."""

import mmap
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from qcacmm.errors import QcacmmError
from qcacmm.formats.files import explained, is_unedited


class Kind(NamedTuple):
    """A kind of output. `mark` matches from the first byte of ours, and of no other program's.

    People edit the kinds that are `stamped`, so those must also still match the checksum in their last line.
    """

    name: str
    mark: bytes
    stamped: bool = False


GRID_TITLE = "# A QCA layout, as a text grid of qcacmm."
LAYOUT = Kind("a layout", rb"\[VERSION\]|" + re.escape(GRID_TITLE.encode()), stamped=True)
VECTORS = Kind("a vector table", rb"%%VECTOR TABLE%%", stamped=True)
OPTIONS = Kind("an option file", rb"\[\w+_OPTIONS\]", stamped=True)
TABLE = Kind("a table", rb"", stamped=True)
_VERILOG = Kind("a Verilog module", rb"// The netlist of a QCA layout", stamped=True)
JUNIT = Kind("a JUnit report", rb'<\?xml.{0,1000}<testsuite name="qcacmm verify"')

FIGURES = ".svg", ".png", ".pdf"
"""The extensions of a still picture."""

_PAGE = Kind("a report", rb"<!DOCTYPE html>.{0,1000}<title>qcacmm verify")
BY_SUFFIX = {
    ".html": _PAGE,
    ".htm": _PAGE,
    ".v": _VERILOG,
    ".sv": _VERILOG,
    # QCADesigner ends each line of samples with a space, and we do not.
    ".sim": Kind("results", rb"\[SIMULATION_OUTPUT\].{0,1000}?\[TRACE_DATA\]\s+(\S+ ){4}\S+\r?\n"),
    ".csv": Kind("traces", rb"sample,cycle,([^\n]*,)?CLOCK 0,CLOCK 1,CLOCK 2,CLOCK 3\r?\n"),
    ".vcd": Kind("traces", rb"\$timescale [^\n]*\n\$version qcacmm \$end"),
    # A zip file ends with the list of its members.
    ".npz": Kind("traces", rb"PK.{28}names\.npy.*clocks_j\.npy.{,99}converged\.npy.{,99}held\.npy.{,199}\Z"),
    # An editor keeps a figure's metadata, but starts the file in its own way. So does a paper that includes the figure.
    ".svg": Kind("a figure", rb'<\?xml [^\n]*\n<!DOCTYPE svg PUBLIC "[^\n]*\n  ".{0,1000}<dc:title>qcacmm</dc:title>'),
    ".pdf": Kind("a figure", rb"%PDF-1\.4\n%\xac\xdc \xab\xba\n.*/Creator \(qcacmm\)"),
    ".png": Kind("a figure", rb"\x89PNG.{33}tEXtSoftware\0qcacmm"),
    ".gif": Kind("an animation", rb"GIF89a.{0,1000}!\xfe\x06qcacmm\0"),
}
"""The kinds whose format is chosen by the extension."""


def is_replaceable(path: Path, kind: Kind) -> bool:
    """Tell whether nothing is lost if a file of `kind` is written at `path`."""
    with explained(path):
        if not path.is_file() or path.stat().st_size == 0:
            return True
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            marked = bool(re.match(kind.mark, content, re.DOTALL))
    return marked and (not kind.stamped or is_unedited(path))


def refuse_others(outputs: Iterable[tuple[Path, Kind]]) -> None:
    """Refuse to go on if any path holds something other than our own unedited file of its kind."""
    for path, kind in outputs:
        if not is_replaceable(path, kind):
            cause = f"qcacmm did not write it as {kind.name}, or it has been edited"
            raise QcacmmError(f"{cause}; choose another name, or use --force to overwrite it", path)
