"""How far apart rows are. `metrics` has `labkit.distances`, and the other modules serve it."""
