"""Records that a format 1 course stored are judged by today's rules on rounding and libraries."""

import json
import re
import tarfile
from functools import cache
from pathlib import Path

import pytest

from labkit.checking.calling import ask
from labkit.checking.judge import PASSED, WRONG, judge
from labkit.checking.records import record_from, unpack

pytestmark = pytest.mark.slow


@cache
def stored():
    """The visible and the hidden records of every lab, by lab and exercise."""
    records = {}
    with tarfile.open(Path(__file__).parent / "stored" / "format-1-all-labs.tar.xz") as archive:
        for member in archive:
            if found := re.search(r"source/(\w+)/\w+\.(checks\.json|ipynb)$", member.name):
                content = json.load(archive.extractfile(member))
                code = "".join("".join(cell["source"]) for cell in content.get("cells", []))
                hidden = map(unpack, re.findall(r'check_hidden\("(.*)"\)', code))
                for record in *map(record_from, content.get("exercises", [])), *hidden:
                    records.setdefault((found[1], record.name), []).append(record)
    assert {len(sides) for sides in records.values()} == {2}
    return records


def rounded(plain, places):
    return json.loads(json.dumps(plain), parse_float=lambda text: round(float(text), places))


@pytest.mark.parametrize("places", [3, 4])
def test_rounded_answers_pass_unless_forbidden_and_mistakes_still_fail(places):
    for (_, name), sides in stored().items():
        for record in (side for side in sides if side.kind == "function"):
            right = [{"value": rounded(case.expected, places)} for case in record.cases]
            forbidden = name in ("jaccard", "gaussian_weights")
            assert judge(record, right).state == (WRONG if forbidden else PASSED), name
            for mistake in record.explanations if places == 3 else ():
                wrong = [case.mistakes[mistake] for case in record.cases]
                assert judge(record, wrong).state == WRONG, mistake


def test_numpys_norm_is_not_taken_for_scipys():
    notebook = {"__name__": "__main__"}
    exec(
        "import numpy as np\nfrom scipy.stats import norm\n"
        "def core_points(X, eps, least):\n"
        "    return (np.linalg.norm(X[:, None] - X, axis=2) <= eps).sum(axis=1) >= least",
        notebook,
    )
    for record in stored()["shapes", "core_points"]:
        assert judge(record, ask(notebook, record.question())).state == PASSED
