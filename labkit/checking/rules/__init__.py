"""Rules that say whether a value means the same as the expected one, whatever its form."""

from labkit.checking.rules.base import Mismatch, Parts, Rule
from labkit.checking.rules.clusters import DistinctRows, Inversion, KMeansFit, Partition, Tree
from labkit.checking.rules.order import AnyOrder, InOrder
from labkit.checking.rules.tables import Choice, Close, Members, Number, Rows, UpToSign

__all__ = [
    "AnyOrder",
    "Choice",
    "Close",
    "DistinctRows",
    "InOrder",
    "Inversion",
    "KMeansFit",
    "Members",
    "Mismatch",
    "Number",
    "Partition",
    "Parts",
    "Rows",
    "Rule",
    "Tree",
    "UpToSign",
]
