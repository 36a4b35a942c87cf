import pytest

# The penguins
says(f"silhouette prefers {evidence['silhouette'].idxmax()} clusters")
assert evidence["gap"].idxmax() in (5, 6) and evidence["gap"][6] - evidence["gap"][5] < 0.03
falls = -evidence["wcss"].diff()
assert falls[3] > 2 * falls[4]
assert labkit.adjusted_rand(labels, as_written.loc[Z.index, "species"]) > 0.75
assert abs(labkit.adjusted_rand(labels, table.loc[Z.index, "year"])) < 0.02
assert len(pd.read_csv(saved)) == len(table)

# Other files, with nothing changed but the settings
settings_cell, *steps = In[1 : next(i for i, cell in enumerate(In) if "write_bytes" in cell) + 1]
HEADER = "id,town,sales,staff"
ROWS = [f"{i:03},Évry,{1.5**i:.2f},{7 * i % 23 * 9}" for i in range(24)]
SHOPS = "\n".join([HEADER, *ROWS])
CONTINENTAL = SHOPS.replace(",", ";").replace(".", ",")
GROUPED = "\n".join(
    ["id;sales;staff", *(f"{i};{i * i * 50:,};{7 * i % 23 * 9}" for i in range(24))]
)
DOTTED = GROUPED.replace(",", ".")


def run_on(text, written_as="utf-8", **settings):
    Path("shops.csv").write_bytes(text.encode(written_as))
    scope = {}
    exec(settings_cell, scope)
    scope |= {"FILE": "shops.csv", "LEAVE_OUT": ["id"]} | settings
    for step in steps:
        exec(step, scope)
    plt.close("all")
    assert Path("shops.csv").read_bytes() == text.encode(written_as)
    return scope


for advice, text, settings in [
    ("There is no file", SHOPS, {"FILE": "shop.csv"}),
    ("Check ENCODING", SHOPS, {"written_as": "cp1252"}),
    ("Set SEPARATOR", CONTINENTAL, {}),
    ("'sales', data row 1, '1,00' is not a number with DECIMAL", CONTINENTAL, {"SEPARATOR": ";"}),
    ("data row 25, '\\?' is not.*MISSING_MARKS", f"{SHOPS}\n099,Évry,?,3", {}),
    ("data row 6, '1.250' could have decimals or thousands", DOTTED, {"SEPARATOR": ";"}),
    ("'1,250' could have.*THOUSANDS = '\\.'", GROUPED, {"SEPARATOR": ";", "DECIMAL": ","}),
    ("'1,00' is not a number", CONTINENTAL, {"SEPARATOR": ";", "THOUSANDS": ","}),
    ("NAMES needs 3", SHOPS, {"NAMES": ["a", "b"]}),
    ("Set SKIP_LINES", f"Shops,,,\n{SHOPS}", {}),
    ("add a line of names", "\n".join(ROWS), {}),
    ("more fields", "\n".join([HEADER, *(f"{row},1" for row in ROWS)]), {}),
    ("names \\['year'\\]", SHOPS, {"LEAVE_OUT": ["year"]}),
    ("square brackets", SHOPS, {"LEAVE_OUT": "id"}),
    ("\\['id'\\] may be ids", SHOPS, {"LEAVE_OUT": []}),
    ("the total of the others", f"{SHOPS}\nAll,,33666.22,2277", {}),
]:
    with pytest.raises(ValueError, match=advice):
        run_on(text, **settings)

for marks, sales in ({"THOUSANDS": ","}, 1.25), ({"THOUSANDS": ".", "DECIMAL": ","}, 1250):
    assert run_on(DOTTED, SEPARATOR=";", **marks)["table"]["sales"][5] == sales

# A first run needs no setting but the file's name
plain = "\n".join(line.partition(",")[2] for line in SHOPS.replace("Évry", "1917", 1).splitlines())
plain = plain.replace("Évry", "Lyon", 5)
assert list(run_on(plain, LEAVE_OUT=LEAVE_OUT)["numbers"]) == ["sales", "staff"]

Path("shops-clusters.csv").write_text("earlier work")
odd = CONTINENTAL.replace("001;Évry", "001;=A1").replace("002;Évry", "002;NA") + "\n099;Évry;?;-3"
read_as = {"SEPARATOR": ";", "DECIMAL": ",", "ENCODING": "cp1252", "MISSING_MARKS": ["?"]}
result = run_on(odd, "cp1252", **read_as, K=2, NAMES=["many", "few"])
assert result["logged"] == ["sales"] and Path("shops-clusters.csv").read_text() == "earlier work"
assert [text.get_text() for text in result["ax"].get_legend().get_texts()] == ["many", "few"]
lines = [line.rsplit(";", 1) for line in result["saved"].read_text("utf-8-sig").splitlines()]
assert [before for before, _ in lines] == odd.replace("=A1", "'=A1").splitlines()
given = [name for _, name in lines[1:]]
assert given[-1] == "not clustered" and given.count("many") >= given.count("few") > 0
