import numpy as np
import pytest


@pytest.fixture(scope="session")
def awkward_tables():
    """Small tables, each with a K: smooth, full of ties and duplicates, or heavy-tailed."""
    rng, tables = np.random.default_rng(0), []
    for _ in range(30):
        shape = rng.choice([3, 10, 40, 129, 300]), rng.integers(1, 7)
        for X in (
            rng.normal(size=shape),
            rng.integers(3, size=shape).astype(float),
            rng.integers(6, size=shape) / 10,
            rng.standard_cauchy(shape),
        ):
            tables.append((X, int(rng.integers(min(len(np.unique(X, axis=0)), 15))) + 1))
    return tables
