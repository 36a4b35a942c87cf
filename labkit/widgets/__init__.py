"""Figures to move. Each module beside `explorer` holds the explorers of one chapter."""

from labkit.widgets.explorer import Choice, Explorer, Frame, Slider

__all__ = ["Choice", "Explorer", "Frame", "Slider"]
