"""What must not change an audit, tried on random audits of every kind."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from decision_lib import Policy, Record, audit
from tests.scenarios import logged_scenario, rationed_scenario, scenario

pytestmark = pytest.mark.filterwarnings("error")
QUICK = (0, 1, 7, 8, 11, 14)  # between them, every kind of decision and every optional part of the spec
SEEDS = [pytest.param(seed, marks=() if seed in QUICK else pytest.mark.slow) for seed in range(24)]
LOGGED = [  # of named actions
    pytest.param((logged_scenario, seed), marks=() if seed == 11 else pytest.mark.slow, id=f"logged-{seed}")
    for seed in (1, 4, 5, 6, 8, 9, 11, 12, 14, 21, 23, 27, 30, 34)
]
RATIONED = [
    pytest.param((rationed_scenario, seed), marks=() if seed == 11 else pytest.mark.slow, id=f"rationed-{seed}")
    for seed in range(16)
]
PLAIN = [pytest.param((scenario, *seed.values), marks=seed.marks, id=str(*seed.values)) for seed in SEEDS]


def unequal(one, two, path=""):
    if one == two:
        return
    if isinstance(one, dict) and isinstance(two, dict):
        for key in one | two:
            yield from unequal(one.get(key), two.get(key), f"{path}/{key}")
    elif isinstance(one, list) and isinstance(two, list) and len(one) == len(two):
        for index, pair in enumerate(zip(one, two, strict=True)):
            yield from unequal(*pair, f"{path}/{index}")
    elif not (isinstance(one, float) and isinstance(two, float) and abs(one - two) <= max(1e-8 * abs(two), 1e-9)):
        yield path, (one, two)


def differences(record, other):
    places = {"provenance": True, "decision": {"candidates": {"__all__": {"file", "row"}}}}
    return dict(unequal(*(each.model_dump(mode="json", exclude=places) for each in (record, other))))


@pytest.fixture(scope="module", params=PLAIN + LOGGED + RATIONED)
def audited(request):
    make, seed = request.param
    spec, validation, test = make(seed, rows=400)
    return spec, validation, test, audit(spec, validation=validation, test=test)


def test_the_comparison_overlooks_rounding_and_nothing_else():
    one = {"cost": [1.0, 2.0], "rows": [1], "bound": None}
    other = {"cost": [1 + 1e-9, 2 + 1e-7], "rows": [1, 2], "bound": 0.0, "new": "x"}
    assert list(dict(unequal(one, other))) == ["/cost/1", "/rows", "/bound", "/new"]


def test_the_order_of_the_test_rows(audited):
    spec, validation, test, result = audited
    shuffled = audit(spec, validation=validation, test=test.sample(frac=1, random_state=0))
    assert differences(shuffled.record, result.record) == {}


def test_any_split_of_the_test_rows_into_files(audited, tmp_path):
    spec, validation, test, result = audited
    for number, (start, end) in enumerate(zip([0, 1, 1, 150], [1, 1, 150, 400], strict=True)):
        test[start:end].to_parquet(tmp_path / f"{number}.parquet")
    split = audit(spec | {"data": {"test": str(tmp_path)}}, validation=validation)
    assert differences(split.record, result.record) == {}
    assert split.decisions["action"].astype(str).tolist() == result.decisions["action"].astype(str).tolist()


@pytest.mark.slow
def test_the_batches_change_only_the_rounding_and_the_threads_not_even_that(audited, monkeypatch):
    spec, validation, test, result = audited
    monkeypatch.setattr("decision_lib.tables.partition.BATCH_ROWS", 90)

    def with_threads(count):
        monkeypatch.setattr("decision_lib.core.threads.thread_count", lambda: count)
        return audit(spec, validation=validation, test=test)

    one, several = with_threads(1), with_threads(3)
    assert differences(one.record, result.record) == {}
    assert several.record.model_dump_json(exclude={"provenance"}) == one.record.model_dump_json(exclude={"provenance"})
    assert several.policy.to_json() == one.policy.to_json()
    pd.testing.assert_frame_equal(several.decisions, one.decisions, check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 4, 11, 14])
def test_batches_in_which_no_outcome_was_seen(seed, tmp_path):
    spec, validation, test = logged_scenario(seed, rows=400)
    for number, (_, rows) in enumerate(test.groupby(["did", "chance"])):
        rows.to_parquet(tmp_path / f"{number}.parquet")
    split = audit(spec | {"data": {"test": str(tmp_path)}}, validation=validation)
    assert differences(split.record, audit(spec, validation=validation, test=test).record) == {}


def test_the_stored_policy_decides_as_the_audited_one(audited):
    spec, _, test, result = audited
    budgets = any(not (cap.share or cap.per) for cap in result.policy.decision.caps)
    if budgets and (waiting := test[spec["columns"]["outcome"]].isna()).any():  # a budget is for those rows
        test = test[waiting]
    decided = Policy.from_json(result.policy.to_json(), "policy").decide(test)
    audited = result.decisions.loc[test.index, decided.columns]
    pd.testing.assert_frame_equal(decided.astype(str), audited.astype(str))


def test_a_frozen_policy_gives_the_same_figures(audited):
    spec, _, test, result = audited
    frozen = audit(spec, test=test, policy=Policy.from_json(result.policy.to_json(), "policy")).record
    assert frozen.policies["audited"].cost == result.record.policies["audited"].cost
    assert (frozen.gates, frozen.drift, frozen.domain and frozen.domain.flags) == (
        result.record.gates,
        result.record.drift,
        result.record.domain and result.record.domain.flags,
    )


def test_the_record_is_strict_json_that_adds_up(audited):
    *_, test, result = audited
    record, text = result.record, result.record.to_json()
    json.loads(text, parse_constant=pytest.fail)
    assert Record.from_json(text, "record").to_json() == text
    assert record.rows.test + record.rows.no_prediction == len(test) == len(result.decisions)
    weight = test["weight"] if "weight" in audited[0]["columns"] else 1
    total = record.policies["audited"].total_cost
    if "logged" not in audited[0]:  # else it is an estimate, and no sum of what was seen
        assert total == approx((result.decisions["cost"] * weight).sum())
    if record.decision.cells:
        assert sum(cell.cost for cell in record.decision.cells) == approx(total)
    for by in {group.by for group in record.groups}:
        assert sum(group.total_cost or 0 for group in record.groups if group.by == by) == approx(total)
    if steps := record.waterfall:
        assert steps[0].cost.value - sum(step.saving.value for step in steps[1:]) == approx(steps[-1].cost.value)
        assert steps[-1].cost.value == approx(record.policies["audited"].cost.value)


def scaled(settings, factor):
    fixed = ("effectiveness", "max_action_rate", "above", "below", "min", "max", "step", "max_rate", "coverage")
    return {
        key: scaled(value, factor)
        if isinstance(value, dict)
        else value * factor
        if not isinstance(value, str) and key not in (*fixed, "max_error_rate")
        else value
        for key, value in settings.items()
    }


@pytest.mark.parametrize("seed", SEEDS[:12])
@pytest.mark.slow
def test_the_unit_of_the_costs(seed):
    spec, validation, test = scenario(seed, rows=300)
    spec = {key: value for key, value in spec.items() if key not in ("domain", "gates")}
    dearer = spec | {key: scaled(spec[key], 1024) for key in spec.keys() & {"decision", "abstain"}}
    one = audit(spec, validation=validation, test=test)
    other = audit(dearer, validation=validation.eval("price = price * 1024"), test=test.eval("price = price * 1024"))
    assert other.decisions["action"].astype(str).tolist() == one.decisions["action"].astype(str).tolist()
    for name, figures in one.record.policies.items():
        cost = other.record.policies[name].cost
        assert (cost.low, cost.value, cost.high) == approx(
            np.array([figures.cost.low, figures.cost.value, figures.cost.high]) * 1024
        )


@pytest.mark.parametrize("seed", range(4))
def test_the_names_and_the_order_of_classes(seed):
    _, validation, test = scenario(seed)
    costs = {"keep": {"a": 0, "b": 1, "c": 6}, "scrap": {"a": 2, "b": 1.5, "c": 0}}

    def figures(names, order):
        spec = {
            "name": "classes",
            "columns": {"outcome": "label"},
            "prediction": {"probabilities": {names[c]: f"p{c}" for c in order}},
            "decision": {"kind": "matrix", "costs": {a: {names[c]: row[c] for c in "bca"} for a, row in costs.items()}},
        }
        frames = [rows.assign(label=rows["label"].map(names)) for rows in (validation, test)]
        return audit(spec, validation=frames[0], test=frames[1]).record.policies["audited"].cost

    assert figures({"a": "2", "b": "Zürich", "c": "0"}, "cab") == figures({c: c for c in "abc"}, "abc")
