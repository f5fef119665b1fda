"""How values show themselves in a notebook. The model cannot draw, so a higher layer registers a renderer."""

from collections.abc import Callable

_renderer: Callable[[object], str] | None = None


def register_renderer(renderer: Callable[[object], str]) -> None:
    """Set the function that turns a `Displayed` value into HTML."""
    global _renderer
    _renderer = renderer


class Displayed:
    """A value that Jupyter shows as a picture or a table. Without a renderer, Jupyter falls back on its `repr`."""

    def _repr_html_(self) -> str | None:
        return _renderer(self) if _renderer else None
