"""A small team's folder of specs and data, for the tests of unattended running."""

import shutil
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

from decision_flows.running.request import Request
from decision_flows.running.sequence import conduct
from decision_lib.record.provenance import Trigger
from decision_lib.spec.loading import load_spec
from decision_tasks.approval.in_force import policy_path
from decision_tasks.archive.runs import ModelArchive


def pump_rows(seed, *, heat=0.0, days_ago=(8, 20), n=1500, version="v1"):
    """Hotter pumps fail more often. The model knows that, but overstates every risk; its next version understates."""
    random = np.random.default_rng(seed)
    temperature = random.normal(25 + heat, 3, n)
    log_odds = (temperature - 25) / 3 - 2
    times = datetime.now(UTC) - pd.to_timedelta(random.uniform(*days_ago, n), unit="D")
    return pd.DataFrame(
        {
            "time": times.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "temperature": temperature.round(3),
            "pressure": random.normal(5, 1, n).round(3),
            "version": version,
            "p_fail": expit(log_odds + (1 if version == "v1" else -1)).round(5),
            "failed": (random.random(n) < expit(log_odds)).astype(int),
        }
    )


@dataclass(frozen=True)
class Pumps:
    root: Path
    name: str = "pump-faults"

    @property
    def folder(self):
        return self.root / "specs"

    @property
    def spec_path(self):
        return self.folder / self.name / "audit.yaml"

    @property
    def spec(self):
        return load_spec(self.spec_path)

    @property
    def archive(self):
        return ModelArchive(self.root / "audits", self.name)

    @property
    def in_force(self):
        return policy_path(self.archive)

    def create(self, *, window=None, **changes):
        self.spec_path.parent.mkdir(parents=True, exist_ok=True)
        self.write("validation.csv", pump_rows(1, days_ago=(100, 200)))
        self.write("test.csv", pump_rows(2))
        spec = {
            "name": self.name,
            "data": {
                "validation": "validation.csv",
                "test": {"path": "test.csv"} | ({"window": window} if window else {}),
            },
            "columns": {"outcome": "failed", "time": "time", "features": ["temperature", "pressure"]},
            "prediction": {"probability": "p_fail"},
            "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 5},
            "calibration": "platt",
            "domain": {"on_drift": {"measure": 0.75}},
        }
        self.spec_path.write_text(yaml.safe_dump(spec | changes))
        return self

    def copied_to(self, root):
        """Copying a folder and its runs is much quicker than auditing again."""
        return replace(self, root=shutil.copytree(self.root, root, dirs_exist_ok=True))

    def write(self, name, rows):
        draft = self.spec_path.with_name(f"draft-{name}")
        rows.to_csv(draft, index=False)
        return draft.replace(self.spec_path.with_name(name))

    def heat_up(self, seed=3):
        """The pumps run hotter, in the newest rows and in those that a refit would learn from."""
        self.write("validation.csv", pump_rows(seed, heat=5, days_ago=(40, 60)))
        self.write("test.csv", pump_rows(seed + 100, heat=5))

    def audit(self, policy=None, *, as_of=None, **trigger):
        return conduct(Request(self.spec, self.spec_path, self.archive.out, policy, as_of, Trigger(**trigger)))

    def review(self, **trigger):
        return self.audit(self.in_force, **{"kind": "schedule"} | trigger)


def an_hour_before(time):
    return time - timedelta(hours=1, seconds=1)
