"""Weights and subjects raise no false findings about the predictions, and hide no true ones."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from tests.simple import calibrated_rows, codes, record_of


def down_sampled(folder, seed, prevalence, odds_times=1, sites=5):
    """Audit 1,000 events and 1,000 others, whose true odds the model states so many times too high."""
    rng, y = np.random.default_rng(seed), np.repeat([1, 0], 1000)
    z = 2.5 * rng.normal(2.5 * y) - 2.5**2 / 2 + logit(prevalence)
    rows = pd.DataFrame({"p": expit(z + np.log(odds_times)), "y": y, "site": rng.integers(sites, size=len(y))})
    rows.to_parquet(path := folder / f"{seed}.parquet")
    return record_of(
        data={"test": {"path": str(path), "prevalence": prevalence}},
        decision={"kind": "threshold", "false_positive": 1, "false_negative": 1 / prevalence},
        columns={"groups": ["site"]},
    )


def test_a_sound_model_is_not_blamed_for_the_heavy_rows_that_a_sample_lacks(tmp_path):
    record = down_sampled(tmp_path, 0, 0.002)
    assert not {"decides_on_miscalibrated", "group_miscalibrated"} & codes(record)
    assert not any(point.off for point in record.calibration.reliability.raw)


@pytest.mark.slow
@pytest.mark.parametrize("prevalence", [0.002, 0.02])
def test_false_alarms_under_prevalence_are_rare(tmp_path, prevalence):
    found = Counter(code for seed in range(40) for code in codes(down_sampled(tmp_path, seed, prevalence)))
    assert found["decides_on_miscalibrated"] == 0 and found["group_miscalibrated"] <= 4


@pytest.mark.slow
@pytest.mark.parametrize("odds_times", [3, 1 / 3])
def test_odds_that_are_off_threefold_are_found_under_prevalence(tmp_path, odds_times):
    found = Counter(code for seed in range(20) for code in codes(down_sampled(tmp_path, seed, 0.002, odds_times, 2)))
    assert found["decides_on_miscalibrated"] >= 18 and found["group_miscalibrated"] >= 15


@pytest.mark.parametrize("stated", [0.0, 1.0])
def test_a_false_certainty_is_found_among_weighted_rows(stated):
    rows = calibrated_rows(2000).assign(p=stated, w=[1, 3] * 1000)
    assert "decides_on_miscalibrated" in codes(record_of(rows, columns={"weight": "w"}))


def test_equal_weights_give_a_point_nearly_its_exact_interval():
    rows = calibrated_rows(3000).assign(w=7)
    exact, weighted = (record_of(rows, columns=own).calibration.reliability.raw for own in ({}, {"weight": "w"}))
    for one, other in zip(exact, weighted, strict=True):
        ends = one.observed.low, one.observed.high
        assert (other.observed.low, other.observed.high) == pytest.approx(ends, abs=0.2 * np.ptp(ends))


def test_copies_of_one_subject_are_no_evidence_of_miscalibration():
    rows = calibrated_rows(200).assign(who=np.arange(200), w=[1, 3] * 100)
    copies = rows.loc[rows.index.repeat(50)]
    assert "decides_on_miscalibrated" in codes(record_of(copies, columns={"weight": "w"}))
    assert "decides_on_miscalibrated" not in codes(record_of(copies, columns={"weight": "w", "subject": "who"}))


AMOUNTS = {"prediction": {"mean": "p", "sd": "heat"}, "decision": {"kind": "quantity", "shortfall": 4, "excess": 1}}
CLASSES = {"prediction": {"probabilities": {0: "q", 1: "p"}}, "decision": {"kind": "matrix", "error": 1}}


@pytest.mark.parametrize("kind", [{}, CLASSES, AMOUNTS])
def test_copies_of_one_subject_do_not_make_a_useless_model_inverted(kind):
    rows = calibrated_rows(100, shift=0).eval("q = 1 - p")
    inverted = rows.assign(y=(rows["p"] < 0.5) * 1, who=np.arange(100))
    unlucky = pd.concat([rows.assign(y=0), rows.assign(y=1), inverted[:20]], ignore_index=True).eval("who = index")
    unlucky, inverted = (own.loc[own.index.repeat(30)] for own in (unlucky, inverted))
    assert "inverted_model" in codes(record_of(unlucky, **kind))
    assert "inverted_model" not in codes(record_of(unlucky, columns={"subject": "who"}, **kind))
    assert "inverted_model" in codes(record_of(inverted, columns={"subject": "who"}, **kind))


@pytest.mark.parametrize(("heavy", "shifted"), [(600, False), (None, True)])
def test_a_few_heavy_validation_rows_are_no_shift_in_prevalence(heavy, shifted):
    test, validation = calibrated_rows(2000, 1).assign(w=1.0), calibrated_rows(2000, 2)
    events = validation.index[validation["y"] == 1]
    weight = np.where(validation.index.isin(events[:3] if heavy else events), heavy or 4, 1)
    record = record_of(test, validation.assign(w=weight), columns={"weight": "w"})
    assert ("prevalence_shift" in codes(record)) == shifted
