"""Where the audited policy's saving comes from, step by step, and what its caps cost."""

from functools import partial
from itertools import pairwise

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.variants import Variant
from decision_lib.fitting import Plan
from decision_lib.policy import Policy
from decision_lib.policy.claims import uses
from decision_lib.policy.contents import caps_of
from decision_lib.policy.cuts import cap_binds
from decision_lib.policy.rationing import DEFER
from decision_lib.policy.rules import Bayes, Thresholds
from decision_lib.record.decision import Capacity, Step
from decision_lib.spec.caps import Cap
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import under
from decision_lib.stats.measure import Measure


class Waterfall(Topic[tuple[Step, ...]]):
    def start(self) -> None:
        self._overall = Breakdown()

    def add(self, batch: BatchEvaluation) -> None:
        if len(names := _steps_taken(self.plan)) < 2:
            return
        steps = batch.steps
        choices = batch.policies | {
            "cost_rule": batch.policies.get("raw_bayes", steps.by_rule),
            "recalibration": steps.by_rule,
            "rule": steps.by_rule,
            "capacity": batch.answering,
            "abstention": steps.with_abstention,
            "domain": steps.with_domain,
            "holdout": steps.final,
        }
        measures = under(names[0], {"cost": batch.cost(choices[names[0]])})
        for before, after in pairwise(names):
            saving = batch.saving(choices[after], against=choices[before])
            measures |= under(after, {"cost": batch.cost(choices[after]), "saving": saving})
        if (logged := choices[names[0]].covered) is not None:  # the steps add up only on the same rows
            measures = {name: measure.within(logged) for name, measure in measures.items()}
        self._overall.add(batch.measured(measures))

    def result(self) -> tuple[Step, ...]:
        if not self._overall:
            return ()
        table = self._overall.result()
        return tuple(Step(step=name, **table.under(name).cells()[0]) for name in table.headings)


def _steps_taken(plan: Plan) -> list[str]:
    """Return the steps from today's rule, or else the one that ignores costs, to the audited policy."""
    policy, rules = plan.policy, plan.fitted.rules
    if (start := next((name for name in ("current", "naive") if name in rules), None)) is None:
        return []
    by_costs = isinstance(policy.rule, Bayes) and policy.decision == plan.spec.decision
    policies = [policy, *(fitted.policy for fitted in plan.folds.values())]
    steps = {
        "cost_rule": by_costs,
        "recalibration": by_costs and "raw_bayes" in rules and plan.recalibrates,
        "rule": not by_costs and policy.rule != rules[start],
        "capacity": policy.decision.caps,
        "abstention": policy.abstention,
        "domain": any(each.domain_action.kind != "flag" for each in policies),
        "holdout": policy.holdout,
    }
    return [start, *(step for step, taken in steps.items() if taken)]


class Caps(Topic[tuple[Capacity, ...]]):
    def start(self) -> None:
        self._overall = Breakdown()

    def add(self, batch: BatchEvaluation) -> None:
        final, steps, measures = batch.audited, batch.steps, dict[str, Measure]()
        audited = Variant.of(batch.fitted.policy, steps.inputs, steps.flags)
        for option in _stated_caps(audited.policy):
            used = final.expected(partial(uses, option=option))
            free = batch.applied(("without", option), audited.without(option)).final
            by_group = isinstance(audited.policy.rule, Thresholds) and option != DEFER
            capped = batch.parity["free"].final if by_group else final  # parity has a price of its own
            saving = batch.saving(free if self._binds(audited.policy, option) else capped, against=capped)
            measures |= under(str(option), {"rate": Measure.share(used), "cost": saving})
        if measures:
            self._overall.add(batch.measured(measures))

    def result(self) -> tuple[Capacity, ...]:
        return tuple(self._capacity(option, cap) for option, cap in _stated_caps(self.plan.policy).items())

    def _capacity(self, option: int, cap: Cap) -> Capacity:
        capacity = Capacity(
            on="reviews" if option == DEFER else "actions",
            action=None if option == DEFER else self.plan.problem.actions[option],
            max_rate=cap.share,
            capacity=cap.count_of_rows,
            per=cap.per,
            binding=self._binds(self.plan.policy, option),
            **self._overall.result().under(str(option)).cells()[0],
        )
        if cap.share:
            return capacity
        usage = self.overview.rationing["audited"].usage[option]
        return capacity.replace(
            periods=usage.periods,
            full_periods=usage.full,
            most_used=round(usage.most),
            shared=bool(self.plan.other_half) and bool(cap.per or not self.overview.waiting),
        )

    def _binds(self, policy: Policy, option: int) -> bool:
        if ranked := self.overview.rationing.get("audited"):
            return ranked.usage[option].full > 0
        by_fee_alone = option == DEFER and policy.abstention and policy.abstention.min_saving > 0
        return bool(by_fee_alone) or cap_binds(policy, option)


def _stated_caps(policy: Policy) -> dict[int, Cap]:
    """A policy of format 1 keeps to its cap on reviews in a way of its own."""
    reviews = policy.abstention and policy.abstention.settings.caps
    return caps_of(policy) | ({DEFER: reviews[0]} if reviews else {})
