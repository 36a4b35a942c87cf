"""Build JupyterLite around the course's notebooks."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_core.paths import jupyter_path

from labkit.checking.release import file_digest
from labkit.commandline import Refusal
from labkit.packing import contents
from labkit.site.pyodide import PACKAGES
from labkit.site.wheels import write_wheels
from labkit.staging import write_whole

HERE = Path(__file__).parent
APPS = ["notebooks", "tree", "edit"]  # the pages for a notebook, the list of files, and other files
KERNEL = "@jupyterlite/pyodide-kernel-extension"
INSTALLED_EXTENSIONS = [KERNEL, "@jupyter-widgets/jupyterlab-manager", "jupyterlab_pygments"]
# scikit-learn's threadpoolctl sets off this warning, about which a student can do nothing.
_ENVIRONMENT = {"PYTHONWARNINGS": "ignore:JsProxy.as_object_map"}
_FROM_KERNEL_TO_ROOT = "../../../.."  # its worker lies in extensions/<KERNEL>/static/


def write_lite(files: Mapping[str, bytes], live: Path, pyodide: Path | None) -> None:
    """Write JupyterLite in the new folder `live`. Its list shows `files`, less any solutions."""
    listed = {name: content for name, content in files.items() if not name.startswith("solutions/")}
    with TemporaryDirectory(prefix="labkit-lite-") as scratch:
        source = Path(scratch)
        write_whole({source / "files" / name: content for name, content in listed.items()})
        wheels = [f"wheels/{path.name}" for path in write_wheels(files, source / "wheels")]
        build = {
            "apps": APPS,
            "contents": [str(source / "files")],
            "ignore_contents": [],
            "federated_extensions": [
                *map(_installed_extension, INSTALLED_EXTENSIONS),
                str(_write_extension(source / "extension")),
            ],
            "ignore_sys_prefix": True,  # nbgrader's extension, for one, needs a server
            "no_sourcemaps": True,
            "output_dir": str(live),
        }
        settings = _page_settings(listed, wheels, pyodide)
        page = {"jupyter-lite-schema-version": 0, "jupyter-config-data": settings}
        write_whole(
            {
                source / "jupyter_lite_config.json": json.dumps({"LiteBuildConfig": build}),
                source / "jupyter-lite.json": json.dumps(page),
            }
        )
        _run_jupyterlite(source)
        shutil.copytree(source / "wheels", live / "wheels")
    if pyodide:
        shutil.copytree(pyodide, live / "pyodide", copy_function=shutil.copyfile)
    for app in APPS:
        _run_first(HERE / "fresh.js", live / app / "index.html")


def _page_settings(
    files: dict[str, bytes], wheels: list[str], pyodide: Path | None
) -> dict[str, Any]:
    digests = {name: file_digest(content) for name, content in files.items()}
    packages = [*PACKAGES, *(f"{_FROM_KERNEL_TO_ROOT}/{wheel}" for wheel in wheels)]
    kernel: dict[str, Any] = {"loadPyodideOptions": {"packages": packages, "env": _ENVIRONMENT}}
    if pyodide:
        kernel |= {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True}
    return {
        "appName": "labkit",
        "appUrl": "./tree",
        "defaultKernelName": "python3",
        "disabledExtensions": ["@jupyter-notebook/notebook-extension:tab-icon"],  # has no icons
        "exposeAppInBrowser": True,
        "labkit": {"wheels": wheels, "digests": digests},  # for our extension
        "litePluginSettings": {f"{KERNEL}:kernel": kernel},
        "settingsOverrides": {"@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 1}},
    }


def _installed_extension(name: str) -> str:
    for folder in jupyter_path("labextensions", name):
        if Path(folder).is_dir():
            return folder
    raise Refusal(f'Jupyter has no {name}. Install labkit again, with pip install ".[site]"')


def _write_extension(folder: Path) -> Path:
    """Its scripts go in a folder named by their content, so that no browser keeps old ones."""
    scripts = contents(HERE / "extension")
    static = f"static/{file_digest(b''.join(scripts.values()))}"
    build = {"load": f"{static}/entry.js", "extension": "./extension"}
    package = {"name": "labkit-site", "version": "1.0.0", "jupyterlab": {"_build": build}}
    write_whole({folder / static / name: script for name, script in scripts.items()})
    write_whole({folder / "package.json": json.dumps(package)})
    return folder


def _run_jupyterlite(source: Path) -> None:
    finished = subprocess.run(
        [sys.executable, "-m", "jupyterlite_core", "build"],
        env=os.environ | {"PYTHONUTF8": "1"},
        cwd=source,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if finished.returncode:
        print(finished.stdout, file=sys.stderr)
        raise Refusal("JupyterLite failed, for the reason above, so the site was not built.")


def _run_first(script: Path, page: Path) -> None:
    tag = f"<script>\n{script.read_text(encoding='utf-8')}</script>\n"
    html = page.read_text(encoding="utf-8")
    page.write_text(html.replace("<script", f"{tag}<script", 1), encoding="utf-8")
