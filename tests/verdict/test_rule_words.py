"""The rule in words is the rule that was priced."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, logit

from tests.scenarios import TIERS
from tests.simple import SPEC, calibrated_rows, run

VALIDATION, TEST = calibrated_rows(4000, seed=1), calibrated_rows(4000, seed=2)


def stated_number(record):
    return float(re.search(r"above ([\d,.]+)%?\.$", record.decision.rule_in_words[0])[1].replace(",", ""))


@pytest.mark.parametrize(
    "score", [lambda z: expit(z + 12), lambda z: np.round(10 * z + 10_000), lambda z: z.round(1) + 9]
)
@pytest.mark.parametrize("rule", ["tuned", "bayes"])
def test_following_the_sentence_gives_the_audited_actions(score, rule):
    test, validation = (rows.assign(s=score(rows["z"])) for rows in (TEST, VALIDATION))
    record, _, decisions = run(test, validation, prediction={"score": "s"}, calibration="platt", rule=rule)
    assert ((test["s"] > stated_number(record)) != (decisions["action"] == "act")).sum() == 0


def test_a_cap_that_binds_raises_the_stated_chance():
    capped = SPEC["decision"] | {"max_action_rate": 0.1}
    record, _, decisions = run(TEST, VALIDATION, decision=capped, calibration={"method": "platt", "by": "site"})
    assert stated_number(record) / 100 == approx(
        decisions["probability"][decisions["action"] == "act"].min(), abs=0.005
    )


SHAPES = {
    "smooth": lambda rng, p: p,
    "votes": lambda rng, p: rng.binomial(5, p) / 5,
    "clustered": lambda rng, p: expit(logit(p) / 5000),
    "saturated": lambda rng, p: expit(12 * logit(p)),
}
DECISIONS = [
    SPEC["decision"],
    SPEC["decision"] | {"false_negative": 30, "max_action_rate": 0.1},
    {"kind": "matrix", "costs": TIERS},
    {"kind": "matrix", "costs": TIERS, "max_action_rate": {"phone": 0.1}},
    {"kind": "matrix", "costs": TIERS, "max_action_rate": {"visit": 0.05, "phone": 0.1}},
]
ABSTAINS = [None, {"cost": 0.4, "accuracy": 0.95}, {"cost": 0.2, "max_rate": 0.1}, {"cost": 0.2, "coverage": 0.8}]
NAMES = {"Act": "act", "Leave": "leave", "Defer to a person": "abstain"}


def by_the_words(sentence, p):
    def number(text):
        return float(text.replace("−", "-").replace(",", "").rstrip("."))

    if found := re.fullmatch(r"“(.*)” for every row\.", sentence):
        return np.full(len(p), NAMES.get(found[1], found[1]))
    if found := re.fullmatch(r"Act when the row's p is (above|at most) (\S+)", sentence):
        return np.where((p > number(found[2])) == (found[1] == "above"), "act", "leave")
    said = np.full(len(p), None)
    for action, low, high in re.findall(r"“(.*?)”(?: above ([^ ;]+))?(?:(?: and)? up to ([^ ;]+))?", sentence):
        said[(p > number(low or "-1")) & (p <= number(high or "2"))] = NAMES.get(action, action)
    return said


@pytest.mark.parametrize("method", ["none", "auto", "platt", "beta", "isotonic"])
@settings(max_examples=12)
@example(1, "votes", DECISIONS[1], ABSTAINS[2])  # both caps bind, and the ties leave no row to be deferred
@given(st.integers(0, 2**32), *map(st.sampled_from, (list(SHAPES), DECISIONS, ABSTAINS)))
@pytest.mark.slow
def test_the_words_the_bands_and_the_policy_agree_on_every_row(method, seed, shape, decision, abstain):
    rng = np.random.default_rng(seed)
    test, validation = (calibrated_rows(800, [seed, part]) for part in range(2))
    test, validation = (rows.assign(p=SHAPES[shape](rng, rows["p"])) for rows in (test, validation))
    record, policy, decided = run(test, validation, calibration=method, decision=decision, abstain=abstain)

    assert by_the_words(record.decision.rule_in_words[0], test["p"]).tolist() == decided["action"].tolist()
    edges = [band.high for band in record.decision.bands[:-1]]
    p = np.array([*test["p"], 0, 1, *edges, *np.nextafter(edges, 1)])
    by_bands = np.array([band.action for band in record.decision.bands])[np.searchsorted(edges, p)]
    assert by_bands.tolist() == policy.decide(pd.DataFrame({"p": p}))["action"].tolist()
