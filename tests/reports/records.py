"""Real records to show: the shipped examples, and small audits of every kind that use every part of the spec."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from decision_lib import audit
from decision_lib.record.figures import Estimate

EXAMPLES = ("hospital", "wine", "bikes")
KINDS = ("threshold", "matrix", "go_no_go", "quantity")
HOSTILE = '</script></svg><img src=x onerror="window.hacked=1">{{ 7*7 }} $x^2$ [a](http://b) 한글 ' + "W" * 150

_DECISIONS = {
    "threshold": {
        "columns": {"outcome": "failed"},
        "prediction": {"probability": "p"},
        "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 6, "max_action_rate": 0.4},
        "current": {"above": 0.5},
        "challengers": {"v2": {"probability": "p2"}},
        "abstain": {"cost": 0.6},
        "gates": [
            {"metric": "false_negative_rate", "max": 0.3, "by": "site", "min_rows": 50},
            {"metric": "action_rate", "max": 0.2, "by": "site", "compare": "gap"},
        ],
    },
    "matrix": {
        "columns": {"outcome": "grade"},
        "prediction": {"probabilities": {"a": "pa", "b": "pb", "c": "pc"}},
        "decision": {"kind": "matrix", "error": 1},
        "abstain": {"cost": 0.2, "max_error_rate": 0.3, "by": "site"},
    },
    "go_no_go": {
        "columns": {"outcome": "y"},
        "prediction": {"mean": "mean", "sd": "sd"},
        "decision": {"kind": "go_no_go", "above": 11, "gain": 10, "cost": 1},
    },
    "quantity": {
        "columns": {"outcome": "y"},
        "prediction": {"mean": "mean", "sd": "sd"},
        "decision": {"kind": "quantity", "shortfall": 9, "excess": 1},
        "gates": [{"metric": "shortfall_rate", "max": 0.02}],
    },
}


def frame(seed, rows=1200, rare="rare"):
    """Rows with a site of four, a short last month, a few far-off inputs, and a tenth of the outcomes unknown."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    classes = softmax(np.outer(x, [-2, 0, 2]), axis=1)
    outcomes = {
        "failed": (rng.random(rows) < expit(2 * x - 2)).astype(int).astype(str),
        "grade": np.array(list("abc"))[(rng.random((rows, 1)) > classes.cumsum(axis=1)).sum(axis=1)],
        "y": 10 + x + rng.normal(size=rows),
    }
    return pd.DataFrame(
        {
            **{name: pd.Series(values).mask(rng.random(rows) < 0.1) for name, values in outcomes.items()},
            **dict(zip(("pa", "pb", "pc"), classes.T, strict=True)),
            "p": expit(3 * x - 1),
            "p2": expit(x + rng.normal(size=rows)),
            "mean": 10 + x,
            "sd": rng.uniform(0.4, 0.8, rows),
            "x": np.where(np.arange(rows) < 3 * seed, 40.0, x),
            "site": [rare] * 4 + list(rng.choice(["north", "south", "east"], rows - 4, p=[0.5, 0.3, 0.2])),
            "shift": rng.choice(["day", "night"], rows),
            "time": [*pd.date_range("2025-01-01", "2025-11-30", periods=rows - 2), *[pd.Timestamp("2025-12-20")] * 2],
        }
    )


def spec(kind, **changes):
    columns = {"groups": ["site", "shift", ["site", "shift"]], "features": ["x"], "time": "time"}
    given = _DECISIONS[kind]
    whole = {"name": kind, "about": {"cost_unit": "EUR"}, **given, "columns": columns | given["columns"], **changes}
    return {key: value for key, value in whole.items() if value is not None}


def audited(kind, test=None, **changes):
    return audit(spec(kind, **changes), validation=frame(0), test=frame(1) if test is None else test).record


@cache
def record(name):
    if name in EXAMPLES:
        return audit(str(files("decision_flows") / "examples" / name / "audit.yaml")).record
    return audited(name)


@cache
def hostile():
    """A record with markup in every place where a user's text goes."""
    about = dict.fromkeys(("title", "purpose", "owner", "model_version", "cost_unit", "costs_set_by"), HOSTILE)
    names = dict.fromkeys(("act", "row", "site", "x", "p", "1"), HOSTILE)
    settings = {"about": about, "report": {"names": names}, "challengers": {HOSTILE: {"probability": "p2"}}}
    return audited("threshold", frame(1, rare=HOSTILE), domain={"validated_on": HOSTILE}, **settings)


def with_figures(base, policy, **figures):
    estimates = {key: Estimate(value=x, low=low, high=high, n=100) for key, (x, low, high) in figures.items()}
    return base.replace(policies=base.policies | {policy: base.policies[policy].replace(**estimates)})
