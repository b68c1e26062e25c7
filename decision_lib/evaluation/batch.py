"""One batch of test rows, and what every policy does with it."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from decision_lib.core.arrays import Mask
from decision_lib.core.cached import cached_property
from decision_lib.evaluation.first_pass import Overview, searches_of
from decision_lib.evaluation.periods import CLUSTERS, length_for, periods_of
from decision_lib.evaluation.searched_rows import are_searched
from decision_lib.evaluation.variants import Variant
from decision_lib.fitting import Plan
from decision_lib.fitting.comparisons import FittedPolicies
from decision_lib.fitting.parity import PARITY_POLICIES, with_rule
from decision_lib.methods.domain import Flags
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.policy import Policy
from decision_lib.policy.choices import Choices, Lottery
from decision_lib.policy.holdout import before_the_draw
from decision_lib.policy.ledger import Ledger, reviewers_of
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.rules import Constant, FromColumn, Rule, RuleInputs
from decision_lib.policy.steps import DecisionSteps, apply_policy, flags_of, rule_inputs
from decision_lib.rows.spellings import Spellings
from decision_lib.spec.columns import Grouping
from decision_lib.stats.accumulator import Accumulator, Result
from decision_lib.stats.measure import Measure, Measured, RowPeriods
from decision_lib.tables.groups import GroupCodes, group_cells, grouping_named, in_named_group
from decision_lib.tables.rows import Rows


@dataclass(frozen=True)
class BatchEvaluation:
    """Every row has a prediction. Policies that are one by construction share their choices, and so their measures."""

    plan: Plan
    overview: Overview
    fitted: FittedPolicies
    rows: Rows
    flags: Flags | None = None  # the audited policy's, where they are known already
    _figures: dict[int, tuple[Choices, dict[str, Measure]]] = field(default_factory=dict)
    _groups: dict[Grouping, GroupCodes] = field(default_factory=dict)

    def narrowed(self, rows: Mask) -> "BatchEvaluation":
        flags = self.steps.flags and Flags(self.steps.flags.outside[rows])
        return BatchEvaluation(self.plan, self.overview, self.fitted, self.rows.take(rows), flags)

    # What the policies do

    @cached_property
    def steps(self) -> DecisionSteps:
        return self._steps_of(self.fitted.policy, "audited", self.flags)

    @cached_property
    def proposed(self) -> DecisionSteps | None:
        return self._steps_of(self.plan.proposal, "proposal") if self.plan.proposal else None

    def _steps_of(self, policy: Policy, name: str, flags: Flags | None = None) -> DecisionSteps:
        batch = self.rows.batch
        steps = self.applied(name, Variant.of(policy, rule_inputs(policy, batch), flags or flags_of(policy, batch)))
        if not self._repeats_the_log(policy.rule):
            return steps
        own = self._before_the_draw(steps.by_rule, steps.inputs)  # no step may follow it
        return DecisionSteps(steps.inputs, steps.flags, own, own, own, own, None)

    def _repeats_the_log(self, rule: Rule) -> bool:
        return isinstance(rule, FromColumn) and rule.column == (self.plan.log and self.plan.log.drawn_column)

    def _before_the_draw(self, taken: Choices, inputs: RuleInputs) -> Choices:
        assert self.plan.log and self.rows.chance is not None
        return before_the_draw(taken, inputs, self.plan.log.after, self.rows.chance)

    @property
    def audited(self) -> Choices:
        return self.steps.final

    @cached_property
    def answering(self) -> Choices:
        """The rule within its caps, if no row could be deferred. A cap would then be filled with other rows."""
        policy, steps = self.fitted.policy, self.steps
        if not (policy.abstention and policy.decision.caps):
            return steps.within_capacity
        return self.applied(("answering",), Variant.of(policy, steps.inputs, steps.flags).answering()).within_capacity

    @cached_property
    def inputs(self) -> RuleInputs:
        """The audited policy's forecasts, at the spec's costs."""
        return self.steps.inputs._replace(problem=self.plan.problem.on(self.rows.batch))

    @cached_property
    def policies(self) -> dict[str, Choices]:
        policies = {"audited": self.audited} | {name: self._by(rule) for name, rule in self.fitted.rules.items()}
        if self.inputs.forecast is self.inputs.raw and "bayes" in policies:
            policies["raw_bayes"] = policies["bayes"]
        if self.plan.problem.discrete:
            policies["best_constant"] = self._best_constant()
        return policies

    @cached_property
    def challengers(self) -> dict[str, Choices]:
        return {name: self._challenge(name) for name in self.plan.fitted.challengers}

    @cached_property
    def entrants(self) -> dict[str, Choices]:
        """All that is compared: by the policy's name, `challenger NAME`, or `proposal`."""
        challengers = {f"challenger {name}": choices for name, choices in self.challengers.items()}
        parity = {name: steps.final for name, steps in self.parity_policies.items()}
        return self.policies | parity | challengers | ({"proposal": self.proposed.final} if self.proposed else {})

    @cached_property
    def parity(self) -> dict[str, DecisionSteps]:
        """The audited policy with other thresholds. What a fold has not fitted, it takes from all rows."""
        whole, policy = self.plan.fitted.parity, self.fitted.policy
        own = self.fitted.parity.by_name if self.fitted.parity else {}
        rules = {name: own.get(name, rule) for name, rule in whole.by_name.items()} if whole else {}
        return {
            name: self.steps
            if rule == policy.rule
            else apply_policy(with_rule(policy, rule), self.inputs, self.steps.flags)
            for name, rule in rules.items()
        }

    @property
    def parity_policies(self) -> dict[str, DecisionSteps]:
        return {name: self.parity[name] for name in PARITY_POLICIES if name in self.parity}

    def _by(self, rule: Rule) -> Choices:
        policy = self.fitted.policy
        if rule == policy.rule and policy.decision == self.plan.spec.decision:
            return self.steps.by_rule
        choices = Choices(
            rule.actions(self.inputs), covered=rule.covers(self.inputs), constant=isinstance(rule, Constant)
        )
        return self._before_the_draw(choices, self.inputs) if self._repeats_the_log(rule) else choices

    def _best_constant(self) -> Choices:
        action, rows = self.overview.best_constant, len(self.rows)
        return Choices.deferred(rows) if action is None else Choices(np.full(rows, action), constant=True)

    def challenging(self, name: str) -> tuple[Mask, Variant | None]:
        """A challenger is judged on the rows that it has a prediction for."""
        policy = self.fitted.challengers.get(name)
        covered = has_prediction(policy.prediction, self.rows.batch) if policy else np.zeros(len(self.rows), bool)
        if not (policy and covered.any()):
            return covered, None
        flags = self.steps.flags and Flags(self.steps.flags.outside[covered])
        return covered, Variant.of(policy, rule_inputs(policy, self.rows.take(covered).batch), flags)

    def _challenge(self, name: str) -> Choices:
        action, status = self.inputs.as_actions(np.zeros(len(self.rows))), np.zeros(len(self.rows), np.int8)
        lottery = Lottery(action.copy(), np.zeros(len(action))) if self.fitted.policy.holdout else None
        covered, challenger = self.challenging(name)
        if challenger:
            own = self.applied(("challenger", name), challenger).final
            action[covered], status[covered] = own.action, own.statuses
            if lottery and own.lottery:
                lottery.instead[covered], lottery.chance[covered] = own.lottery
        return Choices(action, status, covered, lottery)

    def applied(self, name: Hashable, variant: Variant) -> DecisionSteps:
        return apply_policy(variant.policy, variant.inputs, variant.flags, self.overview.rationing.get(name))

    # What that comes to

    @cached_property
    def outcomes(self) -> KnownOutcomes:
        return KnownOutcomes(self.rows, self.inputs)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(
            self.inputs.problem, self.outcomes, reviewers_of(self.inputs, self.plan.abstain, self.plan.measure)
        )

    @cached_property
    def net_ledger(self) -> Ledger:
        """For a change to some rows alone: each that takes a capped option pays for the row that it displaces."""
        return replace(self.ledger, tolls=tolls) if (tolls := self.steps.shadow_prices()) else self.ledger

    def figures(self, choices: Choices) -> dict[str, Measure]:
        if id(choices) not in self._figures:
            promises = choices is self.audited or choices is self.policies.get("bayes")
            measures = self.ledger.figures(choices, self.inputs.forecast if promises else None)
            if self.overview.waiting and self.inputs.forecast.is_distribution:
                expected = self.ledger.expected_costs(choices, self.inputs.forecast)
                measures["expected_cost"] = Measure.mean(expected, choices.covered)
            self._figures[id(choices)] = choices, measures
        return self._figures[id(choices)][1]

    def cost(self, choices: Choices) -> Measure:
        return self.ledger.cost(choices)

    def saving(self, of: Choices, against: Choices) -> Measure:
        return self.ledger.difference(against, less=of)

    def changed(self, other: Choices) -> dict[str, Measure]:
        """Return what can be compared before the outcomes are in."""
        return {"changed": Measure(self.audited.differ(other), other.covered)} if self.overview.waiting else {}

    @cached_property
    def flagged(self) -> dict[str, Measure]:
        return {"flag_rate": Measure(self.steps.flags.outside)} if self.steps.flags else {}

    @cached_property
    def yardstick(self) -> dict[str, Measure]:
        """The cost of `best_constant`, where there is one."""
        constant = self.policies.get("best_constant")
        return {"yardstick": replace(self.cost(constant), support=None)} if constant else {}

    # For whom

    def groups(self, grouping: Grouping) -> GroupCodes:
        if grouping not in self._groups:
            self._groups[grouping] = group_cells(grouping, self.rows.batch)
        return self._groups[grouping]

    def measured(self, measures: Mapping[str, Measure], by: Grouping = ()) -> Measured:
        """A subject that is a group of its own is no sample of subjects: its figures are of itself."""
        own = any(group.column == self.plan.spec.columns.subject and not group.bins for group in by)
        return Measured(
            replace(self.rows, subjects=None) if own else self.rows, measures, self.groups(by), self.periods
        )

    @cached_property
    def searched(self) -> dict[str, Mask]:
        """By the role of the rows that a search for blind spots saw: which of these are among them."""
        searched = {"validation": self.plan.seen.holds(self.rows)} if self.plan.search else {}
        share = self.overview.searched_share
        return searched | ({"test": are_searched(self.rows, share)} if self.overview.search else {})

    @cached_property
    def leads(self) -> dict[str, tuple[Mask, Mask]]:
        """By name: the rows in each lead, and those of them that can confirm it."""
        leads = {}
        for role, search in searches_of(self.plan, self.overview).items():
            for lead in search.leads:
                inside = in_named_group(lead.group, self.rows.batch)
                leads[lead.group.name] = inside, inside & ~self.searched[role]
        return leads

    @cached_property
    def periods(self) -> RowPeriods | None:
        """The periods that may count as clusters."""
        if (span := self.overview.span) is None:
            return None
        length = length_for(self.overview.busy_days, CLUSTERS)
        periods = periods_of(self.rows.batch.times[str(self.plan.spec.columns.time)], span, length)
        return RowPeriods(length, periods.codes) if len(periods.keys) > 2 else None

    @cached_property
    def spellings(self) -> Spellings:
        spec = self.plan.spec
        groupings = (*spec.columns.groups, *(grouping_named(gate.by, spec.columns) for gate in spec.gates))
        return Spellings((group for grouping in groupings for group in grouping), self.rows.batch)


class Topic(Accumulator[BatchEvaluation, Result]):
    """The sums behind one part of the record."""

    def __init__(self, plan: Plan, overview: Overview) -> None:
        self.settings = plan, overview
        self.start()

    @abstractmethod
    def start(self) -> None:
        """Set up the empty sums."""

    @property
    def plan(self) -> Plan:
        return self.settings[0]

    @property
    def overview(self) -> Overview:
        return self.settings[1]
