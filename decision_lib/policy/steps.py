"""A policy's steps, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from decision_lib.core.arrays import Floats, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.domain import Flags
from decision_lib.methods.forecasts.reading import read_forecast
from decision_lib.methods.problems import Problem
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.contents import PolicyContents, problem_of
from decision_lib.policy.holdout import HoldoutRule
from decision_lib.policy.options import options_of
from decision_lib.policy.queue import Rationing
from decision_lib.policy.rationing import DEFER, Bars, Options, hand_out
from decision_lib.policy.rules import Bayes, FromColumn, RuleInputs, Thresholds
from decision_lib.spec.caps import counted
from decision_lib.spec.domain import DomainAction
from decision_lib.tables.batch import Batch

_Policy = TypeVar("_Policy", bound=PolicyContents)


@dataclass(frozen=True)
class DecisionSteps:
    """The choices after each of a policy's steps."""

    inputs: RuleInputs
    flags: Flags | None
    by_rule: Choices
    within_capacity: Choices
    with_abstention: Choices
    with_domain: Choices
    holdout: HoldoutRule | None
    options: Options | None = None
    bars: Sequence[Bars] = ()

    def shadow_prices(self) -> dict[int, Floats]:
        """Return, for each option that is short, what the last row to get it gains."""
        if self.options is None:
            return {}
        prices = {own.option: own.look_up(own.advantage, self.options, 0.0) for own in self.bars}
        return {option: np.nan_to_num(price, posinf=0).clip(min=0) for option, price in prices.items()}

    @cached_property
    def final(self) -> Choices:
        return self.holdout.applied(self.inputs, self.with_domain) if self.holdout else self.with_domain

    @cached_property
    def drawn(self) -> Choices:
        """What the policy does with these very rows."""
        return self.final.drawn(self.holdout.lots(self.inputs.batch) if self.holdout else 1.0)


class Overruled(NamedTuple):
    """The rows for which the domain, or a drift alarm, takes the decision out of the rule's hands."""

    rows: Mask
    by: DomainAction

    @classmethod
    def of(cls, policy: PolicyContents, rows: int, flags: Flags | None, drift_alarm: bool) -> "Overruled":
        if drift_alarm and policy.on_drift.kind != "flag":
            return cls(np.ones(rows, bool), policy.on_drift)
        return cls(flags.outside, policy.domain_action) if flags else cls(np.zeros(rows, bool), DomainAction())

    def default_among(self, options: Sequence[int], problem: Problem) -> int | None:
        action = None if self.by.default is None or problem.amounts else problem.action_named(self.by.default)
        return int(action) if action is not None and action in options else None


def steps_of(
    policy: PolicyContents, batch: Batch, rationing: Rationing | None = None, *, drift_alarm: bool = False
) -> DecisionSteps:
    """Decide rows that all have a prediction."""
    return apply_policy(policy, rule_inputs(policy, batch), flags_of(policy, batch), rationing, drift_alarm=drift_alarm)


def rule_inputs(policy: PolicyContents, batch: Batch, problem: Problem | None = None) -> RuleInputs:
    """Return what the policy sees of the rows; `problem` replaces its own costs."""
    raw = read_forecast(policy.prediction, policy.classes, batch)
    return RuleInputs((problem or problem_of(policy)).on(batch), raw, policy.calibration.apply(raw, batch), batch)


def flags_of(policy: PolicyContents, batch: Batch) -> Flags | None:
    return policy.domain.flags(batch) if policy.domain else None


def apply_policy(
    policy: PolicyContents,
    inputs: RuleInputs,
    flags: Flags | None,
    rationing: Rationing | None = None,
    *,
    drift_alarm: bool = False,
) -> DecisionSteps:
    """`rationing` takes the place of the policy's own cutoffs. Without it, a cap on a count does not apply."""
    if isinstance(policy.rule, Thresholds):
        return _by_thresholds(policy, inputs, flags, rationing, drift_alarm)
    rationing = rationing or Rationing(tuple(map(Bars.of, policy.cutoffs)))
    bars = [own for own in rationing.bars if own.binds and (own.option != DEFER or policy.abstention)]
    by_rule, overruled = by_the_rule(policy, inputs), Overruled.of(policy, len(inputs.batch), flags, drift_alarm)
    options = (
        options_of(policy, inputs, by_rule.action, {own.option: own.per for own in bars}, rationing.zone)
        if bars
        else None
    )
    capped, abstained = _within_caps(policy, inputs, by_rule, options, bars)
    final = abstained.overruled(overruled.rows, overruled.by, inputs.problem)
    default = overruled.default_among([own.option for own in bars], inputs.problem)
    if options and rationing.strict and default is not None:
        final = final.with_action(overruled.rows, hand_out(options.insisting(overruled.rows, default), bars).action)
    return DecisionSteps(inputs, flags, by_rule, capped, abstained, final, policy.holdout, options, bars)


def as_it_defers(policy: _Policy) -> _Policy:
    """Thresholds by group defer what the cost-based rule would, so that deferring cannot pass for parity."""
    return policy.replace(rule=Bayes()) if isinstance(policy.rule, Thresholds) else policy


def _by_thresholds(
    policy: PolicyContents, inputs: RuleInputs, flags: Flags | None, rationing: Rationing | None, drift_alarm: bool
) -> DecisionSteps:
    by_rule = abstained = by_the_rule(policy, inputs)
    if policy.abstention:
        status = apply_policy(as_it_defers(policy), inputs, None, rationing).with_abstention.status
        abstained = Choices(by_rule.action, status)
    overruled = Overruled.of(policy, len(inputs.batch), flags, drift_alarm)
    final = abstained.overruled(overruled.rows, overruled.by, inputs.problem)
    return DecisionSteps(inputs, flags, by_rule, by_rule, abstained, final, policy.holdout)


def by_the_rule(policy: PolicyContents, inputs: RuleInputs) -> Choices:
    action = policy.rule.actions(inputs)
    if isinstance(policy.rule, FromColumn) and (covered := policy.rule.covers(inputs)) is not None:
        mend = "The rule under audit needs an action on every row: fill it in, or filter it out with `where`."
        raise inputs.batch.refusal(np.logical_not(covered), policy.rule.column, "no action is logged", mend)
    return Choices(action)


def abstaining(policy: PolicyContents, inputs: RuleInputs, by_rule: Choices, capped: Choices) -> Choices:
    """A doubt is fitted on validation rows, where a cap on a count did not apply. So that cap does not change it."""
    if policy.abstention is None:
        return capped
    judged = by_rule if counted(policy.decision.caps) else capped
    return capped.with_status(policy.abstention.abstains(inputs, judged.action), Status.ABSTAINED)


def _within_caps(
    policy: PolicyContents, inputs: RuleInputs, by_rule: Choices, options: Options | None, bars: Sequence[Bars]
) -> tuple[Choices, Choices]:
    """Return the actions under the caps, and the same with the deferred rows marked."""
    if options is None:
        return by_rule, abstaining(policy, inputs, by_rule, by_rule)
    handout, capped = hand_out(options, bars), by_rule
    if any(own.option != DEFER for own in bars):
        capped = Choices(handout.action.astype(by_rule.action.dtype))
    if policy.abstention and policy.abstention.competes:
        return capped, capped.with_status(handout.deferred, Status.ABSTAINED)
    return capped, abstaining(policy, inputs, by_rule, capped)
