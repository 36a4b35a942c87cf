"""A figure with controls. One drawing function serves the live widget and the book's frames."""

import base64
import gc
import html
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

DPI = 110
CACHED_FRAMES = 256
WIDGET = "application/vnd.jupyter.widget-view+json"

# A widget lives in the kernel, so in a notebook that is opened again JupyterLab shows an error in
# its place. These rules hide that error, and uncover a still picture that was saved beside it.
_NO_WIDGET = ".jp-OutputArea-child:has(> .lm-Panel.jp-OutputArea-output):not(:has(.widget-box))"
_STAND_IN_STYLE = (
    f"{_NO_WIDGET} + * .labkit-still {{ display: block !important }} "
    f"{_NO_WIDGET}:has(+ * .labkit-still) {{ display: none }}"
)


class Control:
    """One setting of an explorer.

    Parameters
    ----------
    name : str
        The keyword under which the drawing function receives the value.
    label : str
        What the reader sees beside the control.
    values : iterable or dict
        Every value it can take. A dict maps the text to show to the value.
    default : optional
        The value to start at; otherwise the first.
    in_book : bool
        False holds it at its default in the book, which stores a picture for every setting.
    """

    def __init__(
        self,
        name: str,
        label: str,
        values: Iterable[Any],
        default: Any = None,
        in_book: bool = True,
    ) -> None:
        self.name, self.label, self.in_book = name, label, in_book
        if isinstance(values, Mapping):
            self.texts, self.values = [str(text) for text in values], list(values.values())
        else:
            self.values = list(values)
            self.texts = [_text(value) for value in self.values]
        if not self.values:
            raise ValueError(f"The control {name!r} needs at least one value.")
        self.default = self.values[0 if default is None else self.position(default)]

    def position(self, value: Any) -> int:
        """Where `value` stands among the control's values."""
        if value not in self.values:
            raise ValueError(f"{self.name} cannot be {value!r}. Choose from {self.values}.")
        return self.values.index(value)


class Slider(Control):
    """A `Control` whose values have an order."""


class Choice(Control):
    """A `Control` whose values are picked from a list."""


class Frame(NamedTuple):
    """What an explorer shows at one setting: a PNG image and a line of plain text."""

    image: bytes
    caption: str


class Explorer:
    """A figure that is redrawn as its controls move. End a cell with it to show it.

    Parameters
    ----------
    draw : callable
        `draw(figure, **values)` draws on an empty matplotlib Figure, without pyplot, and may
        return a caption. The same values must give the same picture, since frames are kept.
    controls : list of Slider or Choice
    alt : str
        What the figure shows, for a reader who cannot see it.
    figsize : (float, float)
        Width and height in inches.
    """

    def __init__(
        self,
        draw: Callable[..., str | None],
        controls: Sequence[Control],
        alt: str,
        figsize: tuple[float, float] = (7, 4.2),
    ) -> None:
        self.draw, self.controls, self.alt, self.figsize = draw, list(controls), alt, figsize
        self._names = [control.name for control in self.controls]
        if len(set(self._names)) < len(self._names):
            raise ValueError(f"Each control needs a name of its own, but they are {self._names}.")
        self._frame_at = lru_cache(CACHED_FRAMES)(self._render)

    def frame(self, **values: Any) -> Frame:
        """The image and caption at these values. Controls left out take their defaults."""
        if unknown := sorted(values.keys() - self._names):
            raise ValueError(f"There is no control {unknown[0]!r}. Choose from {self._names}.")
        return self._frame_at(*(c.position(values.get(c.name, c.default)) for c in self.controls))

    def combinations(self) -> Iterator[dict[str, Any]]:
        """Every setting in the book, as keywords for `frame`. The last control changes fastest."""
        offered = [c.values if c.in_book else [c.default] for c in self.controls]
        for values in itertools.product(*offered):
            yield dict(zip(self._names, values, strict=True))

    def picture(self, values: Mapping[str, Any]) -> tuple[Image.Image, str]:
        """Draw one of the `combinations` afresh. Return its pixels and its caption."""
        _set_libraries_aside()
        figure = Figure(figsize=self.figsize, dpi=DPI, layout="constrained", facecolor="white")
        canvas = FigureCanvasAgg(figure)
        caption = self.draw(figure, **values)
        pixels, size = canvas.print_to_buffer()  # savefig would draw twice
        image = Image.frombytes("RGBA", size, pixels).convert("RGB")
        return image, caption if isinstance(caption, str) else ""

    def _render(self, *positions: int) -> Frame:
        values = {c.name: c.values[i] for c, i in zip(self.controls, positions, strict=True)}
        image, caption = self.picture(values)
        png = io.BytesIO()
        image.save(png, "png", compress_level=3)
        return Frame(png.getvalue(), caption)

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """The ipywidgets controls by name. Setting one's `value` redraws `widget`."""
        return {control.name: _input_for(control) for control in self.controls}

    @cached_property
    def widget(self) -> Any:
        """The live view, an ipywidgets box of the controls, the image and the caption."""
        import ipywidgets

        image = ipywidgets.Image(format="png", layout={"max_width": "100%"})
        caption = ipywidgets.HTML()
        # An Image has no alt text, and a tooltip stops JupyterLab from drawing it.
        alt = f'<span role="img" aria-label="{html.escape(self.alt)}"></span>'

        def redraw(_change: Any = None) -> None:
            try:
                frame = self._frame_at(*(control.index for control in self.inputs.values()))
            except Exception as error:
                # JupyterLab hides a callback's traceback, which would leave a stale picture.
                caption.value = html.escape(f"This setting could not be drawn: {error}")
                raise
            image.value, caption.value = frame.image, alt + html.escape(frame.caption)

        redraw()
        for control in self.inputs.values():
            control.observe(redraw, names="index")
        controls = ipywidgets.HBox(list(self.inputs.values()), layout={"flex_flow": "row wrap"})
        return ipywidgets.VBox([controls, image, caption], layout={"align_items": "flex-start"})

    def _ipython_display_(self) -> None:
        """Show the widget, with a still picture for wherever it has no kernel."""
        from IPython.display import display

        png = base64.b64encode(self.frame().image).decode()
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        stand_in = (
            f'<style>{_STAND_IN_STYLE}</style><div class="labkit-still" style="display: none">'
            f'<img src="data:image/png;base64,{png}" alt="{html.escape(self.alt)}">'
            "<p>This is a still picture. To move it, run the cells from the top down to here.</p>"
            "</div>"
        )
        display({WIDGET: view, "image/png": png, "text/plain": self.alt}, raw=True)
        display({"text/html": stand_in, "text/plain": ""}, raw=True)


@cache
def _set_libraries_aside() -> None:
    """Else clearing away old figures searches every imported module, and a redraw stalls."""
    gc.freeze()


def _input_for(control: Control) -> Any:
    import ipywidgets

    is_slider = isinstance(control, Slider)
    width = f"calc({len(control.label)}ch + 20em)" if is_slider else "max-content"
    return (ipywidgets.SelectionSlider if is_slider else ipywidgets.Dropdown)(
        options=list(zip(control.texts, control.values, strict=True)),
        index=control.position(control.default),
        description=control.label,
        style={"description_width": "initial"},
        layout={"width": width, "max_width": "100%", "margin": "2px 1.5em 2px 2px"},
    )


def _text(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
