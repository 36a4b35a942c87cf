"""Grading on Gradescope: `packing` makes the zip, and `harness` is what runs in its container."""
