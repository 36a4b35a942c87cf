import numpy as np
from sklearn.cluster import AgglomerativeClustering

import labkit


def parts(frame, tree, k):
    return sorted("".join(part.index) for _, part in frame.groupby(labkit.cut(tree, k)))


# Five numbers
assert small_tree[:, :2].tolist() == [[0, 1], [2, 5], [3, 4], [6, 7]]
for merge, height in zip(
    ["A with B", "AB with C", "D with E", "ABC with DE"], small_tree[:, 2], strict=True
):
    says(f"| {merge} | {height:g} |")
assert "BD" in "".join(five.index[hierarchy.leaves_list(small_tree)])
chained = labkit.linkage(five, "single")
says(
    "{} and {}. After A joins B at {:g} and C joins them at {:g}".format(
        *parts(five, chained, 2), *chained[:2, 2]
    )
)
says(f"only {chained[2, 2]:g} from D")
says(f"E joins last, at {chained[3, 2]:g}")
says("The split is {} and {}".format(*parts(five, labkit.divisive(five), 2)))
says(f"D is on average {(7 - five['x'][:3]).mean():.2f} from")
assert labkit.divisive(five)[-1, 2] == np.ptp(five["x"])

# Eight points
grown = {method: labkit.linkage(eight, method) for method in methods}
costs = [labkit.wcss(eight, labkit.cut(grown["ward"], k)) for k in range(8, 0, -1)]
assert np.allclose(grown["ward"][:, 2], np.sqrt(2 * np.diff(costs)))
for each in grown.values():
    assert parts(eight, each, 5) == ["A", "BC", "DE", "FG", "H"]
    assert "ABC" in parts(eight, each, 4)
assert {method: parts(eight, each, 2) for method, each in grown.items()} == {
    "single": ["ABCDEFG", "H"],
    "centroid": ["ABCDEFG", "H"],
    "complete": ["ABC", "DEFGH"],
    "ward": ["ABC", "DEFGH"],
    "average": ["ABCDE", "FGH"],
}

# The states
heights = tree[:, 2]
says("{} and {} are the most alike".format(*states.index[tree[0, :2].astype(int)]))
says(f"join at {heights[0]:.2f}")
says(f"join at {heights[-1]:.2f}")
for height in heights[-3:-1]:
    says(f"divides at about {height:.1f}")
says(f"between {heights[-3]:.2f} and {heights[-2]:.2f}")
halves = labkit.cut(tree, height=5)
assert halves.max() == 1 and (labkit.cut(tree, height=4) == labels).all()
assert np.ptp(arrests["Assault"].groupby(halves).mean()) > 100
for half in (0, 1):
    assert np.ptp(arrests["UrbanPop"][halves == half].groupby(labels[halves == half]).mean()) > 20
kinds = labkit.profile(arrests, labels).sort_values("Assault")
quiet, _, rural, urban = (kind for _, kind in kinds.iterrows())
says(f"clusters of {rural['n']:.0f} and {urban['n']:.0f} states")
says(f"in the second {urban['UrbanPop']:.0f}%")
says(f"The {quiet['n']:.0f} states with the fewest")
assert 45 < rural["UrbanPop"] < 55 and kinds["UrbanPop"].idxmin() == quiet.name
assert np.allclose(their_tree, tree) and labkit.jaccard(their_labels, labels) == 1
assert (
    labkit.jaccard(AgglomerativeClustering(4, linkage="complete").fit_predict(states), labels) == 1
)
says(f"agree on {labkit.crosstab(labels, top_down).max(axis=1).sum()} of the {len(states)} states")

# Chaining and outliers
crescents = make_moons(160, noise=0.05, random_state=0)[1]
for method in ["single", "complete", "ward"]:
    on_moons, on_bridge = (labkit.cut(labkit.linkage(X, method), 2) for X in shapes)
    assert (labkit.jaccard(on_moons, crescents) == 1) == (method == "single")
    if method == "single":
        assert np.bincount(on_bridge).min() == 1
    else:
        assert labkit.jaccard(on_bridge[:120], np.repeat([0, 1], 60)) == 1
says("clusters of {}, {}, {} and {},".format(*sizes["average"]))
says(f"leaves {sizes['complete'][0]} colleges")
assert [method for method in methods if min(sizes[method]) > 1] == ["ward"]

# An inversion
for method in methods:
    assert (np.diff(labkit.linkage(states, method)[:, 2]) < 0).any() == (method == "centroid")
says("{} and {} merge at {:.2f}".format(*trio.index[trio_tree[0, :2].astype(int)], trio_tree[0, 2]))
says(f"joins *lower*, at {trio_tree[1, 2]:.2f}")
assert trio_tree[1, 2] < 0.72 < trio_tree[0, 2]

# Dissimilarities and ties
assert parts(baskets, labkit.linkage(baskets, "average"), 2) == ["AnnBob", "CatDan"]
assert parts(baskets, labkit.linkage(baskets, "average", "correlation"), 2) == ["AnnCat", "BobDan"]
forwards, backwards = (
    labkit.cut(labkit.linkage(rows, "complete"), 2)
    for rows in ([[10], [20], [30]], [[30], [20], [10]])
)
assert labkit.jaccard(forwards, backwards[::-1]) < 1

# Nested cuts
six = np.arange(1, 7).reshape(-1, 1)
for k in (2, 3):
    assert (
        labkit.jaccard(labkit.KMeans(k, random_state=0).fit_predict(six), np.arange(6) // (6 // k))
        == 1
    )
ward = labkit.wcss(Z, cuts["ward"])
says(f"{ward / model.inertia_ - 1:.0%} higher, at {ward:,.0f} against {model.inertia_:,.0f}")
says(f"ARI of {labkit.adjusted_rand(cuts['ward'], model.labels_):.2f}")

# What the general claims rest on
says(f"{len(states) * (len(states) - 1) // 2:,} pairs against more than $5 \\times 10^{{14}}$")
assert 5e14 < 2 ** (len(states) - 1) - 1 < 6e14
even = labkit.linkage(np.arange(64.0)[:, None], "ward")[:, 2]
assert even[-1] > 2 * even[-2]
assert np.bincount(labkit.cut(labkit.linkage(np.vstack([states, [30] * 4]), "ward"), 2)).min() == 1
