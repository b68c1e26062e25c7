"""The first, light pass over the test rows. It finds what the second must know beforehand: ranks, and a time span."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.threads import at_once, one_blas_thread
from decision_lib.evaluation.periods import busy_days, rows_by_day
from decision_lib.evaluation.scores import Scored, Scorer, Scores, scorer_for
from decision_lib.evaluation.searched_rows import SearchedRows
from decision_lib.fitting import Plan
from decision_lib.fitting.leads import Search, search
from decision_lib.loading import RowPartition
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.policy.abstention import doubt_of
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.ledger import Ledger
from decision_lib.policy.options import are_bare_dates
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.queue import Rationing
from decision_lib.policy.reviewer import Reviewer
from decision_lib.policy.rules import RuleInputs
from decision_lib.policy.steps import rule_inputs
from decision_lib.record.decision import CoveragePoint
from decision_lib.rows.wanted import for_drift, for_groups, for_identity, named, union
from decision_lib.stats.accumulator import Accumulator, Collected, Each, Totals, added_up
from decision_lib.stats.ranks import Blocks, Ranks, block_reaching
from decision_lib.tables import Wanted
from decision_lib.tables.rows import Rows

COVERAGES = tuple(tenths / 10 for tenths in range(10, 0, -1))


@dataclass(frozen=True)
class Doubts:
    """The rows in the order of the Bayes rule's doubt."""

    cuts: Floats  # the doubt up to which rows are answered, for each of `COVERAGES`
    curve: tuple[CoveragePoint, ...]  # risk against coverage, at the ends of tie blocks
    area: float | None  # under it: the mean of the labelled rows' risks
    error: float  # the most by which merged blocks can have moved a coverage

    @staticmethod
    def of(blocks: Blocks) -> "Doubts":
        weight, known, loss = blocks.sums
        cuts = np.append(np.inf, blocks.highest[block_reaching(weight, np.array(COVERAGES[1:]))])
        error = float(np.max(weight * blocks.merged) / (weight.sum() or 1))
        if not known.any():
            return Doubts(cuts, (), None, error)
        with np.errstate(invalid="ignore"):
            coverage, risk = np.cumsum(weight) / weight.sum(), np.cumsum(loss) / np.cumsum(known)
        ends = np.unique(block_reaching(weight, np.linspace(0.02, 1, 50)))
        curve = tuple(CoveragePoint(coverage=coverage[end], risk=risk[end]) for end in ends)
        return Doubts(cuts, curve, float(known @ np.nan_to_num(risk) / known.sum()), error)


@dataclass(frozen=True)
class Overview:
    rows: int  # with a prediction
    no_prediction: int
    waiting: int  # for an outcome
    scores: dict[str, Scores]  # of the `raw` forecast, and of the `calibrated` one where that differs
    doubts: Doubts | None  # None for a bare score
    span: tuple[np.datetime64, np.datetime64] | None
    busy_days: int  # that span in days, without a few strays at either end
    bare_dates: bool  # no row has a time of day
    best_constant: int | None  # the action that is cheapest in hindsight, or None if abstaining is
    search: Search | None  # of a share of these rows, for blind spots
    searched_share: float
    rationing: Mapping[Hashable, Rationing] = field(default_factory=dict)  # by variant; `ranking` adds it

    @property
    def calibrated(self) -> Scores:
        return self.scores.get("calibrated", self.scores["raw"])

    @property
    def summary_error(self) -> float:
        """The most that a rank statistic, or a coverage, can be off through merged blocks."""
        return max(each.error for each in (*self.scores.values(), self.doubts) if each)


def searches_of(plan: Plan, overview: Overview) -> dict[str, Search]:
    """By the role of their rows, the newest last."""
    return {role: own for role, own in (("validation", plan.search), ("test", overview.search)) if own}


class FirstPass(Accumulator[Rows, Overview]):
    def __init__(self, plan: Plan) -> None:
        self.settings = plan
        self._scorers = Each[str, Scorer]()
        self._rows, self._costs = Totals[str](), Totals[str]()
        self._doubts = Ranks()
        self._moments, self._rows_by_day = Collected[np.datetime64](), Totals[int]()
        self._searched = SearchedRows()

    def add(self, rows: Rows) -> None:
        plan = self.settings
        predicted = rows.take(has_prediction(plan.policy.prediction, rows.batch))
        self._rows.add(predicted=len(predicted), others=len(rows) - len(predicted), waiting=np.sum(~predicted.settled))
        for fitted, own in plan.assign(predicted) if len(predicted) else ():
            inputs = rule_inputs(fitted.policy, own.batch, plan.problem)
            outcomes = KnownOutcomes(own, inputs)
            self._score(inputs, outcomes)
            self._price(inputs, outcomes)
        if plan.searches_test_rows:
            self._searched.add(predicted)
        if (column := plan.spec.columns.time) and len(times := (t := predicted.batch.times[column])[~np.isnat(t)]):
            self._moments += [times.min(), times.max()]
            self._rows_by_day.merge(rows_by_day(times))
            self._rows.add(timed=int(not are_bare_dates(times)))

    def _score(self, inputs: RuleInputs, outcomes: KnownOutcomes) -> None:
        kept, sample = outcomes.sample()
        forecasts = {"raw": inputs.raw} | ({"calibrated": inputs.forecast} if self.settings.recalibrates else {})
        for name, forecast in forecasts.items():
            scorer = self._scorers.setdefault(name, scorer_for(forecast, inputs.problem.classes))
            scorer.add(Scored(forecast if kept.all() else forecast.take(kept), sample.outcome, sample.weights))

    def _price(self, inputs: RuleInputs, outcomes: KnownOutcomes) -> None:
        problem, rows, known = inputs.problem, outcomes.rows, outcomes.weights
        constants = (Choices(np.full(len(rows), action)) for action in range(len(problem.actions)))
        self._costs.add(actions=[Ledger(problem, outcomes).costs(constant) @ known for constant in constants])
        if problem.discrete and (abstain := self.settings.abstain):
            reviewers = {Status.ABSTAINED: Reviewer.on(rows.batch, problem, abstain.cost, abstain.accuracy)}
            self._costs.add(abstaining=Ledger(problem, outcomes, reviewers).costs(Choices.deferred(len(rows))) @ known)
        if inputs.forecast.is_distribution:
            action = problem.bayes(inputs.forecast)
            risk = outcomes.value(partial(problem.cost if problem.amounts else problem.error, action))
            self._doubts.add([doubt_of(inputs, action), rows.weights, known, known * risk])

    def result(self) -> Overview:
        *scores, doubts, found = at_once(*(own.result for own in self._scorers.values()), self._ranked, self._search)
        return Overview(
            rows=int(self._rows["predicted"]),
            no_prediction=int(self._rows["others"]),
            waiting=int(self._rows["waiting"]),
            scores=dict(zip(self._scorers, scores, strict=True)),
            doubts=doubts,
            span=(min(self._moments), max(self._moments)) if self._moments else None,
            busy_days=busy_days(self._rows_by_day),
            bare_dates=not self._rows["timed"],
            best_constant=self._best_constant() if self.settings.problem.discrete else None,
            search=found,
            searched_share=self._searched.share,
        )

    def _ranked(self) -> Doubts | None:
        return Doubts.of(self._doubts.result()) if self._doubts else None

    def _search(self) -> Search | None:
        plan, rows = self.settings, self._searched.result()
        earlier = plan.search.leads if plan.search else ()
        return (
            search(plan.spec, plan.problem, rows, plan.policy.calibration, refit=True, earlier=earlier)
            if rows
            else None
        )

    def _best_constant(self) -> int | None:
        costs = self._costs["actions"]
        least = costs.min()
        if "abstaining" in self._costs and self._costs["abstaining"] < least - 1e-9 * abs(least):
            return None
        return int(np.argmax(costs <= least + 1e-9 * abs(least)))


@one_blas_thread()
def survey_partition(plan: Plan, partition: RowPartition) -> FirstPass:
    fee = Wanted(numbers=named(plan.abstain and plan.abstain.cost))
    searched = (for_drift(plan.spec.columns), for_identity(plan.spec.columns)) if plan.searches_test_rows else ()
    wanted = union(for_groups(plan.policy.calibration.by), fee, *searched)
    return added_up(partial(FirstPass, plan), partition.narrowed(wanted).rows())
