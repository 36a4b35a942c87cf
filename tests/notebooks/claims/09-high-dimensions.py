import math

import scipy.cluster.hierarchy
import scipy.stats
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from labkit.widgets.dimensions import with_noise

# Distances concentrate
says(f"or {math.hypot(3, *[1] * 100):.1f} and {math.hypot(*[1] * 101):.1f}.")
assert p == 500 and np.mean(np.abs(d / d.mean() - 1) < 0.1) > 0.99
assert np.isclose(d.mean(), (2 * p) ** 0.5, rtol=0.02)
assert np.isclose(d.std() / d.mean(), (2 * p) ** -0.5, rtol=0.1)


def recovered(table):
    return labkit.adjusted_rand(groups, labkit.KMeans(3, random_state=0).fit_predict(table))


assert recovered(with_noise(signal, 5)) > 0.9
assert recovered(with_noise(signal, 20)) < 0.5 and recovered(with_noise(signal, 50)) < 0.1
assert recovered(PCA(2).fit_transform(with_noise(signal, 5))) < 0.5
assert found.iloc[0, 0] < 0.7 and found.iloc[2, 1] > 0.9 and found.iloc[2, 2] < 0.5

# Principal components
says(f"simulate {wide.shape[1]} columns")
raw = agreement(wide)
assert max(raw["average linkage"], raw["HDBSCAN"]) < 0.05 and raw["K-medoids"] < 0.5
assert raw["K-means"] > 0.9 and min(agreement(scores).values()) > 0.9
assert labkit.silhouette(wide, groups).mean() < 0.1  # as own-data says of real groups
share, same = kept["share of variance"], kept["adjusted Rand with all columns"]
says(f"Two components hold {share[2]:.0%} of the variance")
assert same[1] < 0.5 and same[2] > 0.85 and same[Z.shape[1]] == 1
says(f"two components hold {PCA(2).fit(eleven).explained_variance_ratio_.sum():.0%} of the")
halves = labkit.KMeans(2, random_state=0)
assert labkit.jaccard(halves.fit_predict(eleven), kind) == 1
assert labkit.adjusted_rand(halves.fit_predict(turned[["PC1", "PC2"]]), kind) < 0.05
assert labkit.adjusted_rand(turned["PC3"] > 0, kind) > 0.9

# Clusters as features
says(f"leaps from about {without:.1f} to over 0.8.")
assert leaky > 0.8 and 0.02 < honest - without < 0.08
quiet = pd.get_dummies(labkit.KMeans(16, random_state=0).fit_predict(labkit.zscore(X)))
quiet = cross_val_score(Ridge(), np.column_stack([labkit.zscore(X), quiet]), y, cv=folds).mean()
assert abs(quiet - honest) < 0.04
trained, held_out = (search.cv_results_[f"mean_{rows}_score"] for rows in ("train", "test"))
assert (np.diff(trained) > 0).all() and 0 < held_out.argmax() < len(ks) - 1
assert abs(held_out[0] - without) < 1e-3

# The formula sheet and the table of equivalents
rows = signal.to_numpy()
labels = np.arange(len(rows)) // 40
assert np.allclose(labkit.zscore(rows), scipy.stats.zscore(rows, ddof=1))
assert np.allclose(labkit.silhouette(rows, labels), silhouette_samples(rows, labels))
tree = labkit.linkage(rows, "ward")
assert np.allclose(tree, scipy.cluster.hierarchy.linkage(rows, "ward"))
assert (
    labkit.jaccard(labkit.cut(tree, 4), scipy.cluster.hierarchy.fcluster(tree, 4, "maxclust")) == 1
)
A, B = (rows[labkit.cut(tree, 2) == side] for side in (0, 1))
apart = np.linalg.norm(A.mean(axis=0) - B.mean(axis=0))
assert np.isclose(tree[-1, 2], np.sqrt(2 * len(A) * len(B) / len(rows)) * apart)
in_one, in_other = (labkit.distances(each[:, None]) == 0 for each in (groups, labels))
assert np.isclose(labkit.jaccard(groups, labels), sum(in_one & in_other) / sum(in_one | in_other))
p, q, rand = in_one.mean(), in_other.mean(), np.mean(in_one == in_other)
chance = p * q + (1 - p) * (1 - q)
assert np.allclose(
    [labkit.adjusted_rand(groups, labels), adjusted_rand_score(groups, labels)],
    (rand - chance) / (1 - chance),
)

# A t-test between clusters succeeds on one structureless cloud
cloud = np.random.default_rng(0).normal(size=(100, 1))
halves = labkit.KMeans(2, random_state=0).fit_predict(cloud)
assert scipy.stats.ttest_ind(cloud[halves == 0, 0], cloud[halves == 1, 0]).pvalue < 1e-6
