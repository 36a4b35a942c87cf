import base64
import io

import pytest
from matplotlib.image import imread

from labkit.widgets import Choice, Explorer, Slider


@pytest.fixture
def drawn():
    return []


@pytest.fixture
def explorer(drawn):
    def draw(figure, size, word):
        drawn.append((size, word))
        figure.text(0.2, 0.4, word, size=size)
        return f"<{word}> at {10 // (40 - size)}"

    controls = [
        Slider("size", "Size", [10, 30, 40], 30),
        Choice("word", "Word", {"A": "a", "B": "b"}),
    ]
    return Explorer(draw, controls, "A letter", figsize=(2, 1))


def test_frames_are_pictures_drawn_once(explorer, drawn):
    image, caption = explorer.frame()
    assert imread(io.BytesIO(image)).shape[:2] == (110, 220)
    assert caption == "<a> at 1"
    assert explorer.frame(word="a", size=30).image == image != explorer.frame(word="b").image
    assert drawn == [(30, "a"), (30, "b")]


def test_combinations_cover_every_setting(explorer, drawn):
    expected = [{"size": size, "word": word} for size in (10, 30, 40) for word in "ab"]
    assert list(explorer.combinations()) == expected
    assert not drawn
    explorer.controls[0].in_book = False
    assert list(explorer.combinations()) == [{"size": 30, "word": word} for word in "ab"]


def test_moving_a_control_shows_that_frame_and_its_caption_as_text(explorer):
    controls, image, caption = explorer.widget.children
    slider, choice = controls.children
    assert (slider.description, slider.value, choice.label) == ("Size", 30, "A")
    assert bytes(image.value) == explorer.frame().image
    slider.value, choice.value = 10, "b"
    assert bytes(image.value) == explorer.frame(size=10, word="b").image
    assert caption.value.endswith('aria-label="A letter"></span>&lt;b&gt; at 0')


def test_a_failed_drawing_is_reported_under_the_figure(explorer):
    caption = explorer.widget.children[-1]
    with pytest.raises(ZeroDivisionError):
        explorer.inputs["size"].value = 40
    assert "could not be drawn" in caption.value


def test_a_cell_shows_the_widget_with_a_still_picture(explorer, monkeypatch):
    outputs = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: outputs.append(bundle))
    explorer._ipython_display_()
    shown, stand_in = outputs
    assert shown["image/png"] in stand_in["text/html"]
    assert shown["application/vnd.jupyter.widget-view+json"]["model_id"] == explorer.widget.model_id
    assert base64.b64decode(shown["image/png"]) == explorer.frame().image
    assert shown["text/plain"] == "A letter"


def test_control_texts_and_defaults():
    slider = Slider("x", "X", [0.1 + 0.2, 0, 12345.6], default=0)
    assert (slider.texts, slider.default) == (["0.3", "0", "12,346"], 0)


def test_mistakes_are_named(explorer):
    with pytest.raises(ValueError, match="size cannot be 11"):
        explorer.frame(size=11)
    with pytest.raises(ValueError, match="no control 'colour'"):
        explorer.frame(colour=1)
    with pytest.raises(ValueError, match="at least one value"):
        Slider("k", "K", [])
    with pytest.raises(ValueError, match="a name of its own"):
        Explorer(print, explorer.controls * 2, "Twice")
