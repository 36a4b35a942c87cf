from matplotlib.path import Path as Outline

# What K-means assumes
for name in "stretched", "unequal sizes", "rings":
    points, truth = shapes[name][["x", "y"]], shapes[name]["group"]
    assert labkit.wcss(points, find_groups(kmeans, shapes[name])) < labkit.wcss(points, truth)
noisy = shapes["noisy"]
real = noisy["group"] >= 0
assert labkit.jaccard(find_groups(kmeans, noisy)[real], noisy["group"][real]) == 1

# Sturdier centres
typed, mistyped = [1, 3, 7, 11, 13], [1, 3, 7, 11, 130]
says(f"a mean of {np.mean(typed):.0f} and a median of {np.median(typed):.0f}.")
says(f"jumps to {np.mean(mistyped):.1f} while the median stays at {np.median(mistyped):.0f}.")


def dragged(name, place):
    """Whether the outlier is a cluster alone, and how far right the centres reach."""
    fitted = centred[name].fit([*two_groups, [place, two_groups[:, 1].mean()]])
    return np.bincount(fitted.labels_).min() == 1, fitted.cluster_centers_[:, 0].max()


assert len(two_groups) == 2 * 8
assert not dragged("K-means", 13)[0] and dragged("K-means", 13) > dragged("K-means", 7)
assert dragged("K-means", 17)[0]
for name in "K-medians", "K-medoids":
    assert dragged(name, 30) == dragged(name, 7) and dragged(name, 50)[0]
assert set(states.index[medoids.medoid_indices_]) == {
    "Alabama",
    "Michigan",
    "Oklahoma",
    "New Hampshire",
}
says("Alabama, Michigan, Oklahoma and New Hampshire each")

# Mixtures
products = np.array([0.8, 0.2]) * [0.1, 0.6]
says("The products are {:.2f} and {:.2f},".format(*products))
says("the responsibilities are {:.1f} and {:.1f}.".format(*products / products.sum()))
drawn = labkit.plots.ellipses(mixture.means_, mixture.covariances_, ax=plt.Figure().subplots())
bell = np.random.default_rng(0).multivariate_normal(
    mixture.means_[0], mixture.covariances_[0], 10**5
)
says(f"Each ellipse holds {Outline(drawn.lines[0].get_xydata()).contains_points(bell).mean():.0%}")
(sure_right, sure_wrong), (doubt_right, doubt_wrong) = mistakes(
    mixture.predict(bills), doubtful
).to_numpy()
wrong = sure_wrong + doubt_wrong
says(f"Only {wrong} birds are wrong")
assert abs(doubt_wrong / doubtful.sum() - 1 / 3) < 0.04
says(f"about {sure_wrong / (~doubtful).sum():.0%} of the rest")
hasty = GaussianMixture(3, n_init=5, random_state=0).fit(bills)
assert hasty.converged_ and hasty.tol == 0.001
assert round(mistakes(hasty.predict(bills), doubtful)[True].sum() / wrong) == 2
by_ratio = mistakes(hard.labels_, ratio > 0.7)
assert round(by_ratio[True].sum() / wrong) == 2
rates = by_ratio[True] / by_ratio.sum(axis=1)
assert rates[True] > 5 * rates[False]
bic = {k: fit.bic(bills) for k, fit in fits.items()}
assert sorted(bic.values())[1] > bic[3] + 10 and all(fit.converged_ for fit in fits.values())
says(f"species, with {bic[3]:.0f}.")
assert penguins["species"].nunique() == 3

# Density
says("Only {}, {} and {} have three".format(*eight["x"][scan.core_sample_indices_]))
assert list(scan.labels_) == [0, 0, 0, 0, -1, 1, 1, 1]
assert [DBSCAN(0.7, min_samples=m).fit_predict(bridged).max() + 1 for m in (5, 8)] == [1, 2]
assert (np.abs(bridge[:, 0] - 4) <= 0.7).sum() == 5
fifth = np.sort(np.linalg.norm(rings.to_numpy()[:, None] - rings.to_numpy(), axis=2))[:, 4]
assert DBSCAN(np.median(fifth), min_samples=5).fit_predict(rings).max() + 1 > 20
assert list(by_radius.columns[by_radius.loc["clusters"] == 2]) == [0.7, 1, 1.5]
assert labkit.wcss(eight, scan.labels_) == 5 + 2  # without the noise
small, large, every = (
    pd.Series(model.labels_).groupby(shapes["uneven density"]["group"]).agg(lambda s: s.mode()[0])
    for model in scans.values()
)
assert small[0] == -1 and small.nunique() == 3
assert large.min() >= 0 and large[0] != large[1] == large[2]
assert every.min() >= 0 and every.nunique() == 3

# Method against shape
results = {(s, m): find_groups(methods[m], shapes[s]) for s in shapes for m in methods}
score = pd.Series(
    {key: labkit.adjusted_rand(shapes[key[0]]["group"], each) for key, each in results.items()}
).unstack()
density = ["DBSCAN", "HDBSCAN"]
assert score.loc["round"].min() > 0.9
assert score.loc[["stretched", "rings"], ["K-means", "K-medoids"]].max(axis=None) < 0.2
assert (score.loc[["stretched", "unequal sizes"], "Gaussian mixture"] > 0.995).all()
assert score.loc["rings", "Gaussian mixture"] < 0.2 and score.loc["rings", density].min() > 0.99
assert [m for m in methods if results["noisy", m].min() < 0] == density
assert score.loc["overlapping", "K-means"] > score.loc["overlapping", density].max()
assert results["overlapping", "DBSCAN"].max() == 0
assert 0.28 < np.mean(results["overlapping", "HDBSCAN"] < 0) < 0.39
assert (score.rsub(score.max(axis=1), axis=0).max() > 0.1).all()
