from labkit.checking.feedback import HEADINGS
from labkit.paths import NOTEBOOKS

says(f"one of {len(geyser)} eruptions")
short, long = (row for _, row in labkit.profile(geyser, labels).sort_values("waiting").iterrows())
says(f"There are {short['n']:.0f} short eruptions, of about {short['eruptions']:.0f} minutes")
says(f"a wait of about {short['waiting']:.0f} minutes")
says(f"The {long['n']:.0f} long ones last over {int(long['eruptions'])} minutes")
says(f"you wait about {long['waiting']:.0f}.")
assert len(set(labkit.KMeans(5, random_state=0).fit_predict(scaled))) == 5

for heading in HEADINGS.values():
    says(f"| {heading} |")
shown = ""
try:
    labkit.check("iris", "measurements", lambda flowers: flowers)
except AssertionError as complaint:
    shown = str(complaint)
assert "Species is still in the table" in shown
says(shown.partition("\n\n")[0])

for notebook in NOTEBOOKS.glob("[!.]*/*.ipynb"):
    says(f"]({notebook.relative_to(NOTEBOOKS).as_posix()})")
