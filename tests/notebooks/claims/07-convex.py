from scipy.ndimage import minimum_filter

from labkit.widgets.convex import LAMBDAS


def clusters_of(numbers, lam, weights):
    labels = labkit.convex_path(np.c_[numbers], [lam], weights=weights, tol=1e-10).labels(0)
    return labels.tolist()


def moons_path(k, phi, lambdas):
    return labkit.convex_path(moons, lambdas, weights=labkit.convex_weights(moons, k, phi))


# By hand
pair = centroids_of([1, 7], [0, 1, 2, 3, 10], [[0, 1], [1, 0]])
assert np.allclose(pair, [[1, 7], [2, 6], [3, 5], [4, 4], [4, 4]], atol=0.01)
says(f"the centroids are at {pair.loc[1, 1]:.0f} and {pair.loc[1, 7]:.0f}.")
says(f"they meet at {pair.loc[3, 1]:.0f},")
squared = minimize(lambda u: 0.5 * np.sum((u - [1, 7]) ** 2) + 2 * (u[0] - u[1]) ** 2, [0, 0]).x
assert np.isclose(squared[1] - squared[0], 6 / (1 + 4 * 2), atol=1e-4)
assert labkit.jaccard(labkit.KMeans(2, random_state=0).fit_predict(np.c_[four]), [0, 0, 1, 1]) == 1
says(f"ends at the mean, {centroids_of(four, [8], next_door).iloc[0, 0]:.1f}.")
says(f"$\\lambda = {5 / 3:.2f}$ to {11 / 6:.2f}.")
says("they last from 4 to 7.")
for weights, low, high, two in (
    (all_pairs, 5 / 3, 11 / 6, [0, 0, 0, 1]),
    (next_door, 4, 7, [0, 0, 1, 1]),
):
    assert clusters_of(four, low + 0.01, weights) == clusters_of(four, high - 0.01, weights) == two
    assert max(clusters_of(four, low - 0.01, weights)) == 2
    assert max(clusters_of(four, high + 0.01, weights)) == 0

# Weights
says(f"on {len(moons)} points in two crescents")
assert {0.03, 0.1, 10, 30} <= set(LAMBDAS)
assert labkit.jaccard(moons_path(5, 0, [30]).labels(0), crescent) == 1
assert labkit.adjusted_rand(labkit.KMeans(2, random_state=0).fit_predict(moons), crescent) < 0.5
many, one = moons_path(len(moons) - 1, 0, [0.03, 0.1]).n_clusters
assert many > 70 and one == 1
uniform = moons_path(len(moons) - 1, 0, None)
assert all(labkit.jaccard(uniform.labels(i), crescent) < 0.9 for i in range(len(uniform.lambdas)))
assert moons_path(15, 0, [10]).n_clusters[0] == 1
faded = moons_path(15, 2, [10])
assert labkit.jaccard(faded.labels(0), crescent) == 1
assert np.ptp(faded.centroids(0), axis=0).max() < 0.2

dense = labkit.convex_path(uneven, [0.3, 10], weights=labkit.convex_weights(uneven, 10, phi=1))
assert [len(set(group)) for group in dense.labels(0).reshape(3, 20)] == [1, 1, 6]
says("still in six pieces")
assert sorted(np.bincount(dense.labels(1))) == [19, 20, 21]
endings = [labkit.convex_path(iris, [1e6], weights=graph).labels(0) for graph in graphs.values()]
says("{} flowers stay apart from the other {}".format(*sorted(np.bincount(endings[0]))))
assert endings[1].max() == 0

# One optimum
for height, dips in (wcss, [(1, 9, 8), (4, 11, 18), (9, 1, 8), (11, 4, 18)]), (bowl, [(3, 5, 8)]):
    lowest = (height == minimum_filter(height, 5)) & (height < 30)
    assert np.allclose(sorted(zip(a[lowest], b[lowest], height[lowest], strict=True)), dips)
for start in [-40, 90], [100, -3], [9, 8]:
    assert np.allclose(minimize(F, start, method="Nelder-Mead").x, [3, 5], atol=0.005)
assert path.gaps.max() <= 1e-6

# Real data
says(f"the length of {len(geyser)} eruptions")
assert list(labkit.convex_path(geyser, [0.95, 5, 31]).n_clusters) == [2, 2, 2]
short, long = labkit.profile(geyser, model.labels_).sort_values("eruptions")["n"]
says(f"its {short} short eruptions and {long} long ones")
assert (smaller["geyser"] == short).all()
assert smaller["states"][smaller["φ"] == 0].between(18, 22).all()
labels = pd.Series(labkit.ConvexClustering(2).fit_predict(states), states.index)
(alone,) = labels.drop_duplicates(keep=False).index
says(f"are {alone} and the other {len(states) - 1}.")
assert np.allclose(
    labkit.convex_weights(states).toarray(),
    labkit.convex_weights(states, 10, 0.5).toarray(),
    atol=0.01,
)

# An isolated row need not fuse last, and the centroids move no further than the rows
lone = np.c_[[0, 0.1, 0.2, 2, 20, 20.1, 20.2]]
assert labkit.jaccard(labkit.ConvexClustering(2).fit_predict(lone), lone[:, 0] > 10) == 1
nudge, fixed = np.random.default_rng(0).normal(0, 0.1, states.shape), labkit.convex_weights(states)
before, after = (
    labkit.convex_path(rows, [1], weights=fixed).centroids(0) for rows in (states, states + nudge)
)
assert np.linalg.norm(after - before) < np.linalg.norm(nudge)

# A split
for lam, expected in {1.99: 2, 2.01: 1, 5.99: 1, 6.01: 2}.items():
    assert len(set(clusters_of([0, 3, 24], lam, tugging)[:2])) == expected
says("fuse at $\\lambda = 2$, travel together through the shaded band, and **split** at 6,")
