"""A pass between the other two, only where there are caps. It finds the bars that depend on the test rows.

Those are the bars of every cap on a count, and of the sensitivity table's rules. It reads no outcome.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from decision_lib.core.arrays import Mask
from decision_lib.core.hashing import draw
from decision_lib.core.threads import one_blas_thread
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.first_pass import Overview
from decision_lib.evaluation.variants import Variant, at_other_fees, at_other_ratios
from decision_lib.fitting import Plan
from decision_lib.loading import RowPartition
from decision_lib.methods.domain import Flags
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.policy import Policy
from decision_lib.policy.claims import claims_of, uses
from decision_lib.policy.contents import caps_of, wanted_to_decide
from decision_lib.policy.queue import Queue
from decision_lib.policy.steps import rule_inputs
from decision_lib.rows.wanted import named, union
from decision_lib.spec.caps import counted
from decision_lib.stats.accumulator import Each, Totals, added_up
from decision_lib.tables import Wanted

MOST_ROWS_FOR_SHARES = 100_000
_RETUNED = ("ratio", "fee", "answering")


def _policies(plan: Plan) -> list[Policy]:
    return [policy for policy in (plan.policy, plan.proposal, *plan.fitted.challengers.values()) if policy]


def _counts_rows(plan: Plan) -> bool:
    return any(counted(caps_of(policy).values()) for policy in _policies(plan))


def needs_ranking(plan: Plan) -> bool:
    abstention = plan.policy.abstention
    return bool(plan.policy.decision.caps or (abstention and abstention.settings.caps)) or _counts_rows(plan)


class Queues(Topic[Overview]):
    def start(self) -> None:
        self._queues, self._used, self._weight = Each[Hashable, Queue](), Totals[int](), Totals[str]()

    def add(self, batch: BatchEvaluation) -> None:
        rows, steps = batch.rows, batch.steps
        for name, variant, among in _variants(batch):
            if variant.caps:
                own = slice(None) if among is None else among
                waiting = ~rows.settled[own] if self.overview.waiting else None
                zone = "UTC" if self.overview.bare_dates else variant.policy.timezone
                claims = claims_of(*variant, weight=rows.weights[own], candidates=waiting, zone=zone)
                self._queues.setdefault(name, Queue(variant.caps, zone)).add(claims)
        self._weight.add(all=rows.weights.sum())
        for option in (cutoff.option for cutoff in self.plan.policy.cutoffs):
            used = np.maximum(uses(steps.with_domain, option), uses(steps.drawn, option))
            self._used.merge({option: used @ rows.weights})

    def result(self) -> Overview:
        """A share that binds was set on other rows. The retuned rules get as much as it comes to on these."""
        shares = {option: float(used / (self._weight["all"] or 1)) for option, used in self._used.items()}
        rationing = {
            name: queue.result(shares if isinstance(name, tuple) and name[0] in _RETUNED else None)
            for name, queue in self._queues.items()
        }
        return replace(self.overview, rationing=rationing)


def _variants(batch: BatchEvaluation) -> Iterator[tuple[Hashable, Variant, Mask | None]]:
    """Yield each with its name, and the rows that it is about."""
    policy, steps, proposed = batch.fitted.policy, batch.steps, batch.proposed
    if counted((audited := Variant.of(policy, steps.inputs, steps.flags)).caps.values()):
        yield "audited", audited, None
        yield from ((("without", option), audited.without(option), None) for option in audited.caps)
    if proposed and (proposal := batch.plan.proposal) and counted(caps_of(proposal).values()):
        yield "proposal", Variant.of(proposal, proposed.inputs, proposed.flags), None
    for name in batch.plan.fitted.challengers if counted(batch.plan.spec.caps) else ():
        covered, challenger = batch.challenging(name)
        if challenger:
            yield ("challenger", name), challenger, covered
        if not covered.all():  # the other rows still take their part of the capacity, by the audited model
            stand_in = batch.plan.fitted.challengers[name].replace(rule=policy.rule)
            inputs = rule_inputs(policy, batch.rows.take(~covered).batch, batch.plan.problem)
            flags = steps.flags and Flags(steps.flags.outside[~covered])
            yield ("challenger", name), Variant.of(stand_in, inputs, flags), ~covered
    if policy.abstention:
        yield ("answering",), audited.answering(), None
    for factor, variant in at_other_ratios(policy, batch.inputs).items():
        yield ("ratio", factor), variant, None
    for factor, variant in at_other_fees(policy, batch.plan.abstain, batch.inputs, steps.flags).items():
        yield ("fee", factor), variant, None


@one_blas_thread()
def rank_partition(plan: Plan, overview: Overview, partition: RowPartition) -> Queues:
    return added_up(partial(Queues, plan, overview), _contenders(plan, overview, partition))


def _contenders(plan: Plan, overview: Overview, partition: RowPartition) -> Iterator[BatchEvaluation]:
    """A count is shared with the half of a table that was fitted on. For shares, a sample will do."""
    counts = _counts_rows(plan)
    wanted = union(*map(wanted_to_decide, _policies(plan)), Wanted(numbers=named(plan.abstain and plan.abstain.cost)))
    for rows in replace(partition, split=partition.split and not counts).narrowed(wanted).rows():
        sampled = counts | (draw(rows.places, "ranking") * overview.rows < MOST_ROWS_FOR_SHARES)
        rows = rows.take(sampled & has_prediction(plan.policy.prediction, rows.batch))
        for fitted, own in plan.assign(rows) if len(rows) else ():
            yield BatchEvaluation(plan, overview, fitted, own)
