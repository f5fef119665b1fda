"""Copies a Verilog file, and those that it includes, into a folder where Yosys can read them.

The copies are UTF-8 under names of our own, so no name of the user's reaches Yosys' script. Each line keeps its number.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import PathLike, as_path, read_text

_COPY = re.compile(r"\bsource([0-9]+)\.v(?::([0-9]+))?")
# Each pattern is searched for along with this one, so that it finds nothing inside these.
_PASSED_OVER = r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|\\\S+"""
_FILE_NAME = r'(?P<command>`include\s*|\$readmem[bh]\s*\(\s*)"(?P<name>[^"\n]+)"'
_MODULE_NAME = r"\bmodule\s+(?:[\w$]++|\\\S++)\s*"
_TESTBENCH = rf"{_MODULE_NAME}(?:\(\s*\)\s*)?;(?:{_PASSED_OVER}|(?!\bendmodule\b).)*+(?:endmodule(?:\s*:\s*\w+)?|\Z)"
_PLAIN_PORTS = re.compile(rf"{_MODULE_NAME}\(([\w\s,\\]*)\)")
_PLAIN_DECLARATION = re.compile(r"^[ \t]*(?:input|output)\s([\w\s,]*+);", re.MULTILINE)
_BARE_NUMBER = r"(?<![\w$'\[:])[0-9]+(?![\w$'\]:])"


class Sources:
    """The user's files. The copy of the first is `FIRST`."""

    FIRST = "source0.v"

    def __init__(self, path: PathLike) -> None:
        self.paths = [as_path(path)]

    def copy_to(self, folder: Path) -> None:
        size = 0
        # The list grows as included files are found.
        for number, path in enumerate(self.paths):
            text = read_text(path, limits.VERILOG_BYTES)
            size += len(text)
            limits.check("bytes with the included files", size, limits.VERILOG_BYTES, source=str(self.paths[0]))
            text = _drop_testbenches(text)
            text = _escape_numbers(_mend_header(text))
            text = self._redirect(text, path)
            (folder / f"source{number}.v").write_text(text + "\n", encoding="utf-8", newline="\n")

    def error(self, message: str, place: str = "") -> QcacmmError:
        """Return an error at the user's file and line, given a `place` in a copy as Yosys writes it."""
        message = _COPY.sub(
            lambda match: self.paths[int(match[1])].name + (f":{match[2]}" if match[2] else ""), message
        )
        match = _COPY.search(place)
        if not match:
            return QcacmmError(message, self.paths[0])
        return QcacmmError(message, self.paths[int(match[1])], int(match[2] or 0))

    def _redirect(self, text: str, path: Path) -> str:
        """Point each `include and $readmem at a copy. A missing file is left to Yosys, as an `ifdef may skip it."""

        def rename(match: re.Match[str]) -> str:
            for folder in path.parent, self.paths[0].parent:
                target = folder / match["name"]
                if os.path.isfile(target):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                    return f'{match["command"]}"source{self._number(target)}.v"'
            return match[0]

        return _replace(_FILE_NAME, rename, text)

    def _number(self, target: Path) -> int:
        for number, path in enumerate(self.paths):
            if path.samefile(target):
                return number
        self.paths.append(target)
        return len(self.paths) - 1


def _replace(pattern: str, change: Callable[[re.Match[str]], str], text: str) -> str:
    """Replace `pattern` outside comments, strings and escaped identifiers."""
    either = f"(?P<passed>{_PASSED_OVER})|{pattern}"
    return re.sub(either, lambda match: match["passed"] or change(match), text, flags=re.DOTALL)


def _drop_testbenches(text: str) -> str:
    """Blank each module without ports. Yosys takes `forever`, `wait` and much else in a testbench for syntax errors."""
    return _replace(_TESTBENCH, lambda match: "\n" * match[0].count("\n"), text)


def _mend_header(text: str) -> str:
    """Where a lone module's header still has the old names of its ports, go by the declarations, as fiction does."""
    headers = list(_PLAIN_PORTS.finditer(text))
    if len(headers) != 1 or text.count("endmodule") != 1:
        return text
    start, end = headers[0].span(1)
    listed = _names_in([text[start:end]])
    declared = _names_in(_PLAIN_DECLARATION.findall(text, end))
    stale = set(listed) - set(declared)
    if not stale or len(listed) != len(declared) or not stale.isdisjoint(re.findall(r"\\?\w+", text[end:])):
        return text
    return text[:start] + ", ".join(declared) + "\n" * text.count("\n", start, end) + text[end:]


def _names_in(lists: list[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",")]


def _escape_numbers(text: str) -> str:
    """Mend ports that are bare numbers, which is no Verilog, but is how ABC wrote the ISCAS benchmarks."""
    numbers = {port for port in _names_in(_PLAIN_PORTS.findall(text)) if port.isdecimal()}
    if not numbers:
        return text
    return _replace(_BARE_NUMBER, lambda match: f"\\{match[0]} " if match[0] in numbers else match[0], text)
