"""A batch, one row and SQL decide alike, row by row, under random policies."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import sqlglot

from decision_lib import audit
from decision_lib.policy import one_row
from decision_lib.policy.contents import needed_to_decide
from decision_lib.spec.columns import Prediction
from tests.policy.databases import on_duckdb, on_postgres, on_sqlite
from tests.scenarios import TIERS, rationed_scenario, scenario
from tests.servers import postgres

__all__ = ["postgres"]

CALIBRATORS = {
    "probability": ["platt", "beta", "isotonic"],
    "logit": ["platt", "beta", "isotonic"],
    "score": ["platt", "isotonic"],
    "probabilities": ["temperature", "temperature_bias", "dirichlet"],
    "logits": ["temperature", "dirichlet"],
    "mean": ["residual"],
    "quantiles": ["remap"],
}
OTHER_FORMS = {
    "event": [{"label": "says", "confidence": "sure"}, {"score": "score", "lower_means_event": True}],
    "amount": [
        {"members": ["q1", "mean", "q9"]},
        {"mean": "mean", "interval": {"low": "q1", "high": "q9", "level": 0.8}},
    ],
}
BY = ["site", ["site", "age"], ["hot", "site"]]
SEEDS = [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 60))]


def coarse(rows):
    """Few values, so that many rows tie with each other and with a cutoff."""
    rows = rows.assign(price=rows["price"].round(), p=rows["p"].round(2), z=rows["z"].round(1), sd=rows["sd"].round(1))
    return rows.round({"score": 0, "mean": 1, "q1": 1, "q9": 1, "za": 0, "zb": 0, "zc": 0})


def varied(seed):
    """Return a scenario with any calibrator and grouping, and none of the few things that SQL refuses."""
    rng = np.random.default_rng([seed, 3])
    spec, *frames = (rationed_scenario if seed % 3 == 2 else scenario)(seed)
    frames = [
        rows.assign(says=(rows["p"] > 0.5) * 1, sure=np.maximum(rows["p"], 1 - rows["p"]).round(2)) for rows in frames
    ]
    spec = {key: value for key, value in spec.items() if key not in ("challengers", "gates")} | {"blind_spots": False}
    if spec.get("rule") == "current" and "column" in spec["current"]:
        spec["rule"] = "bayes"
    if seed % 7 == 0 and spec.get("rule") != "current":
        spec["prediction"] = rng.choice(OTHER_FORMS.get(spec["columns"]["outcome"], [spec["prediction"]]))
        spec.pop("calibration", None)
    if "calibration" not in spec:
        by = {"by": BY[rng.integers(3)]} if rng.random() < 0.5 and "step" not in spec["decision"] else {}
        spec["calibration"] = {"method": str(rng.choice(CALIBRATORS[Prediction(**spec["prediction"]).form])), **by}
    groups = [{"column": "age", "bins": [40, 65]}, {"name": "hot", "where": {"heat": {"min": 22}, "site": "north"}}]
    spec["columns"] = spec["columns"] | {"groups": groups}
    if "domain" in spec:
        spec["domain"] = spec["domain"] | {"distances": spec["domain"]["action"] == "flag"}
    return _with_one_count(spec, seed), *(map(coarse, frames) if seed % 2 else frames)


def _with_one_count(spec, seed):
    decision, abstain = dict(spec["decision"]), dict(spec.get("abstain", {}))
    if "capacity" in decision and decision.get("costs") == TIERS:
        del decision["capacity" if seed % 4 == 1 else "max_action_rate"]
    if "capacity" in abstain:
        decision = {key: value for key, value in decision.items() if key not in ("capacity", "max_action_rate")}
    elif "capacity" in decision:
        abstain.pop("max_rate", None)
    return spec | {"decision": decision} | ({"abstain": abstain} if abstain else {})


@cache
def case(seed):
    """Return a policy, and new rows among those that it was fitted on, with empty and bad cells."""
    spec, validation, test = varied(seed)
    policy, rng = audit(spec, validation=validation, test=test).policy, np.random.default_rng(seed)
    rows = pd.concat([validation, test], ignore_index=True)
    rows.loc[rng.random(len(rows)) < 0.02, "site"] = " NORTH"
    rows.loc[rng.random(len(rows)) < 0.01, "site"] = "never seen"
    for column in needed_to_decide(policy).numbers:
        rows[column] = rows[column].astype(float).mask(rng.random(len(rows)) < 0.01)
        rows.loc[rng.integers(len(rows), size=3), column] = np.inf, -3.0, 1.0 if column == "sure" else 0.0
    rows.loc[rng.integers(len(rows), size=3), "day"] = pd.NaT
    return policy, rows


def assert_same(found, expected):
    if pd.api.types.is_float_dtype(expected):
        np.testing.assert_allclose(found.astype(float), expected, rtol=1e-9, atol=1e-9, err_msg=expected.name)
    else:
        assert found.astype(object).where(found.notna(), None).tolist() == (
            expected.astype(object).where(expected.notna(), None).tolist()
        ), expected.name


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if np.ravel(getattr(seed, "values", seed))[0] % 3 != 2])
def test_one_row_is_decided_as_in_a_batch(seed, monkeypatch):
    (policy, rows), slow = case(seed), []
    rows = rows[::4].reset_index(drop=True)
    monkeypatch.setattr(
        one_row, "decide_frame", lambda *given, real=one_row.decide_frame: slow.append(1) or real(*given)
    )
    batch, singly = policy.decide(rows), pd.DataFrame(map(policy.decide_one, rows.to_dict("records")))

    assert list(singly) == list(batch)
    for column in batch:
        assert_same(singly[column], batch[column])
    unusual = batch["status"].isin(["no_prediction", "bad_row"]) | batch.get("outside_domain", False)
    assert len(slow) <= unusual.sum() + 10


def assert_sql_agrees(seed, dialect, run):
    policy, rows = case(seed)
    batch = policy.decide(rows)
    columns = list(dict.fromkeys(["action", "status", "reason", *batch.select_dtypes(float)]))
    found = run(rows, policy.to_sql("scores", dialect, columns={name: f"sql {name}" for name in columns}))
    assert list(found) == [*rows, *(f"sql {name}" for name in columns)]

    found = found.sort_values("id", ignore_index=True)
    sound = batch["status"] != "bad_row"
    assert found["sql status"][~sound].isin(["bad_row", "no_prediction"]).all()
    for column in columns:
        among = sound if column in ("status", "reason") else slice(None)
        assert_same(found[f"sql {column}"][among], batch[column][among])
    alone = run(rows, policy.to_sql("scores", dialect)).sort_values("id", ignore_index=True)
    assert_same(alone["action"], batch["action"])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("dialect", "run"), [("sqlite", on_sqlite), ("duckdb", on_duckdb)])
def test_sql_decides_as_the_policy_does(seed, dialect, run):
    assert_sql_agrees(seed, dialect, run)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_postgresql_decides_as_the_policy_does(seed, postgres):
    assert_sql_agrees(seed, "postgres", partial(on_postgres, postgres))


@pytest.mark.parametrize("seed", SEEDS[:30])
@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_the_warehouses_sql_is_one_select(seed, dialect):
    [statement] = sqlglot.parse(case(seed)[0].to_sql("risk.scores", dialect), dialect)
    assert isinstance(statement, sqlglot.exp.Select) and statement.named_selects[-1].lower() == "action"
    assert not list(statement.find_all(sqlglot.exp.Anonymous))
