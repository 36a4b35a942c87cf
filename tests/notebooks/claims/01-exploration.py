from sklearn.preprocessing import KBinsDiscretizer

# The imaginary colleges
imaginary = pd.DataFrame(
    [[1000, 5000], [1200, 19000], [20000, 6000], [22000, 18000]],
    ["Ash", "Birch", "Cedar", "Damson"],
)
for name, (students, fee) in imaginary.iterrows():
    says(f"| {name} | {students:,} | {fee:,} |")
says("the medians are {:,.0f} students and {:,.0f} dollars".format(*imaginary.median()))
says(
    "group {}. Birch is {}, Cedar is {} and Damson is {}.".format(*labkit.median_splits(imaginary))
)

# Looking at College
says(f"There are {len(college)} American colleges")
says(f"the other {numbers.shape[1]} columns are numbers")
for column in college:
    says(f"`{column}`")
sectors = labkit.profile(college, sector)
says("There are {private} private colleges and {public} public ones".format(**sectors["n"]))
assert 4 < sectors["F.Undergrad"]["public"] / sectors["F.Undergrad"]["private"] < 5
assert sectors["Outstate"]["public"] < 0.6 * sectors["Outstate"]["private"]
spending, selectivity = college["Expend"], college["Top10perc"]
says(f"from {spending.min():,} to {spending.max():,} dollars per student")
says(f"a range of {np.ptp(spending):,}")
says(f"runs from {selectivity.min()} to {selectivity.max()}.")
says(f"graduates {college['Grad.Rate'].max()}% of its students")
says(f"at another {college['PhD'].max()}% of")
says(f"Half of the colleges spend {spending.median():,.0f} dollars or less")
says(f"only {(spending > 20000).sum()} spend more than 20,000")
assert (correlations.iloc[:4, :4] > 0.35).all(axis=None)
assert (correlations["S.F.Ratio"].iloc[:4] < -0.3).all()
assert correlations.iloc[5, 6] > 0.5 and (correlations.iloc[5:, :5].abs() < 0.3).all(axis=None)
says(f"whose correlation is {spending.corr(selectivity):.2f}")
assert (sector[spending > 20000] == "private").mean() > 0.9

# Splits
says(f"`Top10perc` ({selectivity.median():.0f}) and `Expend` ({spending.median():,.0f})")
split = labkit.profile(college, groups)
says(f"Groups 00 and 11 hold {split['n']['00']} and {split['n']['11']} colleges")
says(f"01 and 10 only {split['n']['01']} and {split['n']['10']}.")
assert (split["Grad.Rate"].idxmin(), split["Grad.Rate"].idxmax()) == ("00", "11")
digits = KBinsDiscretizer(2, encode="ordinal").fit_transform(college[["Top10perc", "Expend"]])
assert [f"{first:.0f}{second:.0f}" for first, second in digits] == list(groups)
moved = labkit.median_splits(college, ["Top10perc", "Expend"], {"Top10perc": 55, "Expend": 18000})
assert 0.88 < (moved == "00").mean() < 0.92 and (moved == "11").mean() < 0.06
assert (
    f"has {(moved == '00').sum()} colleges" in college_splits().frame(across=55, up=18000).caption
)
students = college["F.Undergrad"][groups == "11"]
says(f"one college with {students.min()} full-time students and another with {students.max():,}.")
says("there are {possible:,} possible groups".format(**census(17)))
says("Only {occupied} are occupied, and {alone} colleges are alone".format(**census(17)))

# The pair plot: large or lavish, but seldom both
large, lavish = college["F.Undergrad"] > 10000, spending > 15000
assert large.sum() > 50 and lavish.sum() > 50 and (large & lavish).sum() < 10
