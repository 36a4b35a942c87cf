import numpy as np

import labkit


def kmeans_widths(X, k):
    labels = labkit.KMeans(k, random_state=0).fit_predict(X)
    return labkit.silhouette(X, labels), labels


# The four numbers
for k in range(1, 5):
    fit = labkit.KMeans(k, random_state=0).fit(four)
    parts = sorted(part.tolist() for _, part in four["x"].groupby(fit.labels_))
    written = " ".join("{" + ", ".join(map(str, part)) + "}" for part in parts)
    says(f"| {k} | {written} | {fit.inertia_:.0f} |")
for (a, b), width in zip(
    [(2, 8), (2, 6), (4, 5), (4, 9)], labkit.silhouette(four, halves), strict=True
):
    says(f"= {b} | {b - a} / {b} = {width:.2f} |")
assert np.allclose(labkit.silhouette(four, halves), silhouette_samples(four, halves))

# The elbow
assert len(groups) == len(noise)
says(f"two tables of {len(noise)} rows")
saved = -scores["Four groups"]["wcss"].pct_change()
says(f"removes {saved[4]:.0%} of the WCSS that was left, and the fifth only {saved[5]:.0%}")
flat = scores["Uniform noise"]["wcss"]
assert np.allclose(flat * flat.index, flat[1], rtol=0.2)
assert stuck.inertia_ > scores["Four groups"]["wcss"][4]
fits = [labkit.KMeans(k, random_state=0).fit(seen) for k in (1, 2, 4, 8, 16)]
assert (np.diff([(fit.transform(unseen).min(axis=1) ** 2).sum() for fit in fits]) < 0).all()

# The silhouette and its explorer
means = scores["Four groups"]["silhouette"]
assert means.idxmax() == 4
says(f"the mean peaks at {means[4]:.2f}")
widths_5, labels_5 = kmeans_widths(groups, 5)
assert (np.bincount(labels_5) == 50).sum() == 3
assert (widths_5.groupby(labels_5).mean() < 0.5).sum() == 2
for k in range(2, 9):
    noise_widths, noise_labels = kmeans_widths(noise, k)
    assert abs(noise_widths.mean() - 0.4) < 0.05
    assert noise_widths.groupby(noise_labels).min().median() < 0.15
assert 0.55 < kmeans_widths(rng.uniform([0, 0], [8, 1], (1000, 2)), 2)[0].mean() < 0.63
paired = {k: kmeans_widths(pairs, k)[0].mean() for k in range(2, 9)}
assert max(paired, key=paired.get) == 2
says(f"The mean is {paired[2]:.2f} at K = 2 and {paired[4]:.2f} at K = 4")

# The gap
says(f"\\log 2 = {np.log(2):.2f}")
assert [stops_at(table) for table in scores.values()] == [4, 1]
assert scores["Four groups"]["gap"].idxmax() == 4
assert scores["Uniform noise"]["gap"].abs().max() < 0.15

# Penguins
assert body.shape[1] == 4
says(f"measurements of {len(body)} penguins")
says(f"highest at {evidence['silhouette'].idxmax()}, with {evidence['silhouette'].max():.2f}")
says(f"The gap climbs until {stops_at(evidence)}")
steady = evidence["stability"]
assert steady[2] == 1 and steady[4] < min(steady[3], steady[5])
assert labkit.jaccard(found["K = 2"], penguins["species"] == "Gentoo") == 1
assert 0.7 < labkit.adjusted_rand(found["K = 3"], penguins["species"]) < 1
homes = counts["K = 5"].idxmax(axis=1)
assert homes.nunique() == 5 and homes["Chinstrap"].nunique() == 1

# Crescents
assert labkit.connectedness(moons, crescents).min() == 1
assert labkit.connectedness(moons, rivals["K-means"]).min() < 1
true, cut = (labkit.silhouette(moons, labels).mean() for labels in rivals.values())
assert cut > true
says(f"by {cut:.2f} to {true:.2f}")

says(f"A typical row is {moons_reach.median():.2f} from")

# Colleges
loosest = report.loc[report["compactness"].idxmax()]
assert (
    loosest.name
    == report["separability"].idxmax()
    == Z["F.Undergrad"].groupby(clusters).mean().idxmax()
)
says(f"The {loosest['n']:.0f} large state universities are the loosest")
says(f"loosest cluster ({loosest['compactness']:.2f})")
says(f"furthest from any other ({loosest['separability']:.2f})")
for _, big in report.nlargest(2, "n").iterrows():
    says(f"centroids only {big['separability']:.2f} apart")
    assert 1 < big["separability"] / big["compactness"] < 1.25
says(f"The mean is only {widths.mean():.2f}. No college reaches 0.5")
says(f"and {(widths < 0).sum()} are below 0")
assert widths.max() < 0.5 and widths.groupby(clusters).min().max() < 0.1

# Choosing K for the colleges
assert abs(of_cloud[4] - 0.14) < 0.015
lead = of_colleges["silhouette"] - of_cloud
assert of_colleges["silhouette"].idxmax() == lead.idxmax() == 3
says(f"highest at K = 3, with {of_colleges['silhouette'][3]:.2f},")
falls = -of_colleges["wcss"].diff()
assert min(falls[2], falls[3]) > 2000 and round(falls[4], -2) == 800
rises = of_colleges["gap"].diff()
assert stops_at(of_colleges) is None and of_colleges["gap"][1] > 1 and rises.idxmax() == 3
steady = of_colleges["stability"]
assert steady[3] > 0.8 and steady[4] > 0.65 and steady[2] < steady[3] - 0.1
richest = clusters == Z["Expend"].groupby(clusters).mean().idxmax()
says(f"the {richest.sum()} colleges that spend most")
three = kmeans_widths(Z, 3)[1]
assert (three == np.bincount(three[richest]).argmax()).sum() > 3 * richest.sum()
