"""A model whose log grows by the day, driven through the command line."""

import json
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

from decision_tasks.archive.runs import ModelArchive

ARCHIVE = ModelArchive(Path("audits"), "pumps")
IN_FORCE = ARCHIVE.folder / "policy-in-force.json"
SPEC = {
    "name": "pumps",
    "data": {"validation": "validation.csv", "test": {"path": "log.csv", "window": {"last": "7 days"}}},
    "columns": {"outcome": "y", "time": "day", "model_version": "version", "features": ["heat", "load"]},
    "prediction": {"probability": "p"},
    "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 8},
    "calibration": "platt",
    "domain": {"on_drift": {"measure": 2}},
    "gates": [{"metric": "cost", "max": 0.8}],
}


def on(day):
    return str(date(2025, 3, 1) + timedelta(day))


def days(first, last, *, version="v1", day_effect=0.0, rows=500, **shifts):
    """From day `first` to before `last`. Version 2 scores on another scale; the features do not affect the outcome."""
    rng, day = np.random.default_rng([first + 1000, last + 1000, ord(version[-1])]), np.repeat(range(first, last), rows)
    logit = rng.normal(-2.5, 1.4, len(day))
    features = {
        name: rng.normal(shifts.get(name, 0) + rng.normal(0, day_effect, last - first)[day - first])
        for name in ("heat", "load")
    }
    scored = {"p": expit(logit - 1.5 * (version != "v1")), "y": (rng.random(len(day)) < expit(logit)) * 1}
    return pd.DataFrame({"day": list(map(on, day.tolist())), "version": version, **features, **scored})


@dataclass
class Operator:
    command: object

    def set_up(self, *log, validation=None, **changes):
        (days(-60, -40, rows=200) if validation is None else validation).to_csv("validation.csv", index=False)
        pd.concat(log).to_csv("log.csv", index=False)
        Path("audit.yaml").write_text(yaml.safe_dump(SPEC | changes))

    def run(self, day, *arguments):
        ran = self.command("run", "audit.yaml", "--direct", "--json", "--as-of", on(day), *arguments)
        assert ran.status in (0, 3), ran.err
        return next(run for run in ARCHIVE.runs() if run.run_id == json.loads(ran.out)["provenance"]["run_id"])

    def sign(self, decision, run, *arguments):
        signed = self.command(decision, run.folder, "--by", "reviewer-a", "--reason", "Agreed", *arguments)
        assert not signed.status, signed.err
        return run

    def approve(self, day):
        return self.sign("approve", self.run(day))

    def alarm(self, day):
        looked = self.command("watch", "audit.yaml", "--json", "--as-of", on(day))
        assert looked.status == 3 * json.loads(looked.out)["alarm"], looked.err
        return looked.status == 3

    def decide(self, table="log.csv", policy=IN_FORCE):
        decided = self.command("decide", policy, table, "-o", "decided.csv")
        return decided.err if decided.status else pd.read_csv("decided.csv")
