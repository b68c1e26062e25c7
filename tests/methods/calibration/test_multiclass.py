"""The calibrators of many classes, against scikit-learn and against a known truth."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from decision_lib.methods.calibration import multiclass
from decision_lib.methods.calibration.choosing import Sample, choose_calibrator
from decision_lib.methods.calibration.multiclass import Dirichlet, Temperature, TemperatureBias
from decision_lib.methods.forecasts.classes import ClassForecast
from tests.simple import run

ROWS = 20_000
RNG = np.random.default_rng(0)
LOGITS = RNG.normal(0, 1.5, (ROWS, 4))
OUTCOME = np.argmax(LOGITS + RNG.gumbel(size=LOGITS.shape), axis=1) * 1.0
WEIGHT, UNITS = RNG.uniform(0.5, 2, ROWS), RNG.integers(2**64, size=ROWS, dtype=np.uint64)

STATED = {
    "none": LOGITS,
    "temperature": 2.5 * LOGITS,
    "temperature_bias": 2.5 * LOGITS + [2, 0, -1, 0],
    "dirichlet": LOGITS + 0.6 * np.roll(LOGITS, 1, axis=1),
}


def test_temperature_has_the_least_log_loss():
    stated = STATED["temperature_bias"]
    best = optimize.minimize_scalar(
        lambda t: log_loss(OUTCOME, softmax(stated / t, axis=1), sample_weight=WEIGHT), bounds=(1, 10)
    )
    assert Temperature.fit(ClassForecast(stated, "logit"), OUTCOME, WEIGHT).temperature == approx(best.x, rel=1e-3)


@pytest.mark.parametrize("stated", ["temperature_bias", "dirichlet"])
def test_the_curvature_leads_to_the_same_fit_in_fewer_steps(monkeypatch, stated):
    fits, minimize, forecast = [], optimize.minimize, ClassForecast(STATED[stated], "logit")
    monkeypatch.setattr(
        optimize, "minimize", lambda *given, **named: fits.append(minimize(*given, **named)) or fits[-1]
    )
    chances = []
    for many in (ROWS, ROWS - 1):
        monkeypatch.setattr(multiclass, "MANY_ROWS", many)
        chances.append(Dirichlet.fit(forecast, OUTCOME, WEIGHT).apply(forecast).probabilities)
    plain, guided = fits
    assert guided.nfev < 0.7 * plain.nfev
    assert guided.fun < plain.fun + 1e-7
    np.testing.assert_allclose(*chances, atol=2e-3)
    assert np.abs(chances[1] - softmax(LOGITS, axis=1)).mean() < 0.005


def test_a_bias_mends_a_shifted_prior():
    forecast = ClassForecast(STATED["temperature_bias"], "logit")
    mended = TemperatureBias.fit(forecast, OUTCOME, WEIGHT).apply(forecast)
    assert np.abs(mended.probabilities - softmax(LOGITS, axis=1)).mean() < 0.005


def test_dirichlet_without_its_shrinkage_is_a_multinomial_regression(monkeypatch):
    monkeypatch.setattr("decision_lib.methods.calibration.multiclass.OFF_DIAGONAL_PRECISION", 0.1)
    forecast, x = ClassForecast(STATED["dirichlet"], "logit"), log_softmax(STATED["dirichlet"], axis=1)
    theirs = LogisticRegression(C=1e6, max_iter=1000).fit(x, OUTCOME, WEIGHT).predict_proba(x)
    assert np.abs(Dirichlet.fit(forecast, OUTCOME, WEIGHT).apply(forecast).probabilities - theirs).mean() < 0.001


@pytest.mark.parametrize("method", STATED)
def test_auto_takes_the_simplest_method_that_mends_the_fault(method):
    sample = Sample(ClassForecast(STATED[method], "logit"), OUTCOME, WEIGHT, UNITS)
    assert choose_calibrator("auto", sample).calibrator.method == method


@pytest.mark.parametrize("method", [Temperature, TemperatureBias, Dirichlet])
def test_a_class_that_the_rows_lack_keeps_its_chance_and_the_others_are_mended(method):
    forecast, seen = ClassForecast(STATED["temperature"], "logit"), OUTCOME != 1
    mended = method.fit(forecast.take(seen), OUTCOME[seen], WEIGHT[seen]).apply(forecast).probabilities
    assert mended[:, 1] == approx(forecast.probabilities[:, 1])
    others = np.delete(mended, 1, axis=1)
    truth = softmax(np.delete(LOGITS, 1, axis=1), axis=1)
    assert np.abs(others / others.sum(axis=1, keepdims=True) - truth).mean() < 0.01


def test_a_row_that_is_sure_of_the_lacking_class_stays_sure():
    forecast, seen = ClassForecast(softmax(LOGITS, axis=1), "probability"), OUTCOME != 1
    fitted = TemperatureBias.fit(forecast.take(seen), OUTCOME[seen], WEIGHT[seen])
    sure = fitted.apply(ClassForecast(np.eye(4)[:2], "probability")).probabilities
    assert sure == approx(np.eye(4)[:2], abs=1e-9)


def test_one_temperature_serves_the_classes_that_few_rows_lack_by_chance():
    logits = np.random.default_rng(1).normal(0, 2, (300, 200))
    outcome = np.argmax(logits + np.random.default_rng(2).gumbel(size=logits.shape), axis=1) * 1.0
    fitted = Temperature.fit(ClassForecast(2 * logits, "logit"), outcome, np.ones(300))
    assert len(set(outcome)) < 170 and fitted.untouched == () and fitted.temperature == approx(2, rel=0.1)


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize("method", ["auto", "temperature", "temperature_bias", "dirichlet"])
def test_an_audit_goes_on_predicting_a_class_that_validation_lacks_and_names_it(method, by):
    rows = pd.DataFrame(LOGITS[:4000], columns=list("abcd")).assign(site=np.arange(4000) % 2)
    rows["y"] = rows.columns[OUTCOME[:4000].astype(int)]
    past = rows[:2000].query("y != 'c' or site == 1" if by else "y != 'c'")
    settings = {"prediction": {"logits": {name: name for name in "abcd"}}, "decision": {"kind": "matrix", "error": 1}}
    record, _, decisions = run(rows[2000:], past, calibration={"method": method, "by": by}, **settings)
    assert np.mean(decisions["action"][::2] == "c") == approx(0.25, abs=0.04)
    [message] = (finding.message for finding in record.findings if finding.code == "class_not_in_validation")
    assert "“c”" in message
