"""More validation rows than are fitted on. The oracle is the table itself, or the audit that fits on all of it."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, softmax

from decision_lib import InputError, audit
from decision_lib.loading import load, sampling
from decision_lib.redaction import redact
from decision_lib.spec import Spec
from tests.feedback import worlds
from tests.scenarios import logged_scenario, rationed_scenario, scenario
from tests.simple import SPEC, calibrated_rows, codes, record_of, run, spec_with

pytestmark = pytest.mark.filterwarnings("error")

MOST, N = 4000, 40_000
ROWS, TEST = calibrated_rows(N, shift=-4.5), calibrated_rows(1000, seed=1, shift=-4.5)
PLATT = {"calibration": "platt"}


@pytest.fixture(autouse=True)
def small_size(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", MOST)


@pytest.fixture
def on_all(monkeypatch):
    def audited(*frames, **settings):
        with monkeypatch.context() as patch:
            patch.setattr(sampling, "MOST_ROWS", 10 * N)
            return run(*frames, **settings)

    return audited


def sample_of(rows, **settings):
    """Return the rows of a frame that are fitted on, with what each stands for."""
    drawn = load(Spec.model_validate(spec_with(**settings)), frames={"validation": rows, "test": rows[:10]})
    return rows.iloc[drawn.validation_rows.batch.position].assign(stands_for=drawn.validation_rows.stands_for)


def line_of(result):
    pooled = result.policy.calibration.pooled
    return pooled.slope, pooled.intercept


def test_rows_are_sampled_only_above_the_size_and_the_record_accounts_for_each():
    gappy = ROWS.assign(p=ROWS["p"].mask(ROWS.index % 10 == 0), y=ROWS["y"].mask(ROWS.index % 10 == 1))
    rows = redact(record_of(TEST, gappy, report={"min_group_rows": 5})).rows
    assert MOST / 4 < rows.validation < MOST and rows.validation + rows.validation_unsampled == 0.8 * N
    assert rows.validation_unlabelled == rows.validation_no_prediction == 0.1 * N

    most_usable = gappy[: gappy["p"].dropna().index[MOST]]
    assert len(most_usable) > MOST and not record_of(TEST, most_usable).rows.validation_unsampled
    assert record_of(TEST, ROWS[: MOST + 1]).rows.validation_unsampled


def test_a_wide_table_gets_a_smaller_sample(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_VALUES", 4 * MOST)
    monkeypatch.setattr(sampling, "ROWS_AT_ANY_WIDTH", 100)
    assert not record_of(TEST, ROWS[:MOST]).rows.validation_unsampled
    assert record_of(TEST, ROWS[:MOST], columns={"features": ["z", "heat"]}).rows.validation < MOST * 4 / 6


def test_rare_events_are_kept_and_the_weights_undo_that(on_all):
    rows = calibrated_rows(N, shift=-5.5)
    kept = sample_of(rows)
    assert kept["y"].sum() == rows["y"].sum() and kept["stands_for"].sum() == approx(N, rel=0.1)
    assert line_of(run(TEST, rows, **PLATT)) == approx(line_of(on_all(TEST, rows, **PLATT)), abs=0.15)


@pytest.mark.parametrize("identity", [{}, {"id": "id"}, {"subject": "person"}], ids=str)
def test_the_sample_is_the_same_however_the_rows_are_ordered_or_filed(identity, tmp_path):
    rows = ROWS.assign(id=ROWS.index, person=np.where(ROWS.index < 9000, 0, ROWS.index // 2), p=ROWS["p"].round(3))
    shuffled, columns = rows.sample(frac=1, random_state=0), identity | {"groups": ["site"]}
    for number, (start, end) in enumerate([(0, 7), (7, 25_000), (25_000, N)]):
        shuffled[start:end].to_parquet(tmp_path / f"{number}.parquet")
    test = rows[:500].assign(id=-1 - rows.index[:500])
    one, two = (
        run(test, rows, columns=columns, **PLATT),
        run(test, columns=columns, data={"validation": str(tmp_path)}, **PLATT),
    )
    assert one.record.rows == two.record.rows and line_of(one) == approx(line_of(two), abs=1e-6)
    assert line_of(run(test, rows, columns=columns, seed=1, **PLATT)) != approx(line_of(one), abs=1e-6)


def test_equal_rows_each_draw_their_own_lot():
    rows = pd.DataFrame({"p": np.resize([0.1, 0.1, 0.6, 0.6, 0.6], N), "y": np.resize([0, 1, 0, 1, 1], N)})
    sizes = sample_of(rows).groupby(["p", "y"])["stands_for"].sum()
    assert sizes.tolist() == approx([N / 5, N / 5, N / 5, 2 * N / 5], rel=0.15)


def test_subjects_are_kept_whole_unless_they_are_huge():
    rows = calibrated_rows(N, shift=-6.5).assign(person=np.where(ROWS.index < N / 2, 0, ROWS.index // 4))
    kept = sample_of(rows, columns={"subject": "person"})
    huge, others = kept[kept["person"] == 0], kept[kept["person"] > 0].groupby("person")["stands_for"]
    assert (others.size() == 4).all() and (others.nunique() == 1).all()
    assert huge["stands_for"].sum() == approx(N / 2, rel=0.15)
    assert kept["y"].sum() == rows["y"].sum() and len(kept) < MOST


@pytest.mark.parametrize("as_list", [False, True])
def test_a_rare_class_is_kept(as_list):
    rng = np.random.default_rng(0)
    logits = rng.normal([0, 0, -6], 1, (10_000, 3))
    chances, outcome = softmax(logits, axis=1), np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    rows = pd.DataFrame(chances, columns=list("abc")).assign(y=np.array(list("abc"))[outcome], all=chances.tolist())
    given = {"probabilities": "all", "classes": list("abc")} if as_list else {"probabilities": {c: c for c in "abc"}}
    settings = {"prediction": given, "decision": {"kind": "matrix", "error": 1}}
    kept = sample_of(rows, **settings)
    assert 0 < (kept["y"] == "c").sum() == (rows["y"] == "c").sum()
    assert set(sample_of(rows[::-1], **settings).index) == set(kept.index)


def test_a_rare_group_keeps_its_own_calibrator(on_all):
    rows = calibrated_rows(N).assign(site=np.where(ROWS.index < 120, "west", ROWS["site"]))
    sampled, full = (each(TEST, rows, calibration={"method": "platt", "by": "site"}) for each in (run, on_all))
    assert sampled.policy.calibration.groups["west"] == full.policy.calibration.groups["west"]


def test_heavy_rows_are_kept_and_count_by_their_own_weights(on_all):
    rows = calibrated_rows(N).assign(w=np.where(ROWS.index < 100, 1000, 1))
    rows.loc[:99, "y"] = 1
    sampled, full = (each(TEST.assign(w=1), rows, columns={"weight": "w"}, **PLATT) for each in (run, on_all))
    assert line_of(sampled) == approx(line_of(full), abs=0.1)


def test_a_prevalence_is_restored():
    rows = ROWS[(ROWS["y"] == 1) | (ROWS.index % 2 == 0)]
    result = run(TEST, rows, data={"validation": {"prevalence": ROWS["y"].mean()}}, **PLATT)
    assert line_of(result) == approx((1, 0), abs=0.2)


def test_a_cap_and_a_coverage_hold_on_the_whole_table():
    decision = SPEC["decision"] | {"false_negative": 200, "max_action_rate": 0.1}
    assert run(ROWS, ROWS, decision=decision).record.policies["audited"].action_rate.value == approx(0.1, abs=0.015)
    deferring = run(ROWS, ROWS, abstain={"cost": 0.1, "coverage": 0.9})
    assert deferring.record.policies["audited"].reject_rate.value == approx(0.1, abs=0.015)


@pytest.mark.parametrize("effect", ["hides", "prevents"])
def test_a_log_is_corrected_as_on_all_rows(effect):
    rows = worlds.logged(rows := worlds.cases(N), rows["p"] > 0.2, share=0.02)
    rows = worlds.hidden(rows) if effect == "hides" else worlds.prevented(rows)
    settings = {"logged": worlds.HIDES | {"effect": effect}, "decision": worlds.CARE, **PLATT}
    kept = sample_of(rows, **settings)
    assert (~kept["acted"] & (kept["chance"] < 1)).sum() == (~rows["acted"] & (rows["chance"] < 1)).sum()
    assert line_of(run(rows[:500], rows, **settings)) == approx((1, 1), abs=0.2)


def test_amounts_are_sampled_evenly_and_one_below_zero_still_lifts_the_floor():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"mean": (mean := rng.normal(50, 5, N)), "y": rng.normal(mean, 3)})
    rows.loc[6, "y"] = -1
    settings = {"prediction": {"mean": "mean"}, "decision": {"kind": "quantity", "shortfall": 4, "excess": 1}}
    kept, result = sample_of(rows, **settings), run(rows[-500:], rows, calibration="auto", **settings)
    assert 6 not in kept.index and set(kept["stands_for"]) == {16} and result.policy.decision.min is None
    assert (result.decisions["action"] - mean[-500:]).mean() == approx(0.84 * 3, abs=0.3)


def test_a_certificate_rests_on_rows_that_are_like_the_table():
    """Errors are mostly events, so the rows as they were drawn would hold several times too many."""
    record = record_of(ROWS, ROWS, abstain={"cost": 0.1, "max_error_rate": 0.05})
    guarantee = record.selective.guarantee
    assert guarantee.certified and guarantee.coverage == 1 and guarantee.rows < 0.6 * record.rows.validation
    assert record.policies["audited"].error_rate.value < 0.05


def test_a_few_heavy_rows_still_void_a_certificate():
    rows = ROWS.assign(w=np.where(ROWS.index < 2, 500, 1))
    record = record_of(rows[-500:], rows, columns={"weight": "w"}, abstain={"cost": 0.1, "max_error_rate": 0.05})
    assert record.selective.guarantee.void == "unequal_weights"


def test_few_outcomes_among_many_rows_all_serve_the_certificate():
    rows = ROWS.assign(y=ROWS["y"].where(ROWS.index < 500))
    assert record_of(TEST, rows, abstain={"cost": 0.1, "max_error_rate": 0.1}).selective.guarantee.rows == 500


def test_the_domain_the_drift_reference_and_the_search_see_rows_that_are_like_the_table():
    result = run(calibrated_rows(10_000, seed=1, shift=-4.5), ROWS, columns={"features": ["z", "heat"]}, **PLATT)
    record, even = result.record, result.policy.drift.rows
    assert even == result.policy.drift.units == result.policy.domain.learned_rows == record.search.validation_rows
    assert even == approx(N / 32, rel=0.1) and even < 0.6 * record.rows.validation
    assert not codes(record) & {"drift", "prevalence_shift", "outside_domain", "blind_spot"}


def test_a_cost_that_only_goes_with_the_risk_does_not_seem_to_give_the_outcome_away():
    """Half of the dear rows are events. Among the rows as drawn, nearly all would be."""
    rows = calibrated_rows(N, shift=-5.5).assign(p=0.01)
    rows["loss"] = np.where((rows["y"] == 1) | (rows.index % 100 == 0), 4.5, 4)
    decision = SPEC["decision"] | {"false_negative": "loss"}
    assert "cost_reveals_outcome" not in codes(record_of(rows[:2000], rows, decision=decision))


def test_a_gate_s_fewest_rows_are_those_of_the_table():
    gate = {"metric": "false_negative_rate", "by": "site", "compare": "gap", "max": 0.05, "min_rows": 10_000}
    rows = calibrated_rows(N)
    assert record_of(rows[:2000], rows, gates=[gate], rule="parity").parity.by_group


def test_events_outside_the_domain_do_not_pass_for_a_large_share_of_the_rows():
    """The actions are priced only where clearly more rows lie outside than by chance."""
    rows = calibrated_rows(N, shift=-5.5)
    rows["heat"] += 30 * rows["y"] * (rows.index % 2 == 0)
    settings = {"columns": {"features": ["heat", "z"]}, "domain": {"action": ["flag", {"default": "act"}]}}
    policy = run(TEST, rows, training=calibrated_rows(5000, seed=2, shift=-5.5), **settings).policy
    assert [option.cost for option in policy.domain_prices] == [None, None]


def test_every_validation_row_counts_for_overlaps_listed_outcomes_and_the_time_span(on_all):
    rows = ROWS.assign(id=ROWS.index, person=ROWS.index // 2, at=pd.date_range("2025-01-01", periods=N, freq="min"))
    settings = {"columns": {"id": "id", "subject": "person", "time": "at"}}
    sampled, full = (each(rows[1000:1300], rows, **settings) for each in (run, on_all))
    assert sampled.record.rows.overlap == 300 and sampled.record.findings[0] == full.record.findings[0]
    assert (sampled.policy.fitted_on.first_time, sampled.policy.fitted_on.last_time) == (
        rows["at"].min(),
        rows["at"].max(),
    )


def test_an_overlap_within_one_file_and_the_listed_outcomes_count_in_full(tmp_path):
    ROWS.assign(n=ROWS.index).to_parquet(path := tmp_path / "all.parquet")
    data = {"validation": str(path), "test": {"path": str(path), "where": {"n": {"max": 299}}}}
    assert record_of(data=data).rows.overlap == 300

    rows = ROWS.assign(id=ROWS.index)
    rows[["id", "y"]].to_parquet(listed := tmp_path / "outcomes.parquet")
    sides = rows[:300].drop(columns="y"), rows[300:].drop(columns="y")
    counts = record_of(*sides, columns={"id": "id"}, data={"outcomes": str(listed)}).rows
    assert counts.validation_unsampled and (counts.listed_outcomes, counts.unmatched_outcomes) == (N, 0)


def test_the_latest_version_is_that_of_the_whole_table(tmp_path):
    rows = ROWS.assign(at=pd.date_range("2025-01-01", periods=N, freq="min"), v=np.where(ROWS.index < N - 90, "1", "2"))
    for name, part in (("a", rows[:9000]), ("b", rows[-9000:]), ("c", rows[9000:-9000])):
        part.to_parquet(tmp_path / f"{name}.parquet")
    result = run(rows[-50:], columns={"time": "at", "model_version": "v"}, data={"validation": str(tmp_path)})
    counts = result.record.rows
    assert result.policy.model_version == "2"
    assert (counts.validation, counts.validation_other_version, counts.validation_unsampled) == (90, N - 90, 0)


def test_rows_that_all_weigh_nothing_are_refused():
    with pytest.raises(InputError, match="every validation row with an outcome weighs 0"):
        run(TEST.assign(w=1), ROWS.assign(w=0), columns={"weight": "w"})


def test_one_table_shares_a_daily_capacity_with_all_of_its_other_half(on_all):
    rows = ROWS.assign(at=pd.date_range("2025-01-01", periods=N, freq="min"))
    settings = {
        "columns": {"time": "at"},
        "decision": SPEC["decision"] | {"capacity": "5 per day"},
        "abstain": {"cost": 0.3},
    }
    sampled, full = (each(table=rows, **settings).record for each in (run, on_all))
    assert sampled.rows.validation + sampled.rows.validation_unsampled == full.rows.validation > MOST
    assert sampled.selective.caseload.per_day and sampled.selective.caseload == full.selective.caseload
    assert sampled.decision.capacities == full.decision.capacities


def test_one_table_is_cross_fitted_on_a_sample_and_judged_in_full():
    record = record_of(table=ROWS, data={"cross_fit": True}, **PLATT)
    assert record.rows.cross_fitted and record.rows.validation < MOST
    assert record.rows.test == record.rows.validation + record.rows.validation_unsampled == N


def test_a_frozen_policy_is_proposed_a_refit_only_for_other_rows_and_knows_its_own():
    rows, settings = ROWS.assign(id=ROWS.index), {"columns": {"id": "id"}, **PLATT}
    test, policy = TEST.assign(id=-1 - TEST.index), run(rows[:10], rows, **settings).policy
    assert record_of(test, rows, policy=policy, **settings).proposal is None
    assert record_of(test, rows.assign(p=expit(rows["z"] + 1)), policy=policy, **settings).proposal
    assert "overlap" in codes(record_of(rows[:2000], policy=policy, **settings))


@pytest.mark.parametrize(
    ("draw", "seed"), [*((scenario, seed) for seed in (0, 1, 7, 8, 14)), (logged_scenario, 11), (rationed_scenario, 11)]
)
def test_random_audits_of_every_kind(draw, seed, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 500)
    spec, validation, test = draw(seed, 1500)
    rows = audit(spec, validation=validation, test=test[:300]).record.rows
    left_out = rows.validation_unsampled + rows.validation_unlabelled + rows.validation_no_prediction
    assert rows.validation <= 500 and rows.validation + left_out == 1500
