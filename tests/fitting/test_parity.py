import re

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate, selection_rate
from scipy.special import expit
from sklearn.metrics import precision_score

from decision_lib import InputError, Policy, Record
from decision_lib.redaction import redact
from decision_reports import render_report
from tests.simple import SPEC, codes, record_of, run

RISKS = {"f": -1.0, "m": -2.5}
ORACLES = {
    "false_negative_rate": false_negative_rate,
    "false_positive_rate": false_positive_rate,
    "action_rate": selection_rate,
    "precision": precision_score,
}


def people(seed, n=6000, risks=RISKS):
    """Groups differ in risk, and the model is sound in each."""
    rng = np.random.default_rng(seed)
    sex, age = rng.choice(list(risks), n), rng.choice(["young", "old"], n)
    p = expit(rng.normal(pd.Series(sex).map(risks) + 0.8 * (age == "old"), 1.3))
    return pd.DataFrame(
        {"p": p, "y": (rng.random(n) < p) * 1, "sex": sex, "age": age, "loss": rng.lognormal(1.2, 0.8, n)}
    )


VALIDATION, TEST = people(1), people(2)


def gap(metric="false_negative_rate", most=0.05, by="sex", **more):
    return {"metric": metric, "by": by, "compare": "gap", "max": most, **more}


def spread(policy, gate, rows=VALIDATION):
    action = policy.decide(rows)["action"]
    rows, acted = rows[action != "abstain"], action[action != "abstain"] == "act"
    rates = MetricFrame(
        metrics=ORACLES[gate["metric"]], y_true=rows["y"], y_pred=acted * 1, sensitive_features=rows[gate["by"]]
    )
    return rates.difference() if gate["compare"] == "gap" else rates.ratio()


def meets(policy, gate, rows=VALIDATION, slack=1e-6):
    own = spread(policy, gate, rows)
    return own <= gate["max"] + slack if "max" in gate else own >= gate["min"] - slack


@pytest.fixture(scope="module")
def compared():
    return run(TEST, VALIDATION, gates=[gap()])


@pytest.fixture(scope="module")
def chosen():
    return run(TEST, VALIDATION, gates=[gap()], rule="parity")


def test_the_rule_is_the_cheapest_pair_of_thresholds_and_the_single_one_the_cheapest_of_its_kind(chosen):
    cuts, cost, missed = np.linspace(0, 0.6, 601), {}, {}
    for sex, rows in VALIDATION.groupby("sex"):
        left = rows["p"].to_numpy()[:, None] <= cuts
        cost[sex], missed[sex] = (
            4 * rows["p"].to_numpy() @ left + (1 - rows["p"].to_numpy()) @ ~left,
            rows["y"].to_numpy() @ left / rows["y"].sum(),
        )
    costs = np.where(abs(missed["f"][:, None] - missed["m"]) <= 0.05, cost["f"][:, None] + cost["m"], np.inf)
    acted = chosen.policy.decide(VALIDATION)["action"] == "act"

    assert meets(chosen.policy, gap())
    assert np.where(acted, 1 - VALIDATION["p"], 4 * VALIDATION["p"]).sum() == pytest.approx(costs.min(), rel=0.003)
    assert chosen.record.parity.single.threshold == pytest.approx(cuts[costs.diagonal().argmin()], abs=0.003)


def test_the_price_is_what_choosing_it_costs_in_all_and_in_each_group(compared, chosen):
    extra, parity = chosen.decisions["cost"] - compared.decisions["cost"], compared.record.parity
    by_sex = extra.groupby(TEST["sex"]).mean()

    assert compared.record.decision.rule == "bayes" and compared.record.verdict == "fail"
    assert parity.by_group.price == compared.record.policies["parity"].difference == chosen.record.parity.by_group.price
    assert 0 < parity.by_group.price.low < parity.by_group.price.value == pytest.approx(extra.mean())
    assert parity.single.price.low > parity.by_group.price.high
    assert {group.level[0]: group.extra_cost.value for group in parity.groups} == pytest.approx(by_sex.to_dict())
    assert parity.by_group.gates[0].estimate.value == pytest.approx(spread(chosen.policy, gap(), TEST))
    assert parity.curve[0].allowed < 0.05 < parity.curve[-1].allowed < parity.free_spread
    assert parity.curve[0].price.value > 2 * parity.curve[-1].price.value
    assert Record.from_json(compared.record.to_json(), "audit.json").parity == parity


def test_the_page_warns_of_the_law_and_shows_both_rules(compared):
    page = render_report(compared.record)
    assert "unlawful in some places" in page and "What a looser or a stricter limit would cost" in page
    assert re.search(
        r"Thresholds by sex, fitted to make treatment equal, add 0\.0\d+ per row.*?One threshold for everyone",
        page,
        re.DOTALL,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gates", "settings"),
    [
        ([{"metric": "action_rate", "by": "sex", "compare": "ratio", "min": 0.8}], {}),
        ([gap("precision", 0.02)], {}),
        ([gap(), gap("false_positive_rate", 0.15)], {}),
        ([gap(), gap("action_rate", by="age")], {}),
        ([gap("precision", 0.03), gap(by="age", most=0.03)], {}),
        ([gap(by=["sex", "age"])], {}),
        ([gap()], {"decision": SPEC["decision"] | {"false_negative": "loss"}}),
        ([gap()], {"abstain": {"cost": 0.7}}),
        ([gap()], {"abstain": {"cost": 0.5, "max_rate": 0.1}}),
        ([gap()], {"abstain": {"cost": 0.5, "coverage": 0.8}}),
        ([gap()], {"calibration": "isotonic"}),
    ],
)
def test_the_stored_rule_meets_its_gates_by_an_outside_count(gates, settings):
    result = run(TEST, VALIDATION, gates=gates, rule="parity", **settings)
    policy = Policy.from_json(result.policy.to_json(), "policy.json")
    plain = run(TEST[:50], VALIDATION, **settings).policy

    assert all(meets(policy, gate) for gate in gates) and not all(meets(plain, gate) for gate in gates)
    assert policy.decide(TEST.drop(columns="y"))["action"].tolist() == result.decisions["action"].tolist()
    assert (policy.decide(TEST)["status"] == plain.decide(TEST)["status"]).all(), "The same rows are deferred."
    assert "conflicting_gates" not in codes(result.record) and render_report(result.record)


def test_it_keeps_to_a_cap_and_is_priced_against_the_capped_rule():
    settings = {"gates": [gap("action_rate", 0.02)], "decision": SPEC["decision"] | {"max_action_rate": 0.2}}
    result, capped = run(TEST, VALIDATION, rule="parity", **settings), record_of(TEST, VALIDATION, **settings)

    assert meets(result.policy, settings["gates"][0])
    assert not capped.parity.conflict and result.record.decision.capacities[0].binding
    assert result.record.decision.capacities[0].cost.value == pytest.approx(
        capped.decision.capacities[0].cost.value, abs=0.005
    )
    assert 0.19 < (result.policy.decide(VALIDATION)["action"] == "act").mean() <= 0.2
    assert capped.parity.by_group.price.value == pytest.approx(capped.policies["parity"].difference.value, abs=0.005)


def test_a_small_or_unseen_group_takes_the_common_threshold():
    small = people(3, 40, {"x": -1.0})
    test = pd.concat([TEST, small, people(4, 200, {"new": -1.0})], ignore_index=True)
    result = run(test, pd.concat([VALIDATION, small]), gates=[gap()], rule="parity")
    others = test[test["sex"].isin(["x", "new"])]

    assert (result.policy.decide(others)["action"] == "act").equals(others["p"] > 0.2)
    assert {group.level[0] for group in result.record.parity.groups if not group.own_threshold} == {"x", "new"}


@pytest.mark.slow
def test_an_aim_leaves_room_to_pass():
    validation, test = people(5, 30_000), people(6, 30_000)
    at_the_limit, stricter = (run(test, validation, gates=[gap(**aim)], rule="parity") for aim in ({}, {"aim": 0.005}))
    assert (at_the_limit.record.verdict, stricter.record.verdict) == ("inconclusive", "pass")


@pytest.mark.slow
def test_gates_that_conflict_are_named_and_the_others_are_not():
    gates = [gap(most=0.02), gap("error_rate", 0.9), gap("precision", 0.02)]
    record = record_of(TEST, VALIDATION, gates=gates)
    [message] = [finding.message for finding in record.findings if finding.code == "conflicting_gates"]

    assert [gate.metric for gate in record.parity.conflict] == ["false_negative_rate", "precision"]
    assert "miss rate by sex and precision by sex conflict" in message and message in render_report(record)


def test_a_rule_that_meets_the_gates_already_has_no_price():
    record = record_of(TEST, VALIDATION, gates=[gap(most=0.6)])
    assert record.parity.by_group.price.value == 0 and "already meets" in render_report(record)


def test_the_page_says_when_a_group_that_could_not_be_fitted_keeps_a_gate_broken():
    rows = (pd.concat([own, people(seed, n, {"x": -4.5})]) for own, seed, n in ((TEST, 3, 3000), (VALIDATION, 4, 300)))
    page = render_report(record_of(*rows, gates=[gap()]))
    assert "that rule still breaks “Miss rate by sex" in page and "The fit leaves out “sex = x”" in page


def test_a_frozen_rule_is_priced_as_it_is_without_validation_rows(chosen):
    record = record_of(TEST, policy=chosen.policy)
    assert record.parity.by_group.price == chosen.record.parity.by_group.price and "decides_by_group" in codes(record)
    assert [group.threshold for group in record.parity.groups] == list(chosen.policy.rule.groups.values())


@pytest.mark.slow
def test_one_small_table_is_judged_by_thresholds_that_did_not_see_it():
    result = run(table=VALIDATION[:900], gates=[gap()], rule="parity")
    assert result.decisions["action"].tolist() != result.policy.decide(VALIDATION[:900])["action"].tolist()
    assert result.record.parity.by_group.price.n == 900


@pytest.mark.parametrize(
    ("settings", "validation", "why"),
    [
        ({}, None, "validation rows"),
        ({}, VALIDATION[:100], "fewer than two groups"),
        ({"decision": SPEC["decision"] | {"capacity": 100}}, VALIDATION, "capacity"),
    ],
)
def test_where_it_cannot_be_fitted_the_record_says_why_and_choosing_it_is_refused(settings, validation, why):
    record = record_of(TEST, validation, gates=[gap()], **settings)
    assert record.parity is None and why in record.decision.left_out["parity"]
    with pytest.raises(InputError, match=f"(?s)rule.*({why}|two groups)"):
        run(TEST, validation, gates=[gap()], rule="parity", **settings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"rule": "parity"}, "needs a gate on a gap"), ({"gates": [gap(aim=0.1)]}, "at least as strict")],
)
def test_a_wrong_spec_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        run(TEST, VALIDATION, **settings)


def test_a_shared_copy_has_no_threshold_or_figure_of_a_withheld_group():
    risks = RISKS | {"x": -2.0, "other": -1.5}
    test = people(2, risks=risks).query("sex != 'other' or index < 20")
    record = record_of(test, people(1, risks=risks), gates=[gap()], rule="parity", report={"min_group_rows": 10})

    assert len(record.parity.groups) == 4 and len(redact(record).parity.groups) == 2
    assert '"other"' not in redact(record).to_json() and "= other" not in render_report(record)
