"""Do once, in the fork server, the slow things that every notebook would otherwise repeat."""

import gc
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from numba.core.caching import Cache
from numba.core.dispatcher import Dispatcher
from threadpoolctl import ThreadpoolController

import labkit
from autograder.sandbox.shell import Shell
from labkit.warm import warm

_REHEARSAL = """
import matplotlib.pyplot as plt, pandas as pd, seaborn as sns, sklearn.cluster, labkit
table = labkit.load("iris")[::10]
display(pd.crosstab(table["Species"], table["Petal.Width"] > 1))
sklearn.cluster.KMeans(2).fit(table.iloc[:, :4])
sns.scatterplot(table, x="Petal.Length", y="Petal.Width", hue="Species")
labkit.plots.clusters(table, table["Species"], "Petal.Length", "Petal.Width")
"""


def preload() -> Shell:
    shell = Shell.start()
    # A module that defines kernels can only be imported where their cache can be written.
    for module in pkgutil.walk_packages(labkit.__path__, "labkit."):
        if not module.name.startswith(("labkit.book", "labkit.site")):  # these need extras
            import_module(module.name)
    with suppress(Exception):  # a method that fails is a matter for the cells that use it
        warm()
    Cache.save_overload = lambda *_: None  # type: ignore[method-assign]
    ThreadpoolController._load_libraries = lambda _: None  # it reads /proc; each pool has 1 thread
    shell.collect(wanted=True)
    shell.run_cell(_REHEARSAL)
    shell.reset()
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    gc.freeze()  # a collection would touch, and so copy, every page in every child
    return shell


def kernel_caches() -> set[Path]:
    """The folders that hold labkit's compiled code."""
    modules = [module for name, module in sys.modules.items() if name.startswith("labkit.")]
    things = [thing for module in modules for thing in vars(module).values()]
    caches = {thing.stats.cache_path for thing in things if isinstance(thing, Dispatcher)}
    return {Path(cache) for cache in caches if cache}
