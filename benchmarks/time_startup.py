"""A new process: import, then the first fit, with the compile cache cold and warm."""

import os
import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.timing import Row, timed

FIRST_FIT = """
from {module} import KMeans
import numpy as np
X = np.random.default_rng(0).normal(size=(150, 4)) + np.repeat([[0], [9], [18]], 50, axis=0)
print(KMeans(3, n_init=25, random_state=0).fit(X).inertia_)
"""


def first_fit(module, cache):
    command = [sys.executable, "-c", FIRST_FIT.format(module=module)]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return float(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def rows(options):
    with tempfile.TemporaryDirectory() as cache:
        cold, _ = timed(lambda: first_fit("labkit", cache), budget=1e-9)
        warm, ours = timed(lambda: first_fit("labkit", cache), budget=8)
        peer, theirs = timed(lambda: first_fit("sklearn.cluster", cache), budget=8)
    yield Row("Import and first fit, cold cache", cold, target=10)
    agrees = np.isclose(ours, theirs)
    yield Row("Import and first fit, warm cache", warm, "scikit-learn", peer, 1 / 1.5, agrees)
