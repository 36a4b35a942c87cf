"""Count the starts that an answer gives to labkit's or scikit-learn's K-means."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

import numpy as np


@contextmanager
def counting_starts() -> Iterator[Counter[Any]]:
    """Count for each table and K, so that 25 fits of one start each are as good as one of 25."""
    starts: Counter[Any] = Counter()
    with ExitStack() as stack:
        for module in "labkit.kmeans", "sklearn.cluster":
            if model := getattr(sys.modules.get(module), "KMeans", None):
                stack.enter_context(_counted(model, starts))
        yield starts


@contextmanager
def _counted(model: Any, starts: Counter[Any]) -> Iterator[None]:
    fit, inherited = model.fit, "fit" not in vars(model)

    @wraps(fit)
    def counted_fit(self: Any, X: Any, *args: Any, **options: Any) -> Any:
        fitted = fit(self, X, *args, **options)
        if self.n_clusters > 1:  # one cluster comes out the same from any start
            problem = self.n_clusters, np.asarray(X, dtype=float).tobytes()
            drawn = isinstance(self.init, str) or callable(self.init)
            starts[problem] += int(getattr(self, "_n_init", self.n_init)) if drawn else 1
        return fitted

    model.fit = counted_fit
    try:
        yield
    finally:
        if inherited:
            del model.fit
        else:
            model.fit = fit
