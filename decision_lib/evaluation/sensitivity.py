"""How the answer changes if the ratio of the costs, or the fee for deferring, is not the stated one."""

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.variants import FACTORS, FEE_FACTORS, at_other_fees, at_other_ratios
from decision_lib.policy.choices import Status
from decision_lib.policy.claims import uses
from decision_lib.policy.cuts import threshold_to_save
from decision_lib.policy.ledger import Ledger
from decision_lib.policy.rationing import DEFER
from decision_lib.record.decision import BreakEven, FeeRow, Sensitivity, SensitivityRow
from decision_lib.stats.accumulator import Each, Totals


class CostRatios(Topic[Sensitivity]):
    """A fixed policy's cost is linear in the factor, so its sums at the factors 1 and 2 give it at any."""

    def start(self) -> None:
        self._fixed, self._retuned = Each[str, Totals[str]](), Each({factor: Totals[str]() for factor in FACTORS})

    def add(self, batch: BatchEvaluation) -> None:
        problem, outcomes, weight = batch.inputs.problem, batch.outcomes, batch.rows.weights
        names = ("audited", "current", "naive", *(("always", "never") if problem.two_way else ("best_constant",)))
        fixed, doubled = (
            {name: batch.policies[name] for name in names if name in batch.policies},
            batch.ledger.rescaled(2),
        )
        costs = {name: np.array([batch.cost(own).values, doubled.costs(own)]) for name, own in fixed.items()}
        for name, choices in fixed.items():
            known = outcomes.weights if choices.covered is None else outcomes.weights * choices.covered
            sums = self._fixed.setdefault(name, Totals())
            sums.add(known=known.sum(), cost=costs[name] @ known, audited=costs["audited"] @ known)
        variants = at_other_ratios(batch.fitted.policy, batch.inputs)
        retuned = {factor: batch.applied(("ratio", factor), own).final for factor, own in variants.items()}
        totals = {"weight": weight.sum(), "known": outcomes.weights.sum()}
        for factor, choices in retuned.items():
            cost, action = Ledger(variants[factor].inputs.problem, outcomes).costs(choices), choices.action
            changed = (action != retuned[1].action) @ weight
            self._retuned[factor].add(**totals, cost=cost @ outcomes.weights, action=action @ weight, changed=changed)

    def result(self) -> Sensitivity:
        """The verdict adds the words."""
        ratio = self.plan.problem.ratio.value
        return Sensitivity(
            varies="",
            ratio_of="",
            stated_ratio=ratio,
            stated_cost=self.plan.problem.ratio.cost,
            within_caps=bool(self.plan.policy.decision.caps),
            table=tuple(map(self._row, FACTORS)),
            break_even=tuple(
                break_even(name, _saved(sums), ratio)
                for name, sums in self._fixed.items()
                if name != "audited" and sums["known"]
            ),
        )

    def _row(self, factor: float) -> SensitivityRow:
        def per_row(at_one_and_two: Floats, rows: Floats) -> float | None:
            at_one, at_two = at_one_and_two
            return (at_one + (factor - 1) * (at_two - at_one)) / rows if rows else None

        problem, retuned = self.plan.problem, self._retuned[factor]
        return SensitivityRow(
            factor=factor,
            ratio=problem.ratio.value and problem.ratio.value * factor,
            threshold=self._threshold(factor),
            cost=retuned.ratio("cost", "known"),
            action_rate=retuned.ratio("action", "weight") if problem.two_way else None,
            mean_quantity=retuned.ratio("action", "weight") if problem.amounts else None,
            changed=retuned.ratio("changed", "weight"),
            policies={name: per_row(sums["cost"], sums["known"]) for name, sums in self._fixed.items()},
            savings={
                name: per_row(_saved(sums), sums["known"]) for name, sums in self._fixed.items() if name != "audited"
            },
        )

    def _threshold(self, factor: float) -> float | None:
        """A cap raises it, and one that is filled in each period leaves no single one."""
        problem, rationing = self.plan.problem.rescaled(factor), self.overview.rationing.get(("ratio", factor))
        bars = next((bars for bars in (rationing.bars if rationing else ()) if bars.binds), None)
        if bars is None or problem.critical_chance is None:
            return problem.critical_chance
        return None if bars.per else threshold_to_save(bars.cutoff().advantage, problem)


class Fees(Topic[tuple[tuple[FeeRow, ...], BreakEven | None]]):
    def start(self) -> None:
        self._fixed, self._retuned = Totals[str](), Each({factor: Totals[str]() for factor in FEE_FACTORS})

    def add(self, batch: BatchEvaluation) -> None:
        steps, known, weight = batch.steps, batch.outcomes.weights, batch.rows.weights
        if not (policy := batch.fitted.policy).abstention:
            return
        reviewer = batch.ledger.reviewers[Status.ABSTAINED]
        paid, by_doubt = (reviewer.fee * uses(own, DEFER) @ known for own in (batch.audited, steps.with_abstention))
        saving = batch.saving(steps.with_abstention, against=batch.answering).values @ known
        cost = batch.cost(batch.audited).values @ known
        self._fixed.add(known=known.sum(), cost=cost, paid=paid, savings=[saving, saving - by_doubt])
        for factor, variant in at_other_fees(policy, self.plan.abstain, batch.inputs, steps.flags).items():
            choices = batch.applied(("fee", factor), variant).final
            cost = (batch.ledger.costs(choices) + (factor - 1) * reviewer.fee * uses(choices, DEFER)) @ known
            deferred = (choices.statuses != Status.ANSWERED) @ weight
            self._retuned[factor].add(known=known.sum(), cost=cost, weight=weight.sum(), deferred=deferred)

    def result(self) -> tuple[tuple[FeeRow, ...], BreakEven | None]:
        fixed, stated = self._fixed, self.plan.abstain
        if not (stated and fixed["known"]):
            return (), None
        fee = None if isinstance(stated.cost, str) else stated.cost
        rows = tuple(
            FeeRow(
                factor=factor,
                fee=fee and fee * factor,
                audited=(fixed["cost"] + (factor - 1) * fixed["paid"]) / fixed["known"],
                cost=sums.ratio("cost", "known"),
                reject_rate=sums.ratio("deferred", "weight"),
            )
            for factor, sums in self._retuned.items()
        )
        return rows, break_even("answering", fixed["savings"], fee) if fixed["savings"].any() else None


def _saved(sums: Totals[str]) -> Floats:
    """Rounding must not give two equal rules a point of break-even."""
    before, after = sums["cost"], sums["audited"]
    return np.where(np.isclose(before, after, rtol=1e-12, atol=0), 0.0, before - after)


def break_even(against: str, savings: Floats, ratio: float | None) -> BreakEven:
    """Return the positive factors at which a saving is above zero, from its values at the factors 1 and 2.

    >>> break_even("never", np.array([3.0, 7.0]), ratio=20).low_ratio
    5.0
    """
    saving_at_one, saving_at_two = savings.tolist()
    slope = saving_at_two - saving_at_one
    if abs(slope) <= 1e-9 * abs(saving_at_one):
        return BreakEven(against=against, ever=saving_at_one > 0)
    root = 1 - saving_at_one / slope
    if root <= 1e-9:
        return BreakEven(against=against, ever=slope > 0)
    end = "low" if slope > 0 else "high"
    return BreakEven(against=against, ever=True, **{f"{end}_factor": root, f"{end}_ratio": ratio and ratio * root})
