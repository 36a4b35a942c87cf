"""Do a lab that was uploaded alone, and move an explorer, with the packages that Colab has.

Run it with the Python of an environment that had those before labkit was installed.
"""

import tempfile
from importlib.metadata import version

import nbformat
from nbclient import NotebookClient

from labkit.paths import NOTEBOOKS

ANSWER = "def measurements(flowers):\n    return flowers.filter(regex='Sepal|Petal')"
EXPLORER = """
from labkit.widgets.kmeans import kmeans_steps

explorer = kmeans_steps(measurements(iris), 3)
explorer
"""
MOVE = """
def pictures():
    return [getattr(part, "value", None) for part in explorer.widget.children]

before = pictures()
explorer.inputs["step"].index = 1
assert pictures() != before
"""

assert (version("ipython"), version("ipywidgets")) == ("7.34.0", "7.7.1"), "labkit replaced them"
notebook = nbformat.read(NOTEBOOKS / "labs" / "iris.ipynb", 4)
notebook.cells += map(nbformat.v4.new_code_cell, [EXPLORER, MOVE, "labkit.progress()"])
cells = {cell.id: cell for cell in notebook.cells}
cells["measurements"].source = ANSWER
with tempfile.TemporaryDirectory() as empty:
    NotebookClient(notebook, resources={"metadata": {"path": empty}}).execute()
assert "Passed" in cells["measurements-visible"].outputs[0].text
assert "Not attempted" in cells["purity-visible"].outputs[-1].evalue
assert "application/vnd.jupyter.widget-view+json" in notebook.cells[-3].outputs[0].data
print("It works with Colab's IPython and ipywidgets.")
