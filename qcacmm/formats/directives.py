"""Comments by which a table states its own timing: `# hold=2`, `# latency=3` and `# latency=NAME=3`.

In Verilog they start with `//`.
"""

import re
from typing import NamedTuple

from qcacmm import limits
from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike
from qcacmm.model.checks import Latency

# A spreadsheet may quote the comment, and pads its row with separators.
_LINE = re.compile(r'[\s"]*(?:#|//)\s*(hold|latency)\s*=', re.IGNORECASE)
_DIRECTIVE = re.compile(r'\b(hold|latency)\s*=\s*(?:([^\s=,;"]+)\s*=\s*)?([^\s,;|"]*)', re.IGNORECASE)
_RANGES = {"hold": (1, limits.HOLD), "latency": (-1, limits.CYCLES)}


class Directives(NamedTuple):
    hold: int
    latency: Latency


def parse_directives(text: str, path: PathLike) -> Directives:
    values: dict[tuple[str, str], int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not _LINE.match(line):
            continue
        for key, name, value in _DIRECTIVE.findall(line):
            key = key.lower()
            cycles = _parse_cycles(key, name, value, path, number)
            if values.setdefault((key, name), cycles) != cycles:
                raise QcacmmError(f"an earlier comment gives another {key}; keep one", path, number)
    named = {name: cycles for (_, name), cycles in values.items() if name}
    common = values.get(("latency", ""))
    if named and common is not None:
        raise QcacmmError("give one latency for all outputs, or one for each by name, not both", path)
    return Directives(values.get(("hold", ""), 1), named or common)


def _parse_cycles(key: str, name: str, value: str, path: PathLike, line: int) -> int:
    least, most = _RANGES[key]
    in_range = re.fullmatch(r"-?[0-9]{1,9}", value) and least <= int(value) <= most
    if not in_range or (name and key == "hold"):
        raise QcacmmError(f"{key} is {quote(value)}; use a whole number from {least} to {most:,}", path, line)
    return int(value)
