"""Each rule's action has the least expected cost, by brute force over a fine grid of outcomes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from decision_lib import InputError
from decision_lib.methods.forecasts.classes import BinaryForecast, ClassForecast
from decision_lib.methods.forecasts.location_scale import Empirical, LocationScale
from decision_lib.methods.forecasts.quantiles import QuantileForecast
from decision_lib.methods.problems import build_problem
from decision_lib.spec.decision import GoNoGoDecision, MatrixDecision, QuantityDecision, ThresholdDecision
from decision_lib.tables.batch import Batch
from tests.simple import codes, record_of, run

prices = st.integers(1, 40).map(float)
seeds = st.integers(0, 2**32)
LEVELS = (np.arange(20_000) + 0.5) / 20_000


@given(st.lists(st.integers(-5, 20), min_size=4, max_size=4))
def test_threshold(cells):
    tn, fn, fp, tp = cells
    decision = ThresholdDecision(
        kind="threshold", true_negative=tn, false_negative=fn, false_positive=fp, true_positive=tp
    )
    p = np.linspace(0, 1, 101)
    expected = np.array([tn * (1 - p) + fn * p, fp * (1 - p) + tp * p])
    action = build_problem(decision, "01").bayes(BinaryForecast(p, "probability"))
    assert action.tolist() == (expected[1] < expected[0] - 1e-9).tolist()  # at a tie, do not act


@given(seeds, st.integers(2, 5), st.integers(2, 5))
def test_matrix(seed, actions, classes):
    rng = np.random.default_rng(seed)
    table, p = rng.integers(0, 4, (actions, classes)), rng.multinomial(4, np.ones(classes) / classes, 50) / 4
    names = [f"class {k}" for k in range(classes)]
    costs = {f"action {a}": dict(zip(names[::-1], row[::-1], strict=True)) for a, row in enumerate(table.tolist())}
    problem = build_problem(MatrixDecision(kind="matrix", costs=costs), names)
    assert problem.bayes(ClassForecast(p, "probability")).tolist() == (p @ table.T).argmin(axis=1).tolist()


@pytest.mark.parametrize("factor", [1, 0.1, 3])
@pytest.mark.parametrize("classes", [3, 60, 300])
def test_one_cost_of_error_decides_as_its_table_does(classes, factor):
    rng, names = np.random.default_rng(0), [f"class {k}" for k in range(classes)]
    p = rng.multinomial(7, rng.dirichlet(np.full(classes, 3 / classes), 500)) / 7  # many ties
    costs = {action: {name: 0.3 * (name != action) for name in names} for action in names}
    short, whole = (
        build_problem(MatrixDecision(kind="matrix", **stated), names).rescaled(factor)
        for stated in ({"error": 0.3}, {"costs": costs})
    )
    assert np.array_equal(short.table, whole.table)
    assert short.bayes(forecast := ClassForecast(p, "probability")).tolist() == whole.bayes(forecast).tolist()
    assert forecast.likeliest.tolist() == p.argmax(axis=1).tolist()


def test_a_long_batch_is_decided_at_each_rows_own_costs():
    rng = np.random.default_rng(0)
    p, dear = rng.dirichlet(np.ones(2), 20_000), rng.exponential(size=20_000)
    decision = MatrixDecision(kind="matrix", costs={"a": {"x": 0, "y": "dear"}, "b": {"x": 1, "y": 0}})
    problem = build_problem(decision, "xy").on(Batch("rows", np.arange(20_000), numbers={"dear": dear}))
    assert np.array_equal(problem.bayes(ClassForecast(p, "probability")), p[:, 0] < p[:, 1] * dear)


def continuous(seed):
    """Return a forecast of one row, and outcomes that are equally likely under it."""
    rng = np.random.default_rng(seed)
    location, scale = rng.normal(0, 2, 1), rng.choice([0, 0.3, 2], 1)
    if seed % 3 == 0:
        return LocationScale(location, scale), location + scale * stats.norm.ppf(LEVELS)
    if seed % 3 == 1:
        residuals = np.sort(rng.standard_t(2, 20))
        return LocationScale(location, scale, Empirical(residuals, np.full(20, 0.05))), location + scale * residuals
    values = location + scale * np.sort(rng.normal(0, 1, (1, 4)))
    forecast = QuantileForecast(np.array([0.1, 0.4, 0.5, 0.8]), values)
    return forecast, forecast.take(np.zeros(len(LEVELS), int)).quantile(LEVELS)


@given(seeds, prices, prices, st.sampled_from(["above", "below"]))
def test_go_no_go(seed, gain, cost, side):
    forecast, outcomes = continuous(seed)
    going = cost - gain * np.mean(outcomes > 0.5 if side == "above" else outcomes < 0.5)
    assume(abs(going) > 0.01)
    problem = build_problem(GoNoGoDecision(kind="go_no_go", gain=gain, cost=cost, **{side: 0.5}))
    assert problem.bayes(forecast)[0] == (going < 0)


@given(seeds, prices, prices, st.sampled_from([None, 0.5, 2.0]))
def test_quantity(seed, shortfall, excess, step):
    forecast, outcomes = continuous(seed)
    problem = build_problem(
        QuantityDecision(kind="quantity", shortfall=shortfall, excess=excess, min=-4, max=4, step=step)
    )

    def mean_cost(quantity):
        return np.mean(shortfall * np.maximum(outcomes - quantity, 0) + excess * np.maximum(quantity - outcomes, 0))

    [chosen], allowed = problem.bayes(forecast), np.arange(-4, 4.01, step or 0.1)
    assert -4 <= chosen <= 4 and (not step or chosen in allowed)
    assert mean_cost(chosen) <= min(map(mean_cost, allowed)) * (1 + 1e-4) + 1e-9
    assert problem.expected_cost(forecast, np.array([chosen]))[0] == approx(mean_cost(chosen), rel=5e-3, abs=1e-3)


@given(seeds, prices, prices, st.sampled_from([None, 0.5, 2.0]))
@pytest.mark.slow
def test_what_a_quantity_costs_one_who_knows_the_outcome(seed, shortfall, excess, step):
    forecast, outcomes = continuous(seed)
    decision = QuantityDecision(kind="quantity", shortfall=shortfall, excess=excess, min=-2, max=2, step=step)
    problem, allowed = build_problem(decision), np.arange(-2, 2.01, step)[:, None] if step else [outcomes.clip(-2, 2)]
    least = np.maximum(shortfall * (outcomes - allowed), excess * (allowed - outcomes)).min(axis=0)
    assert problem.cost(problem.cheapest(outcomes), outcomes) == approx(least)
    slack = 0.02 * (step or 0) * min(shortfall, excess) + 1e-3
    assert problem.unavoidable_cost(forecast)[0] == approx(least.mean(), rel=0.02, abs=slack)


STOCK = {"prediction": {"mean": "m", "sd": "sd"}}
OWN_LIMITS = {"kind": "quantity", "shortfall": 9, "excess": 1, "step": "pack", "min": "least", "max": "most"}


def test_each_row_gets_what_its_own_limits_would_give_it_alone():
    rng = np.random.default_rng(0)
    limits = {"pack": [1, 5, 12] * 4, "least": rng.integers(0, 60, 12), "most": rng.integers(72, 100, 12)}
    rows = pd.DataFrame({"m": rng.uniform(0, 120, 12), "sd": 8.0, "y": 50, **limits})
    record, _, decided = run(rows, **STOCK, decision=OWN_LIMITS)
    for row, amount in zip(rows.itertuples(), decided["action"], strict=True):
        alone = OWN_LIMITS | {"step": row.pack, "min": row.least, "max": row.most}
        assert run(rows[row.Index :][:1], **STOCK, decision=alone).decisions["action"].item() == amount
    assert record.decision.quantile == 0.9 and "in steps of its “pack”" in record.decision.rule_in_words[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"pack": 0}, "0 is not a step"), ({"most": 9}, "no amount is possible"), ({"most": np.nan}, "limit is empty")],
)
def test_limits_that_leave_no_amount_are_refused_by_their_row(change, message):
    rows = {"m": [5], "sd": 1, "y": 5, "pack": 10, "least": 1, "most": 20} | change
    with pytest.raises(InputError, match=f"row 1, .*{message}"):
        run(rows, **STOCK, decision=OWN_LIMITS)


@pytest.mark.parametrize(("outcome", "limits", "floored"), [(0, {}, True), (-1, {}, False), (0, {"min": -9}, False)])
def test_no_amount_is_negative_where_no_outcome_is(outcome, limits, floored):
    rows, decision = {"m": [0.2, 3], "sd": 1, "y": [outcome, 2]}, {"kind": "quantity", "shortfall": 1, "excess": 9}
    for validation in (None, rows):
        policy = run(rows, validation, **STOCK, decision=decision | limits).policy
        assert policy.decide(pd.DataFrame(rows))["action"][0] == approx(0 if floored else 0.2 + stats.norm.ppf(0.1))


def test_abstention_at_unequal_costs_is_not_symmetric_and_loses_ties():
    p = [0.049, 0.05, 0.051, 0.79, 0.8, 0.81]  # abstain when 0.2 / 4 < p < 1 − 0.2 / 1
    actions = run({"p": p, "y": [0, 1] * 3}, abstain={"cost": 0.2}).decisions["action"]
    assert actions.tolist() == ["leave", "leave", "abstain", "abstain", "act", "act"]


def test_an_action_that_prevents_some_events():
    decision = {"kind": "threshold", "action_cost": 1, "event_cost": 10, "effectiveness": 0.25}
    result = run({"p": [0.41, 0.41, 0.39, 0.39], "y": [1, 0, 1, 0]}, decision=decision)
    assert result.record.policies["audited"].threshold == approx(0.4)
    assert result.decisions["cost"].tolist() == [8.5, 1, 10, 0]


def test_costs_by_row_and_the_bound_allows_for_the_errors_that_the_actions_could_make():
    rows = pd.DataFrame({"p": [0.1] * 30, "y": 0, "loss": [2] * 29 + [1000]})
    result = run(rows, decision={"kind": "threshold", "false_positive": 1, "false_negative": "loss"})
    assert result.decisions["action"].tolist() == ["leave"] * 29 + ["act"]
    assert result.record.policies["audited"].threshold is None
    audited, never = (result.record.policies[name].cost for name in ("audited", "never"))
    assert 2 * 3 / 30 < audited.high < 1  # three misses at 2 may well go unseen; the one at 1,000 cannot be made
    assert never.high > 100


ABC = {"prediction": {"probabilities": {"a": "a", "b": "b", "c": "c"}}, "decision": {"kind": "matrix", "error": 1}}
THIRDS = {"a": [0.33], "b": [0.33], "c": [0.33], "y": ["b"]}


def test_rounded_probabilities_are_fine_and_the_first_of_equals_wins():
    assert run(THIRDS, **ABC).decisions["action"].tolist() == ["a"]


@pytest.mark.parametrize(
    ("rows", "costs", "message"),
    [
        ({"c": [0.1]}, None, "sum to 0.76, not 1"),
        ({"y": ["d"]}, None, '"d" is not a known class'),
        ({}, {"x": {"a": 0, "b": 1}, "z": {"a": 1, "b": 0, "c": 1}}, 'costs.x: no cost for the outcome "c"'),
        ({}, {"x": dict.fromkeys("abc", 1), "z": dict.fromkeys("abc", 1)}, "nothing to decide"),
    ],
)
def test_a_matrix_that_makes_no_sense_is_refused(rows, costs, message):
    with pytest.raises(InputError, match=message):
        run(THIRDS | rows, **ABC | ({"decision": {"kind": "matrix", "costs": costs}} if costs else {}))


def test_a_negative_sd_is_refused_and_a_zero_one_is_certain():
    settings = {"prediction": {"mean": "m", "sd": "sd"}, "decision": {"kind": "quantity", "shortfall": 9, "excess": 1}}
    with pytest.raises(InputError, match='row 2, column "sd": -1 is negative'):
        run({"m": [1, 1], "sd": [1, -1], "y": [1, 1]}, **settings)
    result = run({"m": [3, 3], "sd": [0, 1], "y": [3, 5]}, **settings)
    assert result.decisions["action"].tolist() == approx([3, 3 + stats.norm.ppf(0.9)])
    assert result.record.calibration.raw["mean_squared_z"] == 4


@pytest.mark.parametrize(("shortfall", "beyond"), [(9, False), (19, True)])
def test_crossed_quantiles_are_sorted_and_a_far_one_is_a_finding(shortfall, beyond):
    rows = {"low": [0, 5], "mid": [1, 1], "high": [2, 2], "y": [1, 1]}
    prediction = {"quantiles": {0.1: "low", 0.5: "mid", 0.9: "high"}}
    record = record_of(rows, prediction=prediction, decision={"kind": "quantity", "shortfall": shortfall, "excess": 1})
    assert "crossed_quantiles" in codes(record)
    assert ("quantile_beyond_supplied" in codes(record)) == beyond == (record.policies["audited"].mean_quantity > 3.5)
