"""Real records to show: the shipped examples, and small audits of every kind that use every part of the spec."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri, softmax

from decision_lib import audit
from decision_lib.record.figures import Estimate

EXAMPLES = ("hospital", "wine", "bikes")
KOREAN = tuple(f"{name} in Korean" for name in EXAMPLES)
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
    if name in KOREAN:
        return audit(str(files("decision_flows") / "examples" / name.split()[0] / "audit.ko.yaml")).record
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


def logged_rows(seed, effect, held=0.0, rows=12_000):
    """Rows on which acting above 0.2 hid the outcome, or prevented 60% of events, but for a share `held` by lot."""
    rng = np.random.default_rng(seed)
    p = expit(rng.normal(-2.4, 1.3, rows))
    chance = np.where(p > 0.2, held, 1.0)
    acted, event = rng.random(rows) >= chance, rng.random(rows) < p
    recorded = event & ~(acted & (rng.random(rows) < {"hides": 1, "prevents": 0.6, "none": 0}[effect]))
    return pd.DataFrame(
        {
            "id": seed * rows + np.arange(rows),
            "p": p,
            "q": 1 - p,
            "points": 100 * p,
            "y": recorded * 1,
            "sampled": np.where(acted, np.nan, event),
            "did": np.where(acted, "act", "leave"),
            "chance_seen": chance,
            "bill": 1 + 30 * event,
            "sold": np.where(acted, "scrap", "ship"),
            "tried": np.where(p > 0.1, "go", "no_go"),
            "mean": 10 + ndtri(p),
            "sd": 1.0,
            "yield": np.where(p > 0.1, 9 + 2 * event, np.nan),
            "site": ["rare"] * 4 + list(rng.choice(["north", "south"], rows - 4)),
            "time": pd.date_range("2025-01-01", "2025-06-30", periods=rows),
        }
    )


_CARE = {"kind": "threshold", "action_cost": 90, "event_cost": 1000, "effectiveness": 0.6}
_HIDES, _PREVENTS = ({"effect": effect, "column": "did"} for effect in ("hides", "prevents"))
_BY_LOT, _HOLDOUT = {"chance": "chance_seen"}, {"holdout": {"share": 0.2}}
_SCRAP = {"kind": "matrix", "costs": {"ship": {"0": 0, "1": 6}, "scrap": {"0": 1, "1": 0}}}
# The true effect, the share held out, and what the spec says.
_LOGS = {
    "hides": ("hides", 0, {"logged": _HIDES}),
    "hides by lot": ("hides", 0.2, {"logged": _HIDES | _BY_LOT, **_HOLDOUT}),
    "prevents": ("prevents", 0, {"logged": _PREVENTS, "decision": _CARE}),
    "prevents by lot": ("prevents", 0.2, {"logged": _PREVENTS | _BY_LOT, "decision": _CARE, **_HOLDOUT}),
    "undeclared": ("prevents", 0, {"decision": _CARE}),
    "denied": ("prevents", 0, {"decision": _CARE, "logged": {"effect": "none"}}),
    "no effect": ("none", 0, {"logged": {"effect": "none"}}),
    "first holdout": ("none", 0, {"logged": {"effect": "none"}, **_HOLDOUT}),
    "revealing": ("none", 0, {"decision": {"kind": "threshold", "false_positive": 1, "false_negative": "bill"}}),
    "sample": ("none", 0.2, {"logged": _BY_LOT, "columns": {"outcome": "sampled"}}),
    "releases": (
        "hides",
        0,
        {"logged": _HIDES, "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 1}},
    ),
    "withheld groups": ("hides", 0, {"logged": _HIDES, "report": {"min_group_rows": 50}}),
    "score": (
        "hides",
        0,
        {"logged": _HIDES, "prediction": {"score": "points"}, "calibration": "none", "rule": "tuned"},
    ),
    "matrix": (
        "hides",
        0,
        {
            "logged": {"effect": "hides", "after": "scrap"},
            "prediction": {"probabilities": {"0": "q", "1": "p"}},
            "decision": _SCRAP,
            "current": {"column": "sold"},
        },
    ),
    "go_no_go": (
        "none",
        0,
        {
            "logged": {"effect": "hides"},
            "columns": {"outcome": "yield"},
            "prediction": {"mean": "mean", "sd": "sd"},
            "calibration": "none",
            "decision": {"kind": "go_no_go", "above": 10, "gain": 5, "cost": 1},
            "current": {"column": "tried"},
        },
    ),
}
LOGS = tuple(_LOGS)


def logged_spec(name):
    changes = _LOGS[name][2]
    return {
        "name": "payments",
        "about": {"cost_unit": "EUR"},
        "prediction": {"probability": "p"},
        "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 10},
        "calibration": "auto" if "prediction" in changes else "platt",
        "current": {"column": "did"},
        "gates": [{"metric": "saving", "min": 0}],
        **changes,
        "columns": {"outcome": "y", "id": "id", "groups": ["site"], "time": "time"} | changes.get("columns", {}),
    }


@cache
def logged(name):
    """A record of rows whose outcomes past decisions affected."""
    validation, test = (logged_rows(seed, *_LOGS[name][:2]) for seed in (1, 2))
    validation = validation.assign(time=validation.time - pd.Timedelta(days=365))
    return audit(logged_spec(name), validation=validation, test=test).record
