"""Builds XML and HTML elements in which users' text stays text."""

import re
from typing import Any

from lxml import etree

_FORBIDDEN = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def add(parent: etree._Element, tag: str, text: object = None, /, **attributes: Any) -> etree._Element:
    """Append an element. Characters that XML cannot hold become U+FFFD, and `class_` names the attribute class."""
    element = etree.SubElement(parent, tag, {key.rstrip("_"): _legal(value) for key, value in attributes.items()})
    element.text = None if text is None else _legal(text)
    return element


def _legal(value: object) -> str:
    return _FORBIDDEN.sub("\N{REPLACEMENT CHARACTER}", str(value))
