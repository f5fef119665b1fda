"""Builds XML and HTML elements in which users' text stays text."""

import base64
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from lxml import etree

if TYPE_CHECKING:
    from qcacmm.drawing.canvas import Png

Element = etree._Element

_FORBIDDEN = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
"""The characters that XML cannot hold."""


def add(parent: Element, tag: str, text: object = None, /, **attributes: Any) -> Element:
    """Append an element, and `fill` it."""
    return fill(etree.SubElement(parent, tag), text, **attributes)


def fill(element: Element, text: object = None, /, **attributes: Any) -> Element:
    """Set text and attributes. Characters that XML cannot hold become U+FFFD, and `class_` names the class."""
    for name, value in attributes.items():
        element.set(name.removesuffix("_"), _legal(value))
    if text is not None:
        element.text = _legal(text)
    return element


def fill_table(table: Element, rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    if header:
        _add_row(table, "th", header)
    for row in rows:
        _add_row(table, "td", row)


def fill_image(image: Element, png: "Png") -> None:
    """Put a picture into the element itself, so that the page needs no other file."""
    fill(image, width=png.width_px, src="data:image/png;base64," + base64.b64encode(png.data).decode())


def _add_row(table: Element, tag: str, cells: Sequence[object]) -> None:
    row = add(table, "tr")
    for cell in cells:
        add(row, tag, cell)


def _legal(value: object) -> str:
    return _FORBIDDEN.sub("\N{REPLACEMENT CHARACTER}", str(value))
