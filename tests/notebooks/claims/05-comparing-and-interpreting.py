import numpy as np
from sklearn.metrics import rand_score

import labkit

# Five rows
says(f"$n_{{11}} = {n11}$ | $n_{{10}} = {n10}$")
says(f"$n_{{01}} = {n01}$ | $n_{{00}} = {n00}$")
says(f"{{{n11} + {n10} + {n01}}} = {labkit.jaccard(first, second):.2f}")
p, q = (n11 + n10) / 10, (n11 + n01) / 10
rand, rand_chance = rand_score(first, second), p * q + (1 - p) * (1 - q)
says(f"$p = {p:g}$ and $q = {q:g}$")
says(f"so $R_\\text{{chance}} = {rand_chance:g}$, while $R$ is only {rand:g}")
ari, chance = labkit.adjusted_rand(first, second), labkit.jaccard_chance(first, second)
assert np.allclose(
    [(rand - rand_chance) / (1 - rand_chance), adjusted_rand_score(first, second)], ari
)
assert np.isclose(chance, p * q / (p + q - p * q))
says(f"chance level of {chance:.2f}, and the ARI is {ari:.2f}")

# Chance
for k, (a, b) in zip(ks, tosses, strict=True):
    assert abs(labkit.jaccard(a, b) - 1 / (2 * k - 1)) < 0.01
    assert abs(labkit.adjusted_rand(a, b)) < 0.01

# The table that R gives for the best known clustering
assert abs(model.inertia_ - 7433.694399) < 1e-6
assert {names[number]: row.tolist() for number, row in summary.iterrows()} == {
    "Small private colleges": [269, 31, 9975, 74, 21, 40, 47, 161],
    "Less selective colleges": [337, 16, 7025, 56, 225, 50, 51, 11],
    "Large state universities": [94, 31, 9204, 59, 18, 11, 26, 39],
    "Elite institutions": [77, 62, 20651, 85, 0, 1, 0, 76],
}
assert abs(labkit.jaccard(clusters, by_hand) - 0.330573) < 1e-6

profiles = labkit.profile(college, clusters).join(clues["% private"]).join(summary.iloc[:, 4:])
small, modest, large, elite = (profiles.loc[number] for number in names)
says(f"at least {college['Top10perc'].median():.0f}, and its second")
says(f"`Expend` is at least {college['Expend'].median():,.0f}")
says(f"all {Z.shape[1]} numeric")
says(f"{elite['11']:.0f} of its {elite['n']:.0f} colleges in group `11`")
says(f"with {small['11']:.0f} colleges from another")
says(f"{modest['00']:.0f} of its {modest['n']:.0f} in group `00`")
says(f"index is {labkit.jaccard(clusters, by_hand):.3f}")
says(f"where chance is {labkit.jaccard_chance(clusters, by_hand):.3f}")
says(f"The ARI is {labkit.adjusted_rand(clusters, by_hand):.3f}")

# Stability
one_start, restarted, resampled = map(np.array, reruns.values())
assert one_start.max() > 0.95 and (abs(one_start - 0.4) < 0.1).any()
assert (restarted == 1).sum() >= 19
assert 0.9 < np.median(resampled) < 1
on_strip = labkit.stability(strip, [2], random_state=0)[2]
assert on_strip > max(0.9, labkit.stability(Z, [4], random_state=0)[4])

# Profiles
says(f"on average {elite['Top10perc']:.0f}% of its new students")
says(
    f"spends {elite['Expend']:,.0f} dollars on each student, and {elite['Grad.Rate']:.0f}% graduate"
)
assert (means.iloc[:, 1:].idxmin() == modest.name).all()
for each in (small, large):
    says(f"with {each['Top10perc']:.0f}% from the top tenth")
says(f"Is {small['Expend']:,.0f} dollars a lot?")
says(f"{large['F.Undergrad']:,.0f} full-time undergraduates, against {small['F.Undergrad']:,.0f}")
reach = labkit.profile(college, clusters, "z").drop(columns="n").abs().max()
assert reach.idxmin() == "Books" and reach.min() < 0.4
students, is_large = college["F.Undergrad"], clusters == large.name
assert students[is_large].quantile(0.1) > students[~is_large].quantile(0.95)
spending = college.loc[clusters == elite.name, "Expend"]
says(f"up to {spending.mean():,.0f}, and the median is only {spending.median():,.0f}")
says(f"The lowest spends {spending.min():,.0f}")
assert spending.min() < college["Expend"].mean()
assert (
    spending.quantile(0.25)
    > college["Expend"].groupby(clusters).quantile(0.75).drop(elite.name).max()
)

# Names
for number, name in names.items():
    says(f"| {profiles.loc[number, 'n']} | {name} |")
says(f"undergraduates; {small['% private']:.0f}% private")
says(f"mostly small; {modest['% private']:.0f}% private")
says(f"only {large['% private']:.0f}% private")
says(f"spending; {elite['% private']:.0f}% private")
assert all(small[column] > college[column].mean() for column in ("Outstate", "Grad.Rate"))
assert students[clusters == modest.name].quantile(0.75) < students.mean()
assert (profiles[["Top10perc", "Outstate", "Expend"]].idxmax() == elite.name).all()
assert clusters[clues["typical member"]].tolist() == clues.index.tolist()

# Slices of one cloud differ in a held-back variable too
says(f"run from {profiles['% private'].min():.0f}% to {profiles['% private'].max():.0f}% private")
assert is_private.sum() == college["Private"].eq("Yes").sum()
by_slice = is_private.groupby(slices).mean()
assert by_slice.min() < 0.5 and by_slice.max() > 0.9
