"""The kinds of layer in a layout file."""

from enum import IntEnum


class LayerType(IntEnum):
    """The numbers are QCADesigner's."""

    SUBSTRATE = 0
    CELLS = 1
    DRAWING = 3
