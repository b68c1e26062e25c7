import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def run(*command, cwd=ROOT):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    finished = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.mark.slow
def test_the_wheel_runs_the_demo_beside_folders_named_like_ours(tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path)
    environment = tmp_path / "environment"
    venv.create(environment)
    python = environment / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    # This lends it our dependencies, but not the .pth file that points to the checkout.
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    work = tmp_path / "work"
    for name in ("flows", "tasks", "reports"):
        (work / name).mkdir(parents=True)
        (work / name / "__init__.py").write_text("raise RuntimeError('this is the package of the user')")
    assert "Verdict: Pass" in run(environment / "bin" / "decision-audit", "demo", "--direct", cwd=work)
    assert len(list(work.glob("audits/hospital/*/report.html"))) == 1
    assert (packages / "decision_flows" / "prefect.yaml").exists()
    assert len(list(packages.glob("decision_*/py.typed"))) == 4
    assert (packages / "decision_reports" / "templates" / "chart.svg").exists()


def test_the_constraints_pin_all_that_development_installs():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    pinned = {canonicalize_name(line.partition("==")[0]) for line in lines}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    stated = project["dependencies"] + [each for extra in project["optional-dependencies"].values() for each in extra]
    assert _installed_for(stated) - pinned - {"pip", "setuptools"} == set()


def _installed_for(stated):
    waiting = [each for each in map(Requirement, stated) if each.name != "decision-audit"]
    seen = set()
    while waiting:
        requirement = waiting.pop()
        for extra in ("", *requirement.extras):
            if (key := (canonicalize_name(requirement.name), extra)) not in seen:
                seen.add(key)
                needs = map(Requirement, metadata.requires(requirement.name) or ())
                waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}
