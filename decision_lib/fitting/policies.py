"""Fitting one policy: its rule, capacity, abstention, domain action, holdout and drift reference, in that order."""

from __future__ import annotations

import numpy as np

from decision_lib.core.errors import InputError
from decision_lib.core.hashing import hash_identifiers, mix
from decision_lib.core.prose import listed
from decision_lib.fitting.abstaining import certified
from decision_lib.fitting.capacity import within_limits
from decision_lib.fitting.outside import with_cheapest_domain_action
from decision_lib.fitting.parity import FEWEST_TO_FIT, fit_parity, with_rule
from decision_lib.fitting.rules import fit_rules
from decision_lib.fitting.splits import set_aside
from decision_lib.loading.logs import effective_actions
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.domain import Domain, learn_domain
from decision_lib.methods.drift import learn_reference
from decision_lib.methods.problems import Problem
from decision_lib.policy import Policy
from decision_lib.policy.abstention import Abstention
from decision_lib.policy.holdout import HoldoutRule
from decision_lib.policy.observing import observe
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.rules import Bayes, Thresholds, current_rule
from decision_lib.policy.steps import flags_of, rule_inputs, steps_of
from decision_lib.spec import Spec
from decision_lib.spec.domain import DomainAction
from decision_lib.tables import Batch
from decision_lib.tables.groups import grouping_named
from decision_lib.tables.rows import Rows


def fit_domain(spec: Spec, training: Batch | None, validation: Rows | None) -> Domain | None:
    features = spec.columns.features
    if not features:
        return None
    if training is not None:
        subjects = training.identifiers.get(spec.columns.subject or "")
        rows, learned_from = training, "training"
        units = mix(np.arange(len(training)), np.uint64(spec.seed)) if subjects is None else hash_identifiers(subjects)
    elif validation is not None:
        fitting, _ = set_aside(spec, validation.evenly())
        rows, learned_from, units = fitting.batch, "validation", fitting.units
    else:
        rows, learned_from, units = None, None, None
    return learn_domain(
        rows,
        numeric=[feature.column for feature in features if not feature.categorical],
        categorical=[feature.column for feature in features if feature.categorical],
        dates=spec.columns.date_features,
        ranges=spec.domain.ranges,
        distances=spec.domain.distances,
        units=units,
        learned_from=learned_from,
    )


def fit_policy(
    spec: Spec,
    problem: Problem,
    calibration: Recalibration,
    domain: Domain | None,
    rows: Rows | None,
    outside: DomainAction | None = None,
) -> Policy:
    """`outside` is the action outside the domain, where that has been chosen already."""
    settings = spec.abstain
    by = grouping_named(settings.by if settings else None, spec.columns)
    abstention = settings and Abstention(settings=settings, fee_alone=False, by=by)
    fitting, certifying = (None, None) if rows is None else set_aside(spec, rows)
    policy = Policy(
        name=spec.name,
        columns=spec.columns,
        prediction=spec.prediction,
        classes=problem.classes,
        decision=spec.decision,
        calibration=calibration,
        rule_name=spec.rule,
        rule=current_rule(spec.current) if spec.rule == "current" and spec.current else Bayes(),
        breaks_ties=True,
        timezone=spec.review.timezone if any(cap.per for cap in spec.caps) else "UTC",
        domain=domain,
        domain_action=outside or spec.domain.action[0],
        on_drift=spec.domain.on_drift,
        holdout=_holdout(spec, problem),
    )
    choosing = len(spec.domain.action) > 1 and not outside
    if fitting is None or certifying is None:
        return (with_cheapest_domain_action(spec, policy, None) if choosing else policy).replace(abstention=abstention)
    if spec.rule == "tuned":
        policy = policy.replace(rule=fit_rules(policy, problem, fitting)["tuned"])
    inputs = rule_inputs(policy, fitting.batch)
    aim = abstention if abstention and not abstention.settings.max_error_rate else None
    policy = within_limits(policy, aim, inputs, None, fitting)
    if choosing:
        policy = with_cheapest_domain_action(spec, policy, fitting)
    if policy.domain_action.kind != "flag":
        policy = within_limits(policy, aim, inputs, flags_of(policy, fitting.batch), fitting)
    if spec.rule == "parity":
        policy = with_rule(policy, _parity_rule(spec, policy, fitting))
    if abstention and abstention.settings.max_error_rate:
        policy = policy.replace(abstention=certified(abstention, policy, certifying))
    return policy


def _parity_rule(spec: Spec, policy: Policy, rows: Rows) -> Thresholds:
    if (rules := fit_parity(spec, policy, rows, curve=())) is None:
        raise InputError(
            f"`rule: parity` needs two groups that each have {FEWEST_TO_FIT} validation rows in the gate's rate.\n"
            "Give more validation rows, or larger groups."
        )
    if rules.by_group is None:
        gates = listed([f"`{gate.metric}` by {' and '.join(gate.by)}" for gate in rules.conflict])
        within = ", within the cap" * bool(spec.decision.caps)
        raise InputError(f"`rule: parity`: no thresholds meet the limits on {gates}{within}.\nLoosen one.")
    return rules.by_group


def with_drift_reference(policy: Policy, rows: Rows) -> Policy:
    steps = steps_of(policy, rows.batch)
    observed = observe(policy, steps, KnownOutcomes(rows, steps.inputs))
    chance_rate, chance_units = (domain.chance_rate, domain.chance_units) if (domain := policy.domain) else (None, None)
    reference = learn_reference(observed, chance_rate=chance_rate, chance_units=chance_units)
    return policy.replace(drift=reference)


def _holdout(spec: Spec, problem: Problem) -> HoldoutRule | None:
    if not (spec.holdout and spec.columns.id):
        return None
    actions, salt = effective_actions(spec, problem), f"{spec.name} {spec.seed}"
    return HoldoutRule(settings=spec.holdout, actions=actions, id_column=spec.columns.id, salt=salt)
