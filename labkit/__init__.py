"""A small clustering library written to be read, and the checks of the course's labs.

Each name is imported on first use, so `import labkit` is quick and loads no plotting.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "datasets": ["load"],
    "scaling": ["zscore"],
    "distance.metrics": ["distances"],
    "splits": ["median_splits"],
    "kmeans": ["KMeans", "KMedians"],
    "kmedoids": ["KMedoids"],
    "hierarchy": ["linkage", "divisive", "cut"],
    "convex": ["convex_weights", "convex_path", "ConvexClustering"],
    "measures.agreement": ["jaccard", "jaccard_chance", "adjusted_rand", "crosstab"],
    "measures.quality": ["wcss", "silhouette", "compactness", "separability", "connectedness"],
    "measures.choosing": ["gap_statistic", "stability", "choose_k"],
    "measures.profiles": ["profile"],
    "checking.finding": ["load_checks"],
    "student.progress": ["progress"],
    "student.solutions": ["solution"],
    "student.workspace": ["update"],
    "checking.rules.forms": ["tidy"],
    "checking.feedback": ["check", "hint"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
_SUBPACKAGES = ["plots", "widgets"]

__all__ = [*_HOME_OF, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _HOME_OF:
        globals()[name] = getattr(import_module(f"labkit.{_HOME_OF[name]}"), name)
        return globals()[name]
    if name in _SUBPACKAGES or name in _HOMES:
        return import_module(f"labkit.{name}")
    raise AttributeError(f"module 'labkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
