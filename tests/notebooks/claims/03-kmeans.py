import itertools
import math

from labkit.kmeans import assign, update

# By hand
says(f"| 0 + 16 + 0 + 16 | {labkit.wcss(four, [0, 1, 1, 1]):.0f} |")
says(f"| 1 + 1 + 4 + 4 | {labkit.wcss(four, [0, 0, 1, 1]):.0f} |")
says(f"in only {sum(any(rest) for rest in itertools.product([0, 1], repeat=3))} ways")
ways = sum((-1) ** j * math.comb(4, j) * (4 - j) ** len(college) for j in range(5)) // 24
says(f"But {len(college)} colleges can be split in four in more than $10^{{{len(str(ways)) - 1}}}$")
by_hand = steps_from(four, [1, 3])
says("falls every time: " + ", ".join(f"{value:.0f}" for value in by_hand["WCSS"]))
assert list(by_hand["step"]) == ["assign", "update"] * 2
assert np.allclose(list(by_hand["centroids"]), [[1, 3], [1, 7], [1, 7], [2, 9]])
says(f"(7 - 3)^2 = {by_hand['WCSS'][0] - by_hand['WCSS'][1]:.0f}$")

moved = steps_from(three, [4, 11])
assert list(moved["step"]) == ["assign", "update", "move"]
assert np.allclose(moved["centroids"][2], [1, 9])
says(f"It falls, from {moved['WCSS'][1]:.0f} to {moved['WCSS'][2]:.0f}.")
says(f"9 = {moved['WCSS'][2] - moved['WCSS'][1]:.0f}$")
assert np.allclose(steps_from(four, [2, 8, 100])["centroids"][0], [2, 8, 11])

# The explorer and local minima
groups = np.arange(len(points)) // 30
says(f"on {len(points)} simulated points")
lucky, unlucky = (replay(points, 4, random_state=s)[-1] for s in (np.argmin(ends), np.argmax(ends)))
assert labkit.jaccard(lucky.labels, groups) == labkit.jaccard(restarted.labels_, groups) == 1
says(f"all four groups, with a WCSS of {lucky.wcss:.0f}.")
assert unlucky.wcss > 2 * lucky.wcss
placing = place_centroids(points, middles[::30])
total = float(placing.frame().caption.split()[3].strip("."))
assert total == round(((points - middles) ** 2).sum().sum())
says(f"since {restarted.inertia_:.0f} is less than {stuck.inertia_:.0f}.")
assert (assign(points, stuck.cluster_centers_) == stuck.labels_).all()
assert np.allclose(update(points, stuck.labels_), stuck.cluster_centers_)
shared = pd.crosstab(stuck.labels_, groups) > 5
assert shared.sum(axis=0).max() == shared.sum(axis=1).max() == 2
huddles = [replay(points, 4, init="partition", random_state=s)[0].centroids for s in range(20)]
assert np.median(np.abs(np.array(huddles) - points.mean().to_numpy())) < 1
spread = [replay(points, 4, init="k-means++", random_state=s)[0].centroids for s in range(20)]
assert np.mean([len(set(assign(start, middles[::30]))) == 4 for start in spread]) > 0.5

# College
says(f"on all {Z.shape[1]} numeric columns")
says(f"The lowest WCSS is {best:.2f},")
assert abs(best - 7433.694399) < 1e-5 and abs(model.inertia_ - best) < 1e-6
reached = (runs < best + 1e-6).mean()
assert reached["lloyd"] < 0.04 and 0.14 < reached["hartigan"] < 0.38
upper = runs["hartigan"][runs["hartigan"] > 7500]
assert len(upper) > 15 and abs(upper.median() - 7615) < 5
for seed, value in runs["hartigan"].drop_duplicates().items():
    run = labkit.KMeans(4, n_init=1, random_state=seed).fit(Z)
    assert (labkit.jaccard(run.labels_, model.labels_) > 0.85) == (value < 7500), value
says(f"that is {0.8**20:.1%} with 20 starts and {0.8**50:.3%} with 50")
says(f"makes {labkit.KMeans().n_init} starts from {labkit.KMeans().init}")

modest, state, private, elite = (row for _, row in summary.iterrows())
says(f"{modest['n']:.0f} **less selective**")
assert modest["Top10perc"] == summary["Top10perc"].min()
says(f"{state['n']:.0f} **large state** universities, with {state['F.Undergrad']:,.0f} full-time")
says(f"{private['n']:.0f} **small private** colleges, where {private['Grad.Rate']:.0f}% of")
says(f"{elite['n']:.0f} **elite** institutions, which spend {elite['Expend']:,.0f} dollars")
assert state["percent_private"] < 15 and private["percent_private"] > 85
assert labkit.jaccard(labkit.KMeans(4, random_state=1).fit_predict(Z), model.labels_) == 1
assert [names[label] for label in model.predict(new_z)] == ["elite", "large state"]
excess = np.array(theirs) / model.inertia_ - 1
assert excess.min() > -1e-9 and excess.max() < 0.001 and np.median(excess) > 1e-9
assert KMeans().n_init == "auto"

# Outliers
for far, expected in (20, [*groups, 3]), (40, [*np.maximum(groups, 1), 0]):
    with_stray.loc[len(points), "x"] = far
    assert labkit.jaccard(labkit.KMeans(4, random_state=0).fit_predict(with_stray), expected) == 1
