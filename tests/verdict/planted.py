"""For each finding, audits that raise it in each of its wordings, and one that narrowly does not."""

from contextlib import chdir
from functools import cached_property, partial
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from decision_lib.verdict import RunContext
from tests.feedback.worlds import CARE, HIDES, PREVENTS, hidden, logged, prevented
from tests.simple import SPEC, calibrated_rows, run


class Audit:
    """An audit that runs when it is first asked for, so that findings can share it."""

    def __init__(self, test, validation=None, *, frozen=None, files=None, as_stored=False, approved=(), **settings):
        self.as_stored, self.context = as_stored, partial(RunContext, approved_versions=approved)
        self.frames, self.frozen, self.files, self.settings = (test, validation), frozen, files or {}, settings

    @cached_property
    def result(self):
        policy = self.frozen and self.frozen.result.policy
        if self.as_stored:
            policy = policy.replace(fitted_on=policy.fitted_on.replace(as_stored=True))
        with TemporaryDirectory() as folder, chdir(folder), patch("decision_lib.api.RunContext", self.context):
            for name, rows in self.files.items():
                rows.to_csv(name, index=False)
            return run(*self.frames, policy=policy, **self.settings)


N = 2000
VALIDATION, TEST = (calibrated_rows(N, seed).assign(id=np.arange(N) + N * seed) for seed in (1, 2))
NOISE = np.random.default_rng(0).random(N)
FIRST, NORTH = TEST.index == 0, TEST["site"] == "north"
ID, SITES = {"columns": {"id": "id"}}, {"columns": {"groups": ["site"]}}


def costs(**changes):
    return {"decision": SPEC["decision"] | changes}


def unknown(where):
    return TEST.assign(y=TEST["y"].mask(where))


def shifted(rows, logits):
    return rows.assign(p=expit(rows["z"] + logits))


PLAIN, ALONE = Audit(TEST, VALIDATION, **ID), Audit(TEST)

# Rows that were also fitted on


def daily(rows, start):
    return rows[:200].assign(day=pd.date_range(start, periods=200))


def in_files(copy):
    return Audit(None, files={"a.csv": TEST, "b.csv": copy}, data={"validation": "a.csv", "test": "b.csv"})


DAYS, SUBJECTS = {"columns": {"time": "day"}}, {"columns": {"subject": "who"}}
UNTIL_JULY_18 = Audit(daily(TEST, "2024-01-01"), daily(VALIDATION, "2023-12-31"), **DAYS)
WITH_SUBJECTS = VALIDATION.eval("who = id")
FITTED_ON = {
    "overlap": (
        Audit(TEST, VALIDATION.assign(id=VALIDATION["id"].mask(FIRST, TEST["id"])), **ID),
        Audit(VALIDATION, frozen=PLAIN, **ID),
        PLAIN,
    ),
    "identical_files": (in_files(TEST), in_files(TEST[1:])),
    "same_period": (
        Audit(daily(TEST, "2024-07-16"), frozen=UNTIL_JULY_18, **DAYS),
        Audit(daily(TEST, "2024-07-18"), frozen=UNTIL_JULY_18, **DAYS),
    ),
    "shared_subjects": (
        Audit(TEST.eval("who = id - 1"), WITH_SUBJECTS, **SUBJECTS),
        Audit(TEST.eval("who = id"), WITH_SUBJECTS, **SUBJECTS),
    ),
}

# Gaps and repeats


def filtered(sites):
    return Audit(TEST, data={"test": {"where": {"site": sites}}})


def under_first_release(kind):
    return Audit(TEST.astype({"p": kind}), frozen=ALONE, as_stored=True)


LOGGED = {"current": {"column": "done"}, "challengers": {"other": {"probability": "q"}}, **SITES}
WHOLE = TEST.assign(done=(TEST["p"] > 0.5) * 1.0, q=TEST["p"])
COMPLETE = Audit(WHOLE, **LOGGED)
GAPPY = Audit(
    WHOLE.assign(done=WHOLE["done"].mask(FIRST), q=WHOLE["q"].mask(FIRST), site=TEST["site"].mask(FIRST, "North")),
    **LOGGED,
)
GAPS = {
    "unmatched_filter": (filtered(["north", "suoth"]), filtered(["north", "South"])),
    "read_as_stored": (under_first_release("float32"), under_first_release("float64")),
    "repeated_id": (
        Audit(TEST.assign(id=TEST["id"] + FIRST), **ID),
        Audit(TEST.eval("id = id // 2"), **ID),
        Audit(TEST, VALIDATION.eval("id = id // 2"), **ID),
        Audit(TEST.eval("id = id // 2"), columns={"id": "id", "subject": "site"}),
        Audit(TEST.eval("id = id // 2"), columns={"id": "id", "subject": "id"}),
    ),
    "no_prediction": (Audit(TEST.assign(p=TEST["p"].mask(FIRST))), GAPPY),
    "incomplete_current": (GAPPY, COMPLETE),
    "incomplete_challenger": (GAPPY, COMPLETE),
    "merged_spellings": (GAPPY, COMPLETE),
}

# Outcomes


def late(outcomes):
    data = {"test": "rows.csv", "outcomes": {"path": "outcomes.csv", "absent": "negative"}}
    return Audit(None, files={"rows.csv": TEST.drop(columns="y"), "outcomes.csv": outcomes}, data=data, **ID)


def split(rows):
    return Audit(None, files={"rows.csv": rows}, data={"table": "rows.csv", "cross_fit": False})


HIGHEST_OF_EACH_ACTION = TEST.groupby(TEST["p"] > 0.2)["p"].rank(pct=True) > 0.8
LOWEST_OF_EACH_ACTION = TEST.groupby(TEST["p"] > 0.2)["p"].rank(pct=True) < 0.2
SOME_UNKNOWN, HIGHEST_UNKNOWN = Audit(unknown(NOISE < 0.2)), Audit(unknown(HIGHEST_OF_EACH_ACTION))
# The least risky of the rows that are left are the cheapest too, so leaving them out does not flatter the rule.
LOWEST_UNKNOWN = Audit(unknown(LOWEST_OF_EACH_ACTION), **costs(true_positive=1, false_negative=5))
EVENTS = TEST.query("y == 1")[["id", "y"]]
LATE = late(EVENTS)
OUTCOMES = {
    "no_outcome_column": (Audit(TEST.drop(columns="y"), VALIDATION), Audit(unknown(NOISE < 2), VALIDATION)),
    "no_outcomes": (Audit(TEST.assign(y=np.nan)), Audit(unknown(~FIRST))),
    "selective_outcomes": (Audit(unknown((NOISE < 0.2) & (TEST["p"] < 0.2))), HIGHEST_UNKNOWN, LOWEST_UNKNOWN),
    "unlabelled_differ": (LOWEST_UNKNOWN, SOME_UNKNOWN),
    "unlabelled": (SOME_UNKNOWN, LOWEST_UNKNOWN),
    "uneven_split": (split(unknown(HIGHEST_OF_EACH_ACTION)), split(unknown(NOISE < 0.2))),
    "unmatched_outcomes": (late(pd.concat([EVENTS, pd.DataFrame({"id": [1], "y": [1.0]})])), LATE),
    "listed_as_events": (late(EVENTS[["id"]]), LATE),
    "one_class": (Audit(TEST.assign(y=0)), Audit(TEST.assign(y=FIRST * 1))),
}

# Forecasts of an amount


def demand(seed):
    rng = np.random.default_rng(seed)
    mean = rng.uniform(50, 150, 1000)
    return pd.DataFrame({"mean": mean, "sd": 10.0, "y": rng.normal(mean, 10)}).assign(
        low=mean + 10 * stats.norm.ppf(0.2), high=mean + 10 * stats.norm.ppf(0.8)
    )


def stock(test, validation=None, *, prediction, shortfall=3, **settings):
    decision = {"kind": "quantity", "shortfall": shortfall, "excess": 1}
    return Audit(test, validation, prediction=prediction, decision=decision, **settings)


PAST_DEMAND, DEMAND = demand(1), demand(2)
MEAN, NORMAL = {"mean": "mean"}, {"mean": "mean", "sd": "sd"}
QUANTILES = {"quantiles": {0.2: "low", 0.5: "mean", 0.8: "high"}}
BY_NORMAL, BY_QUANTILES = stock(DEMAND, prediction=NORMAL), stock(DEMAND, prediction=QUANTILES)
BOTH_WAYS = {"kind": "quantity", "shortfall": 1, "excess": 1}
AMOUNTS = {
    "quantile_beyond_supplied": (stock(DEMAND, prediction=QUANTILES, shortfall=5), BY_QUANTILES),
    "crossed_quantiles": (
        stock(DEMAND.assign(low=DEMAND["low"].mask(DEMAND.index == 0, 200)), prediction=QUANTILES),
        stock(DEMAND.eval("low = mean"), prediction=QUANTILES),
    ),
    "below_the_floor": tuple(
        Audit({"m": [1, 1], "y": [1, -1]}, {"m": [1], "y": [lowest]}, prediction={"mean": "m"}, decision=BOTH_WAYS)
        for lowest in (0, -1)
    ),
    "zero_sd": (
        stock(DEMAND.assign(sd=DEMAND["sd"].mask(DEMAND.index == 0, 0)), prediction=NORMAL),
        stock(DEMAND.assign(sd=DEMAND["sd"].mask(DEMAND.index == 0, 0.001)), prediction=NORMAL),
    ),
    "no_uncertainty": (
        stock(DEMAND, prediction=MEAN),
        stock(DEMAND, PAST_DEMAND, prediction=MEAN, calibration="residual"),
    ),
    "service_level_missed": (stock(DEMAND.eval("y = y + 2.5"), prediction=NORMAL), BY_NORMAL),
}

# Too little data


def with_events(count, others=100):
    return pd.concat([VALIDATION.query("y == 1")[:count], VALIDATION.query("y == 0")[:others]])


def with_a_third_site(rows):
    test, validation = (each.assign(site=each["site"].mask(each.index < rows, "east")) for each in (TEST, VALIDATION))
    return Audit(test, validation, calibration={"method": "platt", "by": "site"})


def of_three_classes(dropped, **calibration):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.dirichlet([1, 1, 1], N), columns=["ant", "bee", "wasp"])
    rows = rows.assign(y=rows.columns[rng.multinomial(1, rows).argmax(axis=1)], site=TEST["site"])
    settings = {"prediction": {"probabilities": {name: name for name in rows.columns[:3]}}, "calibration": calibration}
    return Audit(rows, rows.query(f"not ({dropped})"), decision={"kind": "matrix", "error": 1}, **settings)


TOO_LITTLE = {
    "class_not_in_validation": (
        of_three_classes("y == 'wasp'"),
        of_three_classes("y == 'wasp' and site == 'north'", by="site"),
        Audit(TEST, with_events(0), calibration="auto"),
        of_three_classes("y == 'wasp' and site == 'north'"),
    ),
    "few_effective_rows": (
        Audit(TEST.eval("who = id % 25"), **SUBJECTS),
        Audit(TEST.eval("who = id % 40"), **SUBJECTS),
    ),
    "few_events": (
        Audit(TEST, with_events(29), calibration="platt"),
        Audit(TEST, with_events(4, others=8), calibration="auto"),  # as common as predicted, so nothing to mend
        stock(DEMAND, PAST_DEMAND[:29], prediction=NORMAL, calibration="scale"),
        stock(DEMAND, PAST_DEMAND[:4], prediction=NORMAL, calibration="auto"),
        Audit(TEST, with_events(30), calibration="platt"),
    ),
    "pooled_calibrator": (with_a_third_site(20), with_a_third_site(600)),
    "no_validation": (ALONE, Audit(TEST, frozen=PLAIN, **ID)),
}

# The predictions

SIZES = np.random.default_rng(0).lognormal(0, 1.2, 300)
VARIED = DEMAND[:300].mul(SIZES, axis=0)  # so that a few large rows make the interval of a cost wide
PLATT, OTHER = {"calibration": "platt"}, {"challengers": {"other": {"probability": "q"}}}
TODAY = {"rule": "current", "current": {"above": 0.6}}
RECALIBRATED, MISLED = Audit(TEST, VALIDATION, **PLATT), Audit(TEST, shifted(VALIDATION, 2), **PLATT)
CORRECTED = Audit(shifted(TEST, -2), shifted(VALIDATION, -2), **PLATT)
USELESS = Audit(TEST.assign(p=NOISE))
PREDICTIONS = {
    "inverted_model": (Audit(TEST.eval("p = 1 - p")), USELESS),
    "miscalibrated": (CORRECTED, RECALIBRATED),
    "recalibration_hurts": (
        MISLED,
        stock(DEMAND, PAST_DEMAND.eval("y = y + 10"), prediction=NORMAL, calibration="auto"),
        stock(VARIED, VARIED.eval("y = y + sd"), prediction=NORMAL, calibration="auto"),
        RECALIBRATED,
    ),
    "decides_on_miscalibrated": (Audit(shifted(TEST, -2)), MISLED, CORRECTED),
    "challenger_better": (
        Audit(TEST.eval("q = 0.9 * y"), **OTHER),
        Audit(TEST.eval("q = 0.9 * y"), **OTHER, **TODAY),
        Audit(TEST.eval("q = 0.9 * y"), challengers=OTHER["challengers"] | {"same": {"probability": "p"}}),
        Audit(TEST.eval("q = p"), **OTHER, **TODAY),  # its rule is better, and its predictions are not
    ),
}

# The costs

CAPPED = Audit(TEST, VALIDATION, **costs(max_action_rate=0.1))
OTHER_CAP = Audit(TEST, frozen=CAPPED, **costs(max_action_rate=0.11))
COSTS = {
    "one_action_always_best": (Audit(TEST, **costs(true_positive=4.1)), Audit(TEST, **costs(true_positive=3.9))),
    "reversed_costs": (
        Audit(TEST, **costs(false_positive=-1, false_negative=-4)),
        Audit(TEST, **costs(false_positive=0, false_negative=0, true_negative=-1, true_positive=-4)),
    ),
    "other_costs": (
        Audit(TEST, frozen=CAPPED, **costs(max_action_rate=0.1, false_negative=4.1)),
        OTHER_CAP,
    ),
    "other_settings": (OTHER_CAP, Audit(TEST, frozen=CAPPED, **costs(max_action_rate=0.1))),
    "fragile_cost_ratio": (
        Audit(pd.concat([TEST] * 5), current={"above": 0.3}),
        Audit(pd.concat([TEST] * 5), current={"above": 0.12}),
        *(
            Audit(pd.concat([TEST] * 5).assign(loss=4.0), current={"above": cut}, **costs(false_negative="loss"))
            for cut in (0.3, 0.12)
        ),
        Audit(TEST, current={"above": 0.6}),
    ),
}

# The rule


class ByFeeAlone(Audit):
    """Its policy defers as those of format 1 do."""

    @cached_property
    def result(self):
        fitted = run(*self.frames, **self.settings)
        return fitted._replace(
            policy=fitted.policy.replace(abstention=fitted.policy.abstention.replace(fee_alone=True))
        )


TREATING = costs(true_positive=1) | {"abstain": {"cost": 0.3}}
CAPPED_TREATING = TREATING | costs(true_positive=1, max_action_rate=0.1)
RULE = {
    "gate_failed": (
        Audit(TEST, gates=[{"metric": "cost", "max": 0.4}]),
        Audit(TEST, gates=[{"metric": "cost", "max": 0.44}]),
    ),
    "no_better_than_constant": (USELESS, Audit(TEST[:60]), Audit(TEST[:600])),
    "worse_than_current": (
        Audit(shifted(TEST, -1.5), current={"above": 0.05}),
        Audit(shifted(TEST, -0.2), current={"above": 0.17}),
    ),
    "cheaper_rule": (Audit(TEST, **TODAY), Audit(TEST, rule="current", current={"above": 0.23})),
    "defers_by_fee_alone": (
        Audit(TEST, frozen=ByFeeAlone(TEST, **TREATING), **TREATING),
        Audit(TEST, frozen=ByFeeAlone(TEST, VALIDATION, **CAPPED_TREATING), **CAPPED_TREATING),
        Audit(TEST, frozen=ByFeeAlone(TEST, abstain={"cost": 0.3}), abstain={"cost": 0.3}),
    ),
    "refit_saves": (
        Audit(TEST, VALIDATION, frozen=MISLED, **PLATT),
        Audit(TEST, VALIDATION[:1000], frozen=RECALIBRATED, **PLATT),
    ),
}

# Capacity and abstention


def deferring(test=TEST, validation=VALIDATION, columns=None, **aim):
    return Audit(test, validation, columns=columns or {}, abstain={"cost": 0.1} | aim)


HOT = TEST.assign(heat=TEST["heat"].mask(NOISE < 0.2, 50))
RANGE = {"ranges": {"heat": [0, 40]}}
HEAT = {"columns": {"features": ["heat"]}}
CERTIFIED = deferring(max_error_rate=0.2, **SITES)
MOST_ANSWERED = deferring(coverage=0.8)
CAPACITY = {
    "capacity_exceeded": (
        Audit(shifted(TEST, 0.5), VALIDATION, **costs(max_action_rate=0.1)),
        Audit(HOT, VALIDATION, **HEAT, domain=RANGE | {"action": {"default": "act"}}, **costs(max_action_rate=0.1)),
        deferring(TEST.assign(p=TEST["p"].mask(NOISE < 0.1, 0.2)), max_rate=0.1),
        Audit(HOT, **HEAT, domain=RANGE | {"action": "abstain"}, abstain={"cost": 0.1, "capacity": 100}),
        CAPPED,
    ),
    "budget_for_few": tuple(Audit(unknown(rows), **costs(capacity=40)) for rows in (FIRST, NOISE < 0.05, NOISE < 0.2)),
    "capacity_binds": (CAPPED, deferring(max_rate=0.1), Audit(TEST, VALIDATION, **costs(max_action_rate=0.7))),
    "coverage_missed": (deferring(TEST.assign(p=0.3), VALIDATION.assign(p=0.3), coverage=0.8), MOST_ANSWERED),
    "abstention_costs_more": (deferring(coverage=0.8, cost=1.2), MOST_ANSWERED),
    "not_certified": (deferring(max_error_rate=0.05), CERTIFIED),
    "guarantee_broken": (
        deferring(TEST.assign(y=TEST["y"].mask(NOISE < 0.2, 1 - TEST["y"])), max_error_rate=0.2),
        deferring(TEST.assign(y=TEST["y"].mask(NOISE < 0.07, 1 - TEST["y"])), max_error_rate=0.2),
    ),
    "guarantee_overall_only": (CERTIFIED, deferring(max_error_rate=0.3, by="site", **SITES)),
}

# Change


def of_versions(test, validation=None, **settings):
    validation = None if validation is None else VALIDATION.assign(version=validation)
    return Audit(TEST.assign(version=test), validation, columns={"model_version": "version"}, **settings)


FIRST_VERSION = of_versions("v1", "v1")
CHANGE = {
    "drift": (
        Audit(TEST.eval("heat = heat + 1"), VALIDATION, **HEAT),
        Audit(TEST.eval("heat = heat + 0.2"), VALIDATION, **HEAT),
    ),
    "prevalence_shift": (
        Audit(TEST, VALIDATION[(VALIDATION["y"] == 1) | (NOISE < 0.4)]),
        Audit(TEST, VALIDATION[(VALIDATION["y"] == 1) | (NOISE < 0.65)]),
    ),
    "model_version": (
        of_versions("v2", "v2", frozen=FIRST_VERSION),
        of_versions(np.where(FIRST, None, "v1"), frozen=FIRST_VERSION),
        of_versions(None, frozen=FIRST_VERSION),
        of_versions(np.where(FIRST, "v2", "v1"), frozen=FIRST_VERSION),
        of_versions("V1", frozen=FIRST_VERSION),
    ),
    "mixed_versions": (
        of_versions("v1", np.where(FIRST, "v0", "v1")),
        of_versions(np.where(FIRST, "v0", "v1"), "v1", approved=("V0",)),
        of_versions(np.where(FIRST, "v0", "v1"), "v1", approved=("V0",), **costs(capacity=100)),
        of_versions(np.where(FIRST, "v0", "v1"), frozen=PLAIN),
        FIRST_VERSION,
    ),
    "refit_of_other_version": (
        of_versions("v1", "v2", frozen=FIRST_VERSION),
        of_versions("v2", "v2", frozen=FIRST_VERSION),
    ),
}

# The domain

WRONG_WHEN_HOT = HOT.assign(y=HOT["y"].mask(HOT["heat"] == 50, 1 - HOT["y"]))
HARMLESS_HEAT = Audit(HOT, **HEAT, domain=RANGE)
HARMFUL_HEAT = (
    Audit(WRONG_WHEN_HOT, VALIDATION, **HEAT),
    Audit(WRONG_WHEN_HOT, **HEAT, domain=RANGE | {"action": {"measure": 1}}),
)
DOMAIN = {
    "outside_domain": (
        *HARMFUL_HEAT,
        Audit(HOT.assign(heat=TEST["heat"].mask(TEST.index < 25, 50)), **HEAT, domain=RANGE),
    ),
    "worse_outside_domain": (*HARMFUL_HEAT, HARMLESS_HEAT),
    "confident_and_wrong": (*HARMFUL_HEAT, HARMLESS_HEAT),
}

# Groups


def north_shifted(rows, logits):
    return shifted(rows, logits * (rows["site"] == "north"))


def naming_the_class(rows, **settings):
    prediction = {"probabilities": {0: "q", 1: "p"}}
    return Audit(
        rows.eval("q = 1 - p"), prediction=prediction, decision={"kind": "matrix", "error": 1}, **SITES, **settings
    )


NORTH_TOO_LOW, NORTH_A_LITTLE_LOW = (Audit(north_shifted(TEST, by), **SITES) for by in (-2, -0.1))
# In the north the predictions rank the wrong way round, and yet are right on average.
NORTH_REVERSED = Audit(
    *(rows.assign(p=rows["p"].mask(rows["site"] == "north", expit(-2 - rows["z"]))) for rows in (TEST, VALIDATION)),
    **PLATT,
    **SITES,
)
DEFERRING_NORTH = Audit(north_shifted(TEST, -2), abstain={"cost": 0.7}, **SITES)


def by_subject(rows, **settings):
    columns, data = {"subject": "site", "groups": ["site"]}, {"table": "rows.csv", **settings.pop("data", {})}
    return Audit(None, files={"rows.csv": rows}, data=data, columns=columns, **settings)


def hot_in_the_north(hot, cold):
    """Where it is hot there, or cold in the south, the logits are too low by so much."""

    def low(rows):
        north = rows["site"] == "north"
        return shifted(rows, -hot * (north & (rows["heat"] > 21)) + cold * (~north & (rows["heat"] < 20)))

    return Audit(low(TEST), low(VALIDATION), **PLATT, columns={"features": ["site", "heat"]})


def gaps(most, *metrics):
    return [{"metric": metric, "compare": "gap", "max": most} for metric in metrics]


def equalising(*gates, **settings):
    """The north is at less risk, and the model knows it."""
    south = calibrated_rows(N, 3, shift=0).assign(site="south")
    rows = (pd.concat([calibrated_rows(N, seed, shift=-2.5).assign(site="north"), south]) for seed in (4, 5))
    return Audit(*rows, gates=[gate | {"by": "site"} for gate in gates], **settings)


TEN_SITES = TEST.eval("site = id % 10")
GROUPS = {
    "groups_left_out": (
        by_subject(TEN_SITES, data={"cross_fit": False}),
        by_subject(TEN_SITES, frozen=ALONE),
        by_subject(TEN_SITES),
    ),
    "empty_group": tuple(
        Audit(TEST, columns={"groups": [{"name": "cold", "where": {"site": site}}]}) for site in ("nort", "North")
    ),
    "blind_spot": (
        hot_in_the_north(3, 0),
        hot_in_the_north(3, 3),
        hot_in_the_north(0.5, 0),
    ),
    "conflicting_gates": (
        equalising({"metric": "recall", "compare": "ratio", "min": 1}, **costs(max_action_rate=0.1)),
        equalising(*gaps(0, "false_positive_rate")),
        equalising(*gaps(0.02, "action_rate", "precision")),
        equalising(*gaps(0.005, "false_positive_rate", "action_rate")),
        equalising(*gaps(0.02, "false_negative_rate")),
    ),
    "decides_by_group": tuple(equalising(*gaps(0.05, "action_rate"), rule=rule) for rule in ("parity", "bayes")),
    "group_worse_off": (
        Audit(TEST.assign(y=TEST["y"].mask(NORTH, 0)), current={"above": 0.5}, **SITES),
        Audit(TEST.assign(y=TEST["y"].mask(NORTH & (NOISE < 0.45), 0)), current={"above": 0.5}, **SITES),
    ),
    "group_miscalibrated": (
        NORTH_TOO_LOW,
        Audit(north_shifted(TEST, -3), north_shifted(VALIDATION, -3), **PLATT, **SITES),
        Audit(north_shifted(TEST, -0.6), VALIDATION, **PLATT, **SITES),
        NORTH_REVERSED,
        NORTH_A_LITTLE_LOW,
    ),
    "abstention_concentrated": (
        deferring(TEST.assign(p=TEST["p"].mask(NORTH & (NOISE < 0.3), 0.25)), coverage=0.8, **SITES),
        deferring(TEST.assign(p=TEST["p"].mask(NORTH & (NOISE < 0.07), 0.25)), coverage=0.8, **SITES),
    ),
    "group_false_negative_rate": (NORTH_TOO_LOW, DEFERRING_NORTH, Audit(north_shifted(TEST, -0.3), **SITES)),
    "group_false_positive_rate": (NORTH_TOO_LOW, DEFERRING_NORTH, Audit(north_shifted(TEST, -0.3), **SITES)),
    "group_error_rate": tuple(
        naming_the_class(TEST.assign(y=TEST["y"].mask(NORTH & (flipped > NOISE), 1 - TEST["y"])), **settings)
        for flipped, settings in ((0.6, {}), (0.6, {"abstain": {"cost": 0.45}}), (0.2, {}))
    ),
}

# What the decisions did to the evidence

ACTED, DID, CARING = TEST["p"] > 0.2, {"current": {"column": "did"}}, {"decision": CARE}
SURE, DRAWN = logged(TEST, ACTED, share=0), logged(TEST, ACTED, share=0.3, seed=3)
SPARED = logged(TEST, ACTED, share=0.3 * (TEST["p"] < 0.6), seed=3)
HOLDOUT, NO_EFFECT = ID | {"holdout": {"share": 0.1}}, {"logged": {"effect": "none"}}
CARE_POLICY, OLD_CUT = Audit(TEST[:20], **CARING), {"current": {"above": 0.2}}
BLIND, ASSUMED = Audit(hidden(SURE), logged=HIDES), Audit(prevented(SURE), logged=PREVENTS, **CARING)
LET_THROUGH, TRIED = Audit(hidden(DRAWN), logged=HIDES), Audit(prevented(DRAWN), logged=PREVENTS, **CARING)
UNTOUCHED_VALIDATION = {"data": {"validation": {"untouched": True}}}
FEEDBACK = {
    "outcomes_look_changed": (
        Audit(hidden(SURE), **DID),
        Audit(prevented(SURE, 0.7), frozen=CARE_POLICY, current={"above": 0.9}, **CARING),
        Audit(hidden(SURE), **DID, **NO_EFFECT),
        Audit(prevented(SURE, 0.1), **DID),
    ),
    "effect_undeclared": (
        Audit(TEST, frozen=CARE_POLICY, **CARING),
        Audit(TEST, **OLD_CUT, **CARING),
        Audit(TEST, frozen=CARE_POLICY, **CARING, **NO_EFFECT),
    ),
    "two_past_rules": tuple(
        Audit(hidden(SURE), frozen=frozen, logged={"effect": "hides"}, **OLD_CUT)
        for frozen in (ALONE, Audit(TEST[:20], rule="current", **OLD_CUT))
    ),
    "cost_reveals_outcome": tuple(
        Audit(TEST.assign(bill=bill), **costs(false_negative="bill"))
        for bill in (TEST["y"] * (1 + 6 * NOISE), 1 + 6 * NOISE + TEST["y"])
    ),
    "chances_look_wrong": tuple(
        Audit(hidden(DRAWN).assign(chance=np.where(ACTED, stated, 1)), logged=HIDES) for stated in (0.2, 0.7, 0.33)
    ),
    "effectiveness_differs": (
        Audit(prevented(DRAWN, 0.1), logged=PREVENTS, **CARING),
        Audit(SURE, logged=PREVENTS, decision=CARE | {"effectiveness": 0.8}),
        Audit(prevented(DRAWN, 0.46), logged=PREVENTS, **CARING),
    ),
    "effectiveness_assumed": (
        ASSUMED,
        *(Audit(prevented(rows), logged=PREVENTS, **CARING, **HOLDOUT) for rows in (SURE, SPARED)),
        TRIED,
    ),
    "unseen_outcomes": (
        BLIND,
        *(Audit(hidden(rows), logged=HIDES, **HOLDOUT) for rows in (SURE, SPARED)),
        Audit(hidden(SURE, cell=np.nan), logged={"chance": "chance"}),
        LET_THROUGH,
    ),
    "releases_unseen": (
        Audit(hidden(logged(TEST, TEST["p"] > 0.18, share=0)), logged=HIDES),
        Audit(hidden(SURE), shifted(VALIDATION, 1), frozen=ALONE, logged=HIDES, **PLATT, **UNTOUCHED_VALIDATION),
        BLIND,
    ),
}

# By code: the audits that raise it and, last, the near miss.
PLANTED = FITTED_ON | GAPS | OUTCOMES | AMOUNTS | TOO_LITTLE | PREDICTIONS | COSTS | RULE | CAPACITY | CHANGE
PLANTED |= DOMAIN | GROUPS | FEEDBACK
