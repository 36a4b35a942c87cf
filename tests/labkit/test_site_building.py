"""What `labkit site` takes and refuses. The site itself is tested in a browser."""

import json
import shutil
import zipfile
from urllib.request import urlopen

import pytest
from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION
from typer.testing import CliRunner

from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS
from labkit.site import build_site, course_files
from labkit.site.lite import KERNEL, write_lite
from labkit.site.preview import serve
from labkit.site.pyodide import PACKAGES, check_distribution
from labkit.student.cli import app
from labkit.student.solutions import solution_files
from tests.browser.lite import hosting


@pytest.fixture
def pyodide(tmp_path):
    """The files that a distribution must have, with nothing in them."""
    packages = {name: {"file_name": f"{name}.whl", "depends": ["Some_Lib"]} for name in PACKAGES}
    packages["some-lib"] = {"file_name": "lib.whl", "depends": []}
    lock = {"info": {"python": f"{PYODIDE_PYTHON_VERSION}.0"}, "packages": packages}
    (tmp_path / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
    wheels = [package["file_name"] for package in packages.values()]
    for name in ["pyodide.mjs", "pyodide.asm.wasm", "python_stdlib.zip", *wheels]:
        (tmp_path / name).touch()
    check_distribution(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["pyodide.mjs", "scipy.whl", "lib.whl"])
def test_a_pyodide_that_lacks_a_file_is_refused_at_once(pyodide, name):
    (pyodide / name).unlink()
    with pytest.raises(Refusal, match=f"has no {name}"):
        build_site(pyodide / "out", {}, pyodide)
    assert not (pyodide / "out").exists()


@pytest.mark.parametrize(
    ("lock", "cause"),
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"info": {"python": "3.9.1"}, "packages": {}}', "3.9.1"),
    ],
)
def test_a_damaged_or_old_pyodide_is_refused(pyodide, lock, cause):
    (pyodide / "pyodide-lock.json").write_text(lock, encoding="utf-8")
    with pytest.raises(Refusal, match=cause):
        check_distribution(pyodide)


def test_what_was_left_among_the_notebooks_is_not_published(tmp_path):
    (tmp_path / "labs").mkdir()
    for name in ["labs/iris.ipynb", "labs/iris-worked.ipynb", "mine.ipynb"]:
        shutil.copy(NOTEBOOKS / "labs" / "iris.ipynb", tmp_path / name)
    for name in ["labs/rides.csv", "patients-clusters.csv"]:
        (tmp_path / name).touch()
    assert course_files(tmp_path).keys() == {"labs/iris.ipynb", "labs/rides.csv"}


@pytest.mark.parametrize("flags", [[], ["--solutions"]])
def test_solutions_go_in_only_when_asked_for(flags, monkeypatch):
    given = {}
    monkeypatch.setattr("labkit.site.build_site", lambda out, files, pyodide: given.update(files))
    CliRunner().invoke(app, ["site", "out", *flags], catch_exceptions=False)
    assert "labs/iris.ipynb" in given and ("solutions/iris.json" in given) == bool(flags)


@pytest.mark.slow
def test_by_default_pyodide_comes_from_its_makers_and_solutions_are_not_listed(tmp_path):
    write_lite(course_files() | solution_files(), tmp_path / "live", None)
    settings = json.loads((tmp_path / "live" / "jupyter-lite.json").read_bytes())
    kernel = settings["jupyter-config-data"]["litePluginSettings"][f"{KERNEL}:kernel"]
    assert "pyodideUrl" not in kernel and not list(tmp_path.rglob("*.wasm"))
    assert not list(tmp_path.rglob("solutions"))
    with zipfile.ZipFile(next(tmp_path.rglob("labkit-*.whl"))) as wheel:
        assert "labkit/notebooks/solutions/iris.json" in wheel.namelist()
        (metadata,) = [wheel.read(name) for name in wheel.namelist() if name.endswith("/METADATA")]
    assert b"numpy" in metadata and b"nbgrader" not in metadata and b"jupyterlab" not in metadata


def test_the_preview_serves_scripts_as_scripts_and_names_its_troubles(tmp_path):
    with pytest.raises(Refusal, match="holds no site"):
        serve(tmp_path, 0, browser=False)
    for name in [".labkit-book", "pyodide.mjs"]:
        (tmp_path / name).touch()
    with hosting(tmp_path) as address, urlopen(f"{address}/pyodide.mjs") as reply:
        assert reply.headers["Content-Type"] == "text/javascript"
        with pytest.raises(Refusal, match="is not free"):
            serve(tmp_path, int(address.rpartition(":")[2]), browser=False)
