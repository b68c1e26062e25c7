"""A small binary audit to vary."""

import numpy as np
import pandas as pd
from scipy.special import expit

from decision_lib import audit

SPEC = {
    "name": "pumps",
    "columns": {"outcome": "y"},
    "prediction": {"probability": "p"},
    "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 4},
    "calibration": "none",
}


def calibrated_rows(n, seed=0, shift=-1.0):
    rng = np.random.default_rng(seed)
    z = rng.normal(shift, 1.5, n)
    return pd.DataFrame({
        "p": expit(z), "z": z, "y": (rng.random(n) < expit(z)).astype(float),
        "site": rng.choice(["north", "south"], n), "heat": rng.normal(20, 3, n),
    })  # fmt: skip


def spec_with(**settings):
    """Return the spec with other settings. Those under `columns` are added to its own."""
    return SPEC | settings | {"columns": SPEC["columns"] | settings.get("columns", {})}


def run(test=None, validation=None, *, policy=None, table=None, training=None, **settings):
    frames = {"test": test, "validation": validation, "table": table, "training": training}
    frames = {role: pd.DataFrame(rows) for role, rows in frames.items() if rows is not None}
    return audit(spec_with(**settings), policy=policy, **frames)


def record_of(*frames, **settings):
    return run(*frames, **settings).record


def codes(record):
    return {finding.code for finding in record.findings}
