"""What a policy is compared with: other rules, other models, and calibrators of the groups' own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from decision_lib.core.errors import InputError
from decision_lib.fitting.calibrators import calibration_sample, fit_calibration, fit_each_group
from decision_lib.fitting.parity import CURVE, ParityRules, fit_parity
from decision_lib.fitting.policies import fit_policy
from decision_lib.fitting.rules import fit_rules, fitted_rule_names
from decision_lib.loading.needs import check_fittable
from decision_lib.methods.calibration.choosing import FAMILIES
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.methods.problems import Problem
from decision_lib.policy import Policy
from decision_lib.policy.contents import caps_of
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.rules import Bayes, Constant, Naive, Rule, Thresholds, current_rule
from decision_lib.policy.steps import rule_inputs
from decision_lib.spec import Spec
from decision_lib.spec.caps import counted
from decision_lib.spec.columns import Grouping, Prediction
from decision_lib.tables.groups import group_cells
from decision_lib.tables.rows import Rows

# Why a rule is not compared.
LeftOut: TypeAlias = Literal[
    "no_probabilities", "no_validation", "no_threshold", "counted", "capped_and_deferring", "small_groups"
]

MOST_GROUPS_TO_RECALIBRATE = 50  # of one grouping: those whose forecasts are furthest off


@dataclass(frozen=True)
class FittedPolicies:
    """A policy, and all that was fitted on the same rows to be set against it."""

    policy: Policy
    rules: Mapping[str, Rule]
    challengers: Mapping[str, Policy]
    own_calibrators: Mapping[Grouping, Recalibration]
    left_out: Mapping[str, LeftOut]
    refused_challengers: Mapping[str, InputError]
    parity: ParityRules | None

    def with_rule(self, name: str, rule: Rule) -> FittedPolicies:
        left_out = {other: why for other, why in self.left_out.items() if other != name}
        return replace(self, rules={**self.rules, name: rule}, left_out=left_out)


def fit_comparisons(
    policy: Policy, spec: Spec, problem: Problem, rows: Rows | None, *, of_a_fold: bool = False
) -> FittedPolicies:
    rules, left_out = _rules(policy, spec, problem, rows)
    challengers, refused = {}, {}
    for name, prediction in spec.challengers.items():
        try:
            challengers[name] = _challenger(policy, spec, problem, rows, prediction)
        except InputError as error:
            refused[name] = error.with_traceback(None)
    own = _own_calibrators(policy, spec, rows) if rows is not None and isinstance(policy.rule, Bayes) else {}
    parity, why_not = _parity(policy, spec, problem, rows, () if of_a_fold else CURVE)
    left_out |= {"parity": why_not} if why_not else {}
    return FittedPolicies(policy, rules, challengers, own, left_out, refused, parity)


def _parity(
    policy: Policy, spec: Spec, problem: Problem, rows: Rows | None, curve: Sequence[float]
) -> tuple[ParityRules | None, LeftOut | None]:
    """A policy that has thresholds by group is priced as it is."""
    obstacles: dict[LeftOut, bool] = {
        "no_threshold": not problem.two_way,
        "counted": counted((*spec.caps, *caps_of(policy).values())),
        "capped_and_deferring": bool(policy.abstention and spec.decision.caps),
        "no_validation": rows is None,
        "no_probabilities": spec.prediction.form == "score" and policy.calibration.pooled.method == "none",
    }
    why_not = next((why for why, holds in obstacles.items() if holds), None)
    rules = None
    if spec.parity_gates and rows and not why_not:
        rules = fit_parity(spec, policy.replace(decision=spec.decision), rows, curve)
    if isinstance(own := policy.rule, Thresholds):
        free = own.replace(groups={})
        return replace(rules or ParityRules(free, own), free=free, by_group=own), None
    return rules, (why_not or "small_groups") if spec.parity_gates and not rules else None


def _rules(
    policy: Policy, spec: Spec, problem: Problem, rows: Rows | None
) -> tuple[dict[str, Rule], dict[str, LeftOut]]:
    rules: dict[str, Rule] = {"bayes": Bayes(), "raw_bayes": Bayes(recalibrated=False), "naive": Naive()}
    left_out: dict[str, LeftOut] = {}
    if spec.prediction.form == "score":
        left_out = {"raw_bayes": "no_probabilities", "naive": "no_probabilities"}
        if policy.calibration.pooled.method == "none":
            left_out["bayes"] = "no_probabilities"
    if rows is None:
        left_out |= dict.fromkeys(fitted_rule_names(problem), "no_validation")
    else:
        rules |= fit_rules(policy, problem, rows)
    if spec.current:
        rules["current"] = current_rule(spec.current)
    if problem.two_way:
        rules |= {"always": Constant(action=1), "never": Constant(action=0)}
    return {name: rule for name, rule in rules.items() if name not in left_out}, left_out


def _challenger(policy: Policy, spec: Spec, problem: Problem, rows: Rows | None, prediction: Prediction) -> Policy:
    """Return the challenger's policy: fitted as the model's is, under the same domain, domain action and holdout."""
    method = spec.calibration.method
    lacks_spread = prediction.columns == (prediction.mean,)
    fits = prediction.form == spec.prediction.form and not (method == "scale" and lacks_spread)
    kept = fits or (method == "none" and (prediction.form != "score" or rows is None))
    spec = spec.replace(
        prediction=prediction,
        rule="bayes" if spec.rule == "current" else spec.rule,
        calibration=spec.calibration.replace(method=method if kept else "auto"),
        domain=spec.domain.replace(action=(policy.domain_action,)),
        holdout=policy.holdout and policy.holdout.settings,
    )
    if rows is None and method == "auto":
        spec = spec.replace(calibration=spec.calibration.replace(method="none"))
    if rows is not None:
        rows = rows.take(has_prediction(prediction, rows.batch))
    outcomes = 0 if rows is None else int(KnownOutcomes(rows).seen.sum())
    check_fittable(spec, None if rows is None else "validation", outcomes)
    rows = rows if outcomes else None
    calibration = fit_calibration(spec, problem.classes, rows).calibration
    return fit_policy(spec, problem, calibration, policy.domain, rows).replace(holdout=policy.holdout)


def _own_calibrators(policy: Policy, spec: Spec, rows: Rows) -> dict[Grouping, Recalibration]:
    groupings = [grouping for grouping in spec.columns.groups if grouping != policy.calibration.by]
    if not groupings:
        return {}
    rows, sample = calibration_sample(policy.prediction, policy.classes, rows)
    inputs = rule_inputs(policy, rows.batch)
    chance, kept = inputs.problem.promise(inputs.forecast)
    surprise = rows.weights * (kept(rows.outcome) - chance)
    fitted = {}
    for grouping in groupings:
        cells = group_cells(grouping, rows.batch)
        z_squared = np.bincount(cells.codes, surprise) ** 2 / (np.bincount(cells.codes, surprise**2) + 1e-300)
        worst = np.argsort(-z_squared)[:MOST_GROUPS_TO_RECALIBRATE].tolist()
        if groups := fit_each_group(FAMILIES[type(inputs.raw)].plain, sample, cells, worst):
            fitted[grouping] = Recalibration(pooled=policy.calibration.pooled, by=grouping, groups=groups)
    return fitted
