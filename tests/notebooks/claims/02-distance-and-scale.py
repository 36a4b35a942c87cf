# By hand
assert list(labkit.distances(three)) == list(pdist(three)) == [5, 6, 5]
says("= {Birch:.0f}$, against {Cedar:.0f} for Cedar".format(**from_ash["dollars"]))
says("at about {Birch:.0f} and Cedar at {Cedar:.1f}.".format(**from_ash["thousands"]))
assert np.allclose(labkit.zscore([2, 6, 10]), [-1, 0, 1])
in_scipy = ["euclidean", "sqeuclidean", "cityblock", "chebyshev"]
for metric, scipy_name in zip(metrics, in_scipy, strict=True):
    to_b, to_c, _ = labkit.distances(three, metric)
    says(f"$ | {to_b:.0f} |")
    assert (to_c < to_b) == (metric == "manhattan")
    assert np.allclose(labkit.distances(three, metric), pdist(three, scipy_name))
says("({Cy:.1f}, against {Bo:.1f} for Bo)".format(**distance_table(shoppers)["Ann"]))
says("({Bo:.0f}, against {Cy:.0f} for Cy)".format(**distance_table(shoppers, "correlation")["Ann"]))

# Scale
assert np.allclose(terms, 2 * college.var())
says(f"make up {say['share'].tail(5).sum():.0f}% of the squared distance")
assert say["share"].head(7).sum() < 0.01 and say["range"].head(7).max() < 110
says("`Apps` has a range of {Apps:,.0f} and `Outstate` only {Outstate:,.0f}".format(**say["range"]))
assert say["share"]["Outstate"] > say["share"]["Apps"]
harvard = Z.loc["Harvard University"]
says(f"Harvard is {harvard['Top10perc']:.1f} standard deviations above")
says(f"{harvard['Expend']:.1f} above it in spending, but only {harvard['F.Undergrad']:.1f} above")
assert np.allclose(ratio, np.sqrt(777 / 776))
says(f"the same factor, {ratio.max(axis=None):.5f},")
together = pdist(side[:, None]) == 0
raw_pairs, scaled_pairs = pdist(lengths), pdist(labkit.zscore(lengths))
assert (raw_pairs[together] < raw_pairs[~together].min()).mean() > 0.9
assert scaled_pairs[together].max() > scaled_pairs[~together].mean()
says(f"a correlation of {college['Top10perc'].corr(college['Top25perc']):.2f},")
inverse = 1 / college.var()
assert np.allclose(labkit.distances(college, weights=inverse), pdist(Z))
assert np.allclose(pdist(college, w=inverse), pdist(Z))


# The explorer
def five_nearest(table, name, metric="euclidean"):
    return list(distance_table(table, metric)[name].drop(name).nsmallest(5).index)


def gaps(table, metric="euclidean"):
    return (Z.loc[five_nearest(table, chosen[0], metric)] - Z.loc[chosen[0]]).abs()


assert len({*five_nearest(college, chosen[0])} & {*five_nearest(Z, chosen[0])}) == 1
assert "shares 1 of" in college_neighbours(chosen).frame(scaled=True).caption
top, bottom = say.index[-5:], say.index[:7]
assert gaps(college)[top].mean(axis=None) < gaps(Z)[top].mean(axis=None)
assert gaps(college)[bottom].mean(axis=None) > gaps(Z)[bottom].mean(axis=None)
assert gaps(Z, "maximum").max(axis=None) < gaps(Z, "manhattan").max(axis=None)
for table in college, Z:
    assert five_nearest(table, chosen[0]) == five_nearest(table, chosen[0], "sqeuclidean")
    assert five_nearest(table, "Harvard University")[0] == "Yale University"

# Gower
mass = birds["body_mass_g"]
gap, span = mass[7] - mass[0], np.ptp(mass)
says(f"Mass differs by {gap:.0f} / {span:,.0f} = {gap / span:.3f}.")
assert np.isclose(equal.loc[0, 7], (gap / span + 1 + 0 + 0.5) / 4)
says(f"The mean of the four is {equal.loc[0, 7]:.3f}.")
says(f"(3 × {gap / span:.3f} + 0 + 0.5) / 5 = {weighted.loc[0, 7]:.3f}.")
means = {name: labkit.distances(birds[[name]], "gower").mean() for name in birds}
says("`island` averages {island:.2f} and mass only {body_mass_g:.2f}.".format(**means))
assert means["island"] > 2 * means["body_mass_g"]
billed = distance_table(with_bills, "gower", halves).loc[0, 7]
says(f"falls from {equal.loc[0, 7]:.3f} to {billed:.3f}.")
