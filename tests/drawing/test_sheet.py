"""The page on which a layout is drawn."""

import numpy as np
import pytest
from circuits import classic, drawn, edited, majority, saved, wire
from matplotlib.text import Text
from PIL import Image

import qcacmm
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


def texts(artist):
    return [text.get_text() for text in artist.findobj(Text)]


def test_axes_count_nm_and_a_pin_shows_its_zone():
    axes = layer_axes(draw_layout(drawn(">a 0 0 1 1 2 2 3 3y"), Style()), 0)
    assert {"x (nm)", "y (nm)", "120", "200"} <= set(texts(axes))
    assert [text.get_text() for text in axes.texts] == ["a", "0", "y", "3"]


@pytest.mark.parametrize("keywords", [{}, {"overlay": True, "grey": True}, {"at": 2.5}])
def test_annotations_name_each_part_once(keywords):
    found = texts(qcacmm.draw(classic(), annotate=True, **keywords))
    assert [found.count(name) for name in ("AND", "OR", "loop", "multilayer crossing")] == [2, 1, 1, 3]
    assert {"majority gate (3)", "flow"} <= set(found)
    assert "AND" not in texts(qcacmm.draw(classic(), **keywords))


def test_arrows_point_with_the_flow_and_an_outline_surrounds_its_gate():
    *_, outlines, arrows = layer_axes(qcacmm.draw(majority(), annotate=True), 0).collections
    box = outlines.get_paths()[0].get_extents()
    assert box.contains(140, 140) and box.contains(180, 180) and not box.contains(120, 160)
    for arrow in arrows.get_paths():
        tip, left, right = arrow.vertices[:3]
        # Every signal approaches the output, at 320,160.
        assert np.hypot(*(tip - (320, 160))) < np.hypot(*((left + right) / 2 - (320, 160)))


def test_annotate_takes_settings_and_keeps_a_grey_picture_grey(cli):
    saved(majority("-"), "m.qca")
    cli("draw m.qca --annotate --grey --radius 50 -o m.png")
    assert np.ptp(np.asarray(Image.open("m.png").convert("RGB")), axis=2).max() == 0
    cli("draw m.qca --annotate --cycles 1:2 -o m.gif")
    assert "is for a simulation" in cli("draw m.qca --annotate --seed 3 -o m.svg", code=2).stderr


def test_a_huge_picture_keeps_its_outlines_and_counts_and_says_what_it_lacks():
    layout = majority("-")
    for site in range(1, 40):
        layout = layout.add_cell((100 + 700 * site, 1000, 0))
    found = texts(qcacmm.draw(layout, annotate=True))
    assert "majority gate (1)" in found and "AND" not in found and "flow" not in found
    assert any("too small for the parts' names and for arrows" in text for text in found)
