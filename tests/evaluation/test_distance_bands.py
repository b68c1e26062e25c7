"""Cost and error by distance from the known rows, and the side on which rows leave a range."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from decision_lib import Policy, Record, audit
from decision_lib.evaluation import distance_bands
from decision_lib.redaction import redact
from tests.methods.domain.test_distances import nearest
from tests.reports.test_page import text_of

FEATURES = ["a", "b", "c"]
STORED = Path(__file__).parents[1] / "stored" / "format-1"


def rows(seed, size=3_000, spread=1.0):
    """The model is ever more often wrong, the farther a row lies from the centre."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(spread * rng.normal(size=(size, 3)), columns=FEATURES)
    wrong = rng.random(size) < np.minimum((table**2).sum(axis=1) / 30, 0.9)
    return table.assign(p=0.05, y=wrong.astype(int), w=rng.integers(1, 6, size), person=np.arange(size) // 3)


def audited(test, columns=None, **settings):
    spec = {
        "name": "bands",
        "columns": {"outcome": "y", "features": FEATURES, **(columns or {})},
        "prediction": {"probability": "p"},
        "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 4},
        "calibration": "none",
    }
    return audit(spec | settings, training=rows(1, 1_000).assign(person=np.arange(1_000) + 10**6), test=test)


@cache
def shifted():
    return audited(
        rows(2, spread=1.7), {"weight": "w"}, domain={"action": {"default": "act"}, "ranges": {"c": [-2, 3]}}
    )


def test_each_band_has_the_weighted_figures_of_its_rows_decided_as_usual():
    (record, policy, decisions), test = shifted(), rows(2, spread=1.7)
    stored, outside = policy.domain.distances, decisions["outside_domain"].to_numpy()
    distance = nearest(stored, test[FEATURES].to_numpy()) / stored.neighbour_cut
    bands = record.domain.by_distance
    for band in bands:
        own = test[(outside == band.outside) & (distance > band.low) & (distance <= (band.high or np.inf))]
        assert band.rows == len(own)
        assert band.error_rate.value == pytest.approx(np.average(own.y, weights=own.w))
        assert band.cost.value == pytest.approx(4 * band.error_rate.value)
    assert [band.outside for band in bands] == [False] * 4 + [True] * 3
    assert sum(band.rows for band in bands) == len(test)
    assert bands[0].cost.high < bands[3].cost.low < bands[-1].cost.low


def test_rows_like_the_known_ones_fill_the_bands_in_the_usual_shares():
    shares = [band.rows / 3_000 for band in audited(rows(2)).record.domain.by_distance]
    assert shares[:4] == pytest.approx([0.5, 0.3, 0.15, 0.04], abs=0.04)


@pytest.mark.parametrize("columns", [{}, {"subject": "person"}])
def test_a_large_audit_draws_the_rows_inside_and_says_so(monkeypatch, columns):
    monkeypatch.setattr(distance_bands, "MOST_MEASURED", 750)
    record = audited(rows(2, spread=1.7), columns).record
    inside, outside = (sum(b.rows for b in record.domain.by_distance if b.outside == side) for side in (False, True))
    assert outside == record.domain.outside.rows
    assert inside == pytest.approx(record.domain.inside.rows / 4, rel=0.15)
    assert "hold a random 25% of the rows" in text_of(record)


def test_the_flags_have_their_side_and_the_page_their_limit():
    record, test = shifted().record, rows(2, spread=1.7)
    [declared] = (flag for flag in record.domain.flags if flag.rule == "declared_range")
    assert (declared.below, declared.above) == ((test.c < -2).sum(), (test.c > 3).sum())
    assert all(flag.below is None for flag in record.domain.flags if not flag.rule.endswith("range"))
    page = " ".join(text_of(record).split())
    assert f"Below the declared limit c −2 {declared.below}" in page
    assert "Cost by distance" in page and "Errors by distance" in page


def test_rows_within_the_margin_are_not_counted_and_the_page_gives_the_margin():
    extent = shifted().record.domain.features[0]
    test = rows(2, 300).assign(a=np.resize([0, (extent.seen[1] + extent.high) / 2, extent.high + 1], 300), b=0, c=0)
    record = audited(test).record
    [flag] = (flag for flag in record.domain.flags if flag.rule == "learned_range")
    assert (flag.below, flag.above) == (0, 100)
    said = f"the highest seen, {extent.seen[1]:.4g}, plus a margin of {extent.high - extent.seen[1]:.3g} 100"
    assert f"Above the accepted range a {extent.high:.4g}: {said}" in " ".join(text_of(record).split())


def shared(test, least, columns=None):
    record = audited(test, columns, report={"min_group_rows": least}).record
    return record.domain, redact(record)


def test_bands_of_enough_people_are_shared():
    whole, copy = shared(rows(2, spread=2.5), 10)
    assert (copy.domain.by_distance, copy.redaction.parts) == (whole.by_distance, ())


@pytest.mark.parametrize("few", ["rows", "subjects", "outcomes"])
def test_a_thin_band_outside_is_pooled_with_the_others_there(few):
    test = rows(2)
    far = test.index < (3 if few == "rows" else 21)  # 7 subjects
    test.loc[far, "a"], test.loc[100:160, FEATURES] = 50, (5.5, 0, 0)
    test = test.assign(y=test.y.mask(far & (test.index > 2) & (few == "outcomes")))
    whole, copy = shared(test, 10, {"subject": "person"} if few == "subjects" else {})
    *inside, outside = copy.domain.by_distance
    assert inside == [band for band in whole.by_distance if not band.outside]
    assert (outside.rows, outside.cost) == (whole.outside.rows, whole.outside_as_usual.cost)
    assert copy.redaction.parts == ("distances_outside",)


def test_no_band_is_shared_where_a_group_less_that_band_is_a_few_rows():
    test = rows(2, spread=2.5)
    _, policy, decisions = audited(test)
    stored = policy.domain.distances
    near = (nearest(stored, test[FEATURES].to_numpy()) <= stored.usual_distances[0]) & ~decisions["outside_domain"]
    _, copy = shared(test.assign(site=np.where(near | (test.index < 4), "x", "y")), 10, {"groups": ["site"]})
    assert (copy.domain.by_distance, len(copy.groups), copy.redaction.parts) == ((), 2, ("distances",))
    assert "lacks the figures by distance" in text_of(copy)


def test_no_band_is_shared_without_its_side_or_without_a_census():
    whole, copy = shared(rows(2, 600), 30)
    assert whole.by_distance and copy.domain.inside.cost.value is None and not copy.domain.by_distance
    record = shifted().record
    assert not redact(record.replace(report=record.report.replace(min_group_rows=2))).domain.by_distance


@pytest.mark.parametrize("withheld", [{"sides": True}, {"parts": ("rates",)}, {"parts": ("comparisons",)}], ids=str)
def test_large_bands_go_with_the_figures_that_they_add_up_to(withheld):
    record = audited(rows(2, spread=2.5), report={"min_group_rows": 10}).record
    copy = redact(record.replace(withholding=record.withholding.replace(**withheld)))
    assert not copy.domain.by_distance and "distances" in copy.redaction.parts


def test_where_acting_hid_outcomes_the_bands_add_up_to_the_corrected_sides():
    test = rows(2, spread=1.7)
    chance = np.where(test.a > 0, 0.3, 1)
    hidden = np.random.default_rng(0).random(len(test)) >= chance
    test = test.assign(y=test.y.mask(hidden), did=hidden * 1, chance=chance)
    domain = audited(test, logged={"effect": "hides", "column": "did", "chance": "chance"}).record.domain
    outside = [band for band in domain.by_distance if band.outside]
    mean = np.average([band.cost.value for band in outside], weights=[band.rows for band in outside])
    assert mean == pytest.approx(domain.outside_as_usual.cost.value)


def test_a_stored_policy_keeps_its_own_distances():
    stored = Policy.load(STORED / "threshold.json").domain
    names, distances = list(stored.distances.scales), stored.distances
    centre, spread = (np.array([getattr(distances.scales[x], key) for x in names]) for key in ("centre", "spread"))
    values = centre + 1.5 * spread * np.random.default_rng(0).normal(size=(2_000, len(names)))
    numbers = dict(zip(names, values.T, strict=True))
    _, far = distances.breaches(numbers, len(values))
    assert distances.neighbour_weights is None and 0 < len(far.rows) < len(values)
    np.testing.assert_array_equal(far.rows, np.flatnonzero(nearest(distances, values) > distances.neighbour_cut))


def test_a_stored_record_keeps_its_labels_and_has_no_chart():
    [path] = STORED.glob("pumps/*/audit.json")
    page = text_of(Record.load(path))
    assert "One row may have several reasons." in page
    assert "accepted range" not in page and "by distance" not in page


@pytest.mark.parametrize("size", range(18, 30))
def test_a_table_so_small_that_some_folds_have_no_distances_has_bands_for_all_rows_or_none(size):
    costs = {"kind": "threshold", "false_positive": 1, "false_negative": 4}
    columns, table = {"outcome": "y", "features": FEATURES}, rows(0, size).assign(y=np.arange(size) % 2)
    record = audit(table, columns=columns, prediction={"probability": "p"}, decision=costs).record
    assert record.rows.cross_fitted and sum(band.rows for band in record.domain.by_distance) in (0, size)
    assert record.domain.by_distance or size < 29
