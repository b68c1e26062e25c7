"""The README's five lines, the reference page and the example notebook hold."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import decision_lib
from decision_lib.notebook.tidy import TABLES

ROOT = Path(__file__).parents[2]
NOTEBOOK = ROOT / "examples" / "notebook.ipynb"


def test_the_readme_audits_a_fitted_model_in_five_lines(tmp_path, monkeypatch):
    [lines] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    X, y = make_classification(3000, 6, weights=[0.9], random_state=0)
    names = {"model": LogisticRegression().fit(X[:1000], y[:1000]), "X_test": X[1000:], "y_test": y[1000:]}
    monkeypatch.chdir(tmp_path)
    exec(lines, names)
    assert len(lines.splitlines()) <= 5 and len(list(tmp_path.glob("audits/*/*/report.html"))) == 1
    assert names["result"].record.policies["naive"].difference.value > 0


def test_the_reference_names_every_public_call_and_table():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in (*dir(decision_lib), *TABLES) if not re.search(rf"`{name}\b", page)] == []


def test_the_notebook_is_stored_without_outputs():
    nbformat.validate(notebook := nbformat.read(NOTEBOOK, as_version=4))
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.slow
def test_the_notebook_runs_and_shows_what_its_text_says(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    claims = """
assert result.record.policies["current"].difference.low > 0
assert result.record.calibration.cost_of_miscalibration.low > 0
assert compared.loc["trees", "difference_low"] < 0 < compared.loc["trees", "difference_high"]
"""
    notebook.cells.append(nbformat.v4.new_code_cell(claims))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    shown = [output.get("data", {}) for output in outputs]
    assert any("Recommended rule" in data.get("text/html", "") for data in shown)
    assert sum("image/svg+xml" in data for data in shown) == 2
    assert max(len(data.get("text/plain", "")) for data in shown) < 3000
    assert len(list(tmp_path.glob("audits/admissions/*/report.html"))) == 1
