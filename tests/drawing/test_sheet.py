"""The page on which a layout is drawn."""

from circuits import edited, wire

from qcacmm.drawing.layout import draw_layout
from qcacmm.drawing.sheet import Style, layer_axes


def test_each_layer_has_a_panel_in_nm_unless_all_share_one():
    layout = edited(wire(), 5, layer=2)
    figure = draw_layout(layout, Style())
    assert [layer_axes(figure, layer) for layer in (0, 1, 2)] == [figure.axes[0], figure.axes[0], figure.axes[1]]
    left, right = layer_axes(figure, 2).get_xlim()
    assert left < 100 < 300 < right
    overlaid = draw_layout(layout, Style(overlay=True))
    assert layer_axes(overlaid, 2) is layer_axes(overlaid, 0)
