"""Writes the tables and the spec of one workload: `python workloads.py NAME FOLDER`."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import yaml
from scipy.special import expit, softmax

TELLING = 8  # the features that the outcome depends on
CHUNK = 1_000_000


@dataclass(frozen=True)
class Workload:
    validation: int
    test: int
    sites: int = 20
    classes: int = 2
    suffix: str = "parquet"
    many_files: bool = False
    logged: bool = False
    search: bool = True
    features: int = TELLING
    subjects: int | None = None

    @property
    def feature_names(self):
        return [f"x{number}" for number in range(self.features)]


WORKLOADS = {
    "1m": Workload(200_000, 800_000),
    "1m-no-search": Workload(200_000, 800_000, search=False),
    "1m-1000-levels": Workload(200_000, 800_000, sites=500),
    "1m-10-classes": Workload(200_000, 800_000, classes=10),
    "1m-logged": Workload(200_000, 800_000, logged=True),
    "1m-500k-subjects": Workload(200_000, 800_000, subjects=500_000),
    "1m-1m-subjects": Workload(200_000, 800_000, subjects=1_000_000),
    "100-classes": Workload(10_000, 10_000, classes=100),
    "1000-classes": Workload(10_000, 10_000, classes=1000),
    "200-features": Workload(10_000, 10_000, features=200),
    "2000-features": Workload(10_000, 10_000, features=2000),
    "10m": Workload(2_000_000, 8_000_000),
    "10m-csv": Workload(2_000_000, 8_000_000, suffix="csv"),
    "10m-files": Workload(200_000, 10_000_000, many_files=True),
    "50m-files": Workload(200_000, 50_000_000, many_files=True),
    "20m-validation": Workload(20_000_000, 800_000),
}


def draw(rng, rows, workload):
    """Return predictions that are over-confident and biased, with their features, groups and outcomes."""
    x = rng.normal(size=(workload.features, rows))
    sites = pa.array([f"site {number}" for number in range(workload.sites)])
    columns = dict(zip(workload.feature_names, x, strict=True)) | {
        "site": sites.take(rng.integers(workload.sites, size=rows)),
        "sex": pa.array(["female", "male"]).take(rng.integers(2, size=rows)),
    }
    if workload.subjects:  # each has the same number of rows, anywhere in the table, and is in no other table
        each = (workload.validation + workload.test) // workload.subjects
        columns["who"] = rng.integers(2**40) + rng.permutation(rows) // each
    if workload.classes == 2:
        logit = np.linspace(0.8, 0.1, TELLING) @ x[:TELLING] - 2.5
        columns |= {"p": expit(1.5 * logit + 0.7), "y": (rng.random(rows) < expit(logit)).astype(int)}
        return pa.table(columns | (log_of(rng, columns["p"]) if workload.logged else {}))
    logits = np.random.default_rng(0).normal(0, 0.7, (workload.classes, TELLING)) @ x[:TELLING]
    outcome = np.argmax(logits + rng.gumbel(size=logits.shape), axis=0)
    return pa.table(columns | {f"p{k}": p for k, p in enumerate(softmax(1.5 * logits, axis=0))} | {"y": outcome})


def true_chance(p):
    """Return the chance of the event behind a binary prediction of `draw`."""
    return expit((np.log(p / (1 - p)) - 0.7) / 1.5)


def log_of(rng, predictions):
    """Return the log of a rule that blocks the riskiest third, and lets one in twenty of those through."""
    chance = np.where(predictions > 0.1, 0.05, 1.0)
    return {"did": pa.array(["leave", "act"]).take((rng.random(len(chance)) >= chance) * 1), "chance_seen": chance}


def write(path, rng, rows, workload):
    open_writer = pyarrow.csv.CSVWriter if workload.suffix == "csv" else pq.ParquetWriter
    with open_writer(path, draw(rng, 0, workload).schema) as writer:
        for start in range(0, rows, CHUNK):
            writer.write_table(draw(rng, min(CHUNK, rows - start), workload))


def spec_of(workload):
    test = "test-*.parquet" if workload.many_files else f"test.{workload.suffix}"
    spec = {
        "name": "benchmark",
        "data": {"validation": f"validation.{workload.suffix}", "test": test},
        "columns": {"outcome": "y", "groups": ["site", "sex", ["site", "sex"]], "features": workload.feature_names},
        "gates": [{"metric": "cost", "max": 1}],
        "blind_spots": workload.search,
    }
    if workload.subjects:
        spec["columns"]["subject"] = "who"
    if workload.logged:
        spec["logged"] = {"effect": "hides", "column": "did", "chance": "chance_seen"}
    if workload.classes == 2:
        costs = {"kind": "threshold", "false_positive": 1, "false_negative": 10}
        return spec | {"prediction": {"probability": "p"}, "decision": costs, "current": {"above": 0.5}}
    probabilities = {k: f"p{k}" for k in range(workload.classes)}
    return spec | {"prediction": {"probabilities": probabilities}, "decision": {"kind": "matrix", "error": 1}}


def prepare(workload, folder):
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    write(folder / f"validation.{workload.suffix}", rng, workload.validation, workload)
    if workload.many_files:
        for number in range(workload.test // CHUNK):
            write(folder / f"test-{number:02}.parquet", rng, CHUNK, workload)
    else:
        write(folder / f"test.{workload.suffix}", rng, workload.test, workload)
    (folder / "audit.yaml").write_text(yaml.safe_dump(spec_of(workload)))  # last, so that it marks a whole workload


if __name__ == "__main__":
    prepare(WORKLOADS[sys.argv[1]], Path(sys.argv[2]))
