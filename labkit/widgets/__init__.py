"""Figures to move. Beside `explorer` and `source`, each module holds a chapter's explorers."""

from labkit.widgets.explorer import Choice, Explorer, Frame, Slider
from labkit.widgets.source import show_source

__all__ = ["Choice", "Explorer", "Frame", "Slider", "show_source"]
