"""Evidence on how many clusters to ask K-means for."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from labkit.compute import tracked
from labkit.distance.euclidean import rescaled
from labkit.inputs import Table, as_generator, check_count, check_n_clusters
from labkit.kmeans import KMeans
from labkit.kmeans.rows import Rows
from labkit.kmeans.search import quick_run
from labkit.measures.agreement import adjusted_rand
from labkit.measures.quality import silhouette

REFERENCE_STARTS = 3  # without structure, more starts lower the WCSS by little
RESAMPLE_STARTS = 5


def choose_k(
    X: Table,
    ks: Iterable[int] = range(1, 11),
    *,
    n_references: int = 10,
    n_resamples: int = 10,
    random_state: Any = None,
) -> pd.DataFrame:
    """Run K-means for each K and tabulate four ways to judge the result. They often disagree.

    Parameters
    ----------
    X : DataFrame or array
        The rows as they are to be clustered: nothing is scaled here.
    ks : iterable of int
    n_references, n_resamples : int
        As in `gap_statistic` and `stability`.
    random_state : int, RandomState or Generator, optional
        With an int, each row describes `KMeans(K, random_state=random_state)`.

    Returns
    -------
    DataFrame
        Indexed by K, with `wcss`, the mean `silhouette`, `gap`, `stability` and the gap's standard
        error `gap_se`. Silhouette and stability have no meaning at K = 1, where they are NaN.
    """
    check_count(n_references, "n_references", minimum=2)
    check_count(n_resamples, "n_resamples")
    fits = _Fits(X, ks, random_state)
    gap, gap_se = fits.gap(n_references)
    columns = {
        "wcss": fits.wcss * fits.unit * fits.unit,
        "silhouette": fits.silhouette(),
        "gap": gap,
        "stability": fits.stability(n_resamples),
        "gap_se": gap_se,
    }
    return pd.DataFrame(columns, index=fits.ks)


def gap_statistic(
    X: Table, ks: Iterable[int] = range(1, 11), *, n_references: int = 10, random_state: Any = None
) -> pd.DataFrame:
    """For each K, how far log WCSS lies below that of data with no clusters in it.

    The `n_references` structureless tables are uniform in the box that holds `X`, aligned with
    its principal components (Tibshirani, Walther and Hastie, 2001). Their rule is to take the
    smallest K whose gap is at least the next gap less that one's standard error.

    Returns
    -------
    DataFrame
        Indexed by K, with `gap` and its standard error `gap_se`.
    """
    check_count(n_references, "n_references", minimum=2)
    fits = _Fits(X, ks, random_state)
    gap, gap_se = fits.gap(n_references)
    return pd.DataFrame({"gap": gap, "gap_se": gap_se}, index=fits.ks)


def stability(
    X: Table, ks: Iterable[int] = range(1, 11), *, n_resamples: int = 10, random_state: Any = None
) -> pd.Series:
    """For each K, how well K-means finds the same clusters again in a resample of the rows.

    Each of `n_resamples` times, a random half of the rows is clustered and every row is assigned
    to the nearest of those centres. The result is the mean adjusted Rand index between that and
    the clustering of all rows: 1 if nothing ever changes, and NaN at K = 1, where nothing can.
    """
    check_count(n_resamples, "n_resamples")
    fits = _Fits(X, ks, random_state)
    return pd.Series(fits.stability(n_resamples), index=fits.ks, name="stability")


class _Fits:
    """K-means on all rows for each K, and the measures that start from those fits."""

    def __init__(self, X: Table, ks: Iterable[int], random_state: Any) -> None:
        self.points, self.unit = rescaled(X)
        wanted = ks if isinstance(ks, Iterable) else [ks]
        self.ks = pd.Index(sorted({check_n_clusters(k, self.points) for k in wanted}), name="K")
        if self.ks.empty:
            raise ValueError("ks is empty. Pass the values of K to try, such as range(1, 11).")
        drawn = as_generator(random_state).integers(2**63)
        self.seed = int(random_state if isinstance(random_state, Integral) else drawn)
        models = (KMeans(k, random_state=self.seed) for k in tracked(self.ks, "K-means for each K"))
        fits = {model.n_clusters: model.fit(self.points) for model in models}
        self.labels = {k: fit.labels_ for k, fit in fits.items()}
        self.wcss = np.array([fit.inertia_ for fit in fits.values()])

    def silhouette(self) -> list[float]:
        ks = tracked(self.ks, "Silhouettes")
        return [silhouette(self.points, self.labels[k]).mean() if k > 1 else np.nan for k in ks]

    def gap(self, n_references: int) -> tuple[np.ndarray, np.ndarray]:
        centred = self.points - self.points.mean(axis=0)
        components = np.linalg.svd(centred, full_matrices=False).Vh
        sides, sums = np.ptp(centred @ components.T, axis=0), []
        for rng, seeds in self._draws(n_references, REFERENCE_STARTS, "Gap statistic"):
            rows = Rows(rng.random((len(centred), len(sides))) * sides)  # WCSS ignores rotation
            sums.append([rows.objective(quick_run(rows, k, seeds)) for k in self.ks])
        with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit has a WCSS of 0
            logs = np.log(np.transpose(sums).copy())
            error = logs.std(axis=1, ddof=1) * np.sqrt(1 + 1 / n_references)
            return logs.mean(axis=1) - np.log(self.wcss), error

    def stability(self, n_resamples: int) -> np.ndarray:
        everyone, totals = Rows(self.points), np.where(self.ks > 1, 0, np.nan)
        for rng, seeds in self._draws(n_resamples, RESAMPLE_STARTS, "Stability"):
            half = Rows(self.points[rng.permutation(len(self.points))[::2]])
            distinct = np.unique(half.X, axis=0)  # if there are k or fewer, each is its own centre
            for place in np.flatnonzero(self.ks > 1):
                k = self.ks[place]
                centres = quick_run(half, k, seeds).centroids if len(distinct) > k else distinct
                totals[place] += adjusted_rand(self.labels[k], everyone.nearest(centres))
        return totals / n_resamples

    def _draws(self, times: int, starts: int, title: str) -> Iterator[tuple[Generator, list[int]]]:
        """For each trial, a generator for its rows and seeds for its starts, the same for all K."""
        for seed in tracked(np.random.SeedSequence(self.seed).spawn(times), title):
            yield np.random.default_rng(seed), seed.generate_state(starts).tolist()
