"""`compare`, held to a challenger within one audit, to SciPy, and to a simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from decision_lib import AuditResult, InputError, audit_model, compare
from tests.reports import records
from tests.simple import SPEC, calibrated_rows, run

ENDS = ["difference", "difference_low", "difference_high"]
OTHER = {"prediction": {"probability": "q"}}


def scored(n=1500, seed=0):
    rows, rng = calibrated_rows(n, seed), np.random.default_rng(seed + 10**6)
    return rows.assign(
        q=expit(rows.z + rng.normal(0, 1.5, n)),
        id=np.arange(n) + seed * n,
        person=rng.integers(n // 5, size=n) + seed * n,
        w=rng.uniform(0.5, 3, n),
        day=pd.Timestamp("2025-01-01") + pd.to_timedelta(rows.z.rank() * 30 // n, "D"),
    )


ROWS, VALIDATION = scored(), scored(seed=1)


def against(first, other):
    return compare({"first": first, "other": other}).loc["other"]


def check_like(line, estimate):
    assert line[ENDS].tolist() == pytest.approx([estimate.value, estimate.low, estimate.high])
    assert pd.isna(line.not_paired) and estimate.low < estimate.high


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"columns": {"weight": "w"}},
        {"columns": {"subject": "person"}},
        {"columns": {"time": "day"}},
        {"decision": SPEC["decision"] | {"false_negative": "w"}},
        {"decision": SPEC["decision"] | {"capacity": 200}},
        {"abstain": {"cost": 0.4, "accuracy": 0.9}},
        {"holdout": {"share": 0.3}, "columns": {"id": "id"}},
        {"data": {"test": {"prevalence": 0.05}}},
        {"columns": {"features": "heat"}, "domain": {"action": {"measure": "w"}}},
    ],
    ids=str,
)
def test_the_difference_is_that_of_a_challenger(settings):
    rows = ROWS.assign(y=ROWS.y.mask(ROWS.id % 9 == 0))
    first = run(rows, VALIDATION, challengers={"q": OTHER["prediction"]}, calibration="platt", **settings)
    line = against(first, run(rows, VALIDATION, calibration="platt", **OTHER, **settings))
    check_like(line, first.record.challengers[0].difference)
    assert line.difference == pytest.approx(line.cost - first.record.policies["audited"].cost.value)


@pytest.mark.parametrize("kind", ["quantity", "go_no_go"])
def test_so_is_that_of_amounts(kind):
    rows = [records.frame(seed).assign(rough=lambda rows: rows["mean"] + 4 * rows.p2) for seed in (0, 1)]
    keys, rough = records.spec(kind, calibration="residual"), {"mean": "rough", "sd": "sd"}
    first = run(*rows, **keys | {"challengers": {"rough": rough}})
    check_like(against(first, run(*rows, **keys | {"prediction": rough})), first.record.challengers[0].difference)


def test_so_is_that_of_cross_fitted_rows_in_several_files(tmp_path):
    for number in range(2):
        ROWS[300 * number :][:300].to_csv(tmp_path / f"{number}.csv")
    keys = {"data": tmp_path / "*.csv", "calibration": "platt"}
    first = run(challengers={"q": OTHER["prediction"]}, **keys)
    assert first.record.rows.cross_fitted
    check_like(against(first, run(**keys, **OTHER)), first.record.challengers[0].difference)


def test_with_many_rows_the_intervals_are_those_of_the_paired_t_test():
    rows = scored(40_000)
    line, acts, event = against(run(rows), run(rows, **OTHER)), (rows[["q", "p"]] > 0.2).astype(float), rows.y == 1
    paid = acts.where(~event, 4 * (1 - acts), axis=0)
    for name, pairs in {"difference": paid, "action_rate_difference": acts, "recall_difference": acts[event]}.items():
        low, high = stats.ttest_rel(pairs.q, pairs.p).confidence_interval()
        assert line[[f"{name}_low", f"{name}_high"]].tolist() == pytest.approx([low, high], abs=0.03 * (high - low))
    assert line.changed == pytest.approx((acts.p != acts.q).mean())


@pytest.mark.slow
def test_intervals_cover_the_truth_with_weights_and_subjects():
    def sample(seed, people):
        rows = scored(people, seed).assign(person=np.arange(people))
        return rows.loc[rows.index.repeat(4)].reset_index(drop=True)

    world = scored(2_000_000, 999)
    paid = {name: np.where(world[name] > 0.2, 1 - world.p, 4 * world.p) for name in "pq"}
    truths = {
        "difference": np.mean(paid["q"] - paid["p"]),
        "recall_difference": np.average((world.q > 0.2) * 1 - (world.p > 0.2), weights=world.p),
    }
    keys = {"columns": {"subject": "person", "weight": "w"}}
    lines = pd.DataFrame(
        against(run(rows, **keys), run(rows, **keys, **OTHER)) for rows in (sample(seed, 200) for seed in range(120))
    )
    for name, truth in truths.items():
        low, high = lines[f"{name}_low"], lines[f"{name}_high"]
        assert ((low <= truth) & (truth <= high)).mean() >= 0.93
        assert (high - low).mean() < 1.6 * 2 * 1.96 * lines[name].std()


def test_ids_pair_rows_in_any_order():
    keys, shuffled = {"columns": {"id": "id", "weight": "w", "time": "day"}}, ROWS.sample(frac=1, random_state=0)
    lines = compare([run(ROWS, **keys), run(ROWS, **keys, **OTHER), run(shuffled, **keys, **OTHER)])
    assert lines.loc[1, ENDS].tolist() == pytest.approx(lines.loc[2, ENDS].tolist())
    assert lines.loc[0, ENDS].isna().all() and lines.loc[1, "difference_low"] > 0


def test_a_fee_that_only_one_pays_is_part_of_the_difference():
    first = run(ROWS)
    line = against(first, run(ROWS, abstain={"cost": 0.4}))
    assert line.difference == pytest.approx(line.cost - first.record.policies["audited"].cost.value)
    assert line.reject_rate_difference == line.reject_rate > 0 and np.isnan(line.error_rate_difference)


def test_models_on_other_columns_of_an_array_are_paired():
    def result(columns):
        model = LogisticRegression().fit(VALIDATION[columns].to_numpy(), VALIDATION.y)
        return audit_model(model, ROWS[columns].to_numpy(), ROWS.y, decision=SPEC["decision"])

    assert against(result(["z"]), result(["heat", "q"])).difference_low > 0


BY_OUTCOME = [rows.sort_values("y").groupby("y").head(300).reset_index(drop=True) for rows in (ROWS, VALIDATION)]
SWAPPED = ROWS.iloc[ROWS.groupby("y").id.transform(lambda ids: ids[::-1].to_numpy())]  # the same outcome at each place
ID, SITE = {"columns": {"id": "id"}}, {"columns": {"groups": "site"}}


@pytest.mark.parametrize(
    ("first", "other", "reason"),
    [
        (lambda: run(ROWS), lambda: run(VALIDATION), "outcomes differ"),
        (lambda: run(ROWS, **ID), lambda: run(VALIDATION.assign(id=ROWS.id), **ID), "outcomes differ"),
        (lambda: run(ROWS, **ID), lambda: run(ROWS.assign(id=ROWS.id + 1), **ID), "Other rows"),
        (lambda: run(table=ROWS), lambda: run(table=ROWS, seed=1), "Other rows"),
        (lambda: run(ROWS), lambda: run(ROWS.assign(p=ROWS.p.mask(ROWS.id == 4))), "Other rows"),
        (lambda: run(ROWS), lambda: run(SWAPPED), "indexes differ"),
        (lambda: run(ROWS, **SITE), lambda: run(SWAPPED.set_axis(ROWS.index), **SITE), '"site" differs'),
        (lambda: run(BY_OUTCOME[0]), lambda: run(BY_OUTCOME[1]), "Nothing shows"),
        (lambda: run(ROWS), lambda: run(ROWS, columns={"weight": "w"}), "other weights"),
        (lambda: run(ROWS), lambda: run(ROWS, columns={"subject": "person"}), "other subjects"),
        (lambda: run(ROWS), lambda: AuditResult(*run(ROWS)), "no longer has its rows"),
        (lambda: run(ROWS), lambda: run(ROWS, columns={"groups": "day"}, report={"min_group_rows": 10}), "withheld"),
    ],
)
def test_rows_that_may_not_be_the_same_are_not_paired(first, other, reason):
    line = against(first(), other())
    assert reason in line.not_paired and line.filter(regex="difference|changed").isna().all() and line.cost > 0


def test_other_costs_leave_the_rates_paired_and_the_mend_works():
    first, dear = run(ROWS), run(ROWS, decision=SPEC["decision"] | {"false_negative": 19})
    line = against(first, dear)
    assert "costs or fees differ" in line.not_paired and line[ENDS].isna().all()
    assert line.action_rate_difference == line.changed == pytest.approx(ROWS.p.between(0.05, 0.2).mean())
    assert against(first, run(ROWS, policy=dear.policy)).difference_low > 0


@pytest.mark.parametrize(
    ("keys", "rows", "changes"),
    [
        ({"abstain": {"cost": 0.4}}, ROWS, {"abstain": {"cost": 0.5}}),
        ({"decision": SPEC["decision"] | {"false_negative": "w"}}, ROWS.assign(w=ROWS.w + 1), {}),
        ({"about": {"cost_unit": "EUR"}}, ROWS, {"about": {"cost_unit": "USD"}}),
    ],
)
def test_fees_cost_columns_and_units_must_agree(keys, rows, changes):
    assert "costs or fees differ" in against(run(ROWS, **keys), run(rows, **keys | changes)).not_paired


@pytest.mark.parametrize(
    ("name", "effect", "reason"), [("releases", "hides", "`logged`"), ("undeclared", "prevents", "changed")]
)
def test_outcomes_that_were_hidden_or_changed_are_not_paired(name, effect, reason):
    result = run(records.logged_rows(2, effect), records.logged_rows(1, effect), **records.logged_spec(name))
    line = against(result, result)
    assert reason in line.not_paired and line.filter(like="difference").isna().all() and line.changed == 0
    assert np.isnan(line.cost) if name == "releases" else "outcomes_look_changed" in line.critical


def test_only_results_are_compared():
    result = run(ROWS)
    for wrong in ({}, result, {"a": result.record}):
        with pytest.raises(InputError, match="expected results of `audit`"):
            compare(wrong)
