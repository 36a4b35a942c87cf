"""The same results with numba and without it, and no numba at all for ordinary work."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from scipy.cluster import hierarchy

import labkit
from labkit import primitives

WORK = {
    "ward": lambda X: labkit.linkage(X, "ward"),
    "centroid": lambda X: labkit.linkage(X, "centroid"),
    "single": lambda X: labkit.linkage(X, "single"),
    "average": lambda X: labkit.linkage(X, "average"),
    "complete": lambda X: labkit.linkage(X, "complete"),
    "single, given": lambda X: labkit.linkage(labkit.distances(X), "single"),
    "ward, given": lambda X: labkit.linkage(labkit.distances(X), "ward"),
    "manhattan": lambda X: labkit.distances(X, "manhattan"),
    "maximum": lambda X: labkit.linkage(X, "single", "maximum"),
    "medoids": lambda X: labkit.KMedoids(5).fit(X).medoid_indices_,
    "convex": lambda X: labkit.convex_path(X[:60], [0.1, 1, 9], tol=1e-10).centroids(1),
}
ORDINARY_WORK = """
import sys, labkit
Z = labkit.zscore(labkit.load("college").drop(columns="Private"))
labkit.silhouette(Z, labkit.KMeans(4).fit_predict(Z), "manhattan")
labkit.linkage(Z, "ward"), labkit.linkage(Z, "single"), labkit.KMedoids(4).fit(Z)
labkit.convex_path(Z.iloc[:, :2], [9])
sys.exit("numba" in sys.modules)
"""


@pytest.fixture
def all_work_is_large(monkeypatch):
    monkeypatch.delenv("LABKIT_NUMBA", raising=False)
    monkeypatch.setattr(primitives, "LARGE_WORK", 0)
    monkeypatch.setattr("labkit.hierarchy.agglomerative.HEAD_START", 1000)


@pytest.mark.slow
@pytest.mark.parametrize("columns", [2, 9])
@pytest.mark.parametrize("name", WORK)
def test_the_twins_give_the_same_results(name, columns, all_work_is_large, monkeypatch):
    pytest.importorskip("numba")
    X = np.random.default_rng(0).normal(size=(1100, columns))
    assert primitives.fastest(primitives.capped_sums, 1) is not primitives.capped_sums
    compiled = WORK[name](X)
    monkeypatch.setenv("LABKIT_NUMBA", "0")
    assert primitives.fastest(primitives.capped_sums, 1) is primitives.capped_sums
    np.testing.assert_allclose(
        compiled, WORK[name](X), rtol=1e-9, atol=1e-5 if name == "convex" else 0
    )


def test_large_work_is_done_without_numba_if_it_is_missing(all_work_is_large, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.delitem(sys.modules, "labkit.accelerator", raising=False)
    X = np.random.default_rng(0).normal(size=(50, 3))
    np.testing.assert_allclose(labkit.linkage(X, "ward"), hierarchy.linkage(X, "ward"))
    assert "labkit.accelerator" not in sys.modules


@pytest.mark.slow
def test_ordinary_work_never_imports_numba():
    subprocess.run([sys.executable, "-c", ORDINARY_WORK], check=True)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends a signal")
@pytest.mark.parametrize("name", ["average", "ward", "medoids", "convex"])
def test_ctrl_c_in_compiled_code_is_an_ordinary_interrupt(name, all_work_is_large):
    pytest.importorskip("numba")
    X = np.random.default_rng(0).normal(size=(1100, 9))
    WORK[name](X)
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in np.linspace(0.001, 0.03, 40):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay, 2)  # again, if a finaliser takes it
                while True:
                    WORK[name](X)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
