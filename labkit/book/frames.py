"""An explorer as plain HTML controls over ready-made pictures."""

import hashlib
import io
import json
from html import escape
from pathlib import Path

from PIL.Image import Image

from labkit.widgets.explorer import Control, Explorer, Slider

FOLDER = "_frames"


def as_html(explorer: Explorer, site: Path, page: str) -> str:
    """Write every frame under `site`, and return the figure that explorer.js brings to life."""
    frames, first = [], 0
    for values in explorer.combinations():
        image, caption = explorer.picture(values)
        frames.append(("../" * page.count("/") + _save(image, site), caption))
    controls = [control for control in explorer.controls if control.in_book]
    for control in controls:
        first = first * len(control.values) + control.position(control.default)
    source, caption = frames[first]
    return (
        f'<figure class="explorer" data-frames="{escape(json.dumps(frames))}">'
        f'<div class="explorer-controls">{"".join(map(_control, controls))}</div>'
        f'<img src="{source}" alt="{escape(explorer.alt)}" width="{image.width}"'
        f' height="{image.height}">'
        f'<figcaption aria-live="polite">{escape(caption)}</figcaption></figure>'
    )


def _save(image: Image, site: Path) -> str:
    """A picture is named by its content, so settings that look the same share one file."""
    content = io.BytesIO()
    image.save(content, "webp", lossless=True, method=1, quality=20)  # here, quality means effort
    name = f"{FOLDER}/{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.webp"
    (site / FOLDER).mkdir(parents=True, exist_ok=True)
    (site / name).write_bytes(content.getvalue())
    return name


def _control(control: Control) -> str:
    start, label = control.position(control.default), escape(control.label)
    if isinstance(control, Slider):
        field = (
            f'<input type="range" min="0" max="{len(control.values) - 1}" value="{start}"'
            f' data-texts="{escape(json.dumps(control.texts))}">'
            f'<span class="explorer-value" aria-hidden="true">{escape(control.texts[start])}</span>'
        )
    else:
        options = (
            f'<option value="{at}"{" selected" if at == start else ""}>{escape(text)}</option>'
            for at, text in enumerate(control.texts)
        )
        field = f'<select aria-label="{label}">{"".join(options)}</select>'
    return f"<label><span>{label}</span>{field}</label>"
