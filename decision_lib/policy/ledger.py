"""From a policy's choices and the outcomes to what each row cost."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import ContinuousForecast, Forecast
from decision_lib.methods.problems import Problem
from decision_lib.methods.problems.capabilities import OfOutcome, Rate
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.claims import uses
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.reviewer import Reviewer, by_state
from decision_lib.policy.rules import RuleInputs
from decision_lib.spec.decision import Abstain
from decision_lib.stats.measure import Measure, both
from decision_lib.stats.support import NOTHING, Range, Support
from decision_lib.tables.groups import one_of_each

_FEW_STATES = 10  # with more, to price every row in each would take long, and rule out little


def reviewers_of(inputs: RuleInputs, abstain: Abstain | None, measure: float | str | None) -> dict[Status, Reviewer]:
    """Return who takes the rows that are not answered. A measurement does not err."""
    reviewers = {}
    if abstain:
        reviewers[Status.ABSTAINED] = Reviewer.on(inputs.batch, inputs.problem, abstain.cost, abstain.accuracy)
    if measure is not None:
        reviewers[Status.MEASURED] = Reviewer.on(inputs.batch, inputs.problem, measure)
    return reviewers


@dataclass(frozen=True)
class Ledger:
    problem: Problem  # with these rows' own costs
    outcomes: KnownOutcomes
    reviewers: Mapping[Status, Reviewer] = field(default_factory=dict)
    tolls: Mapping[int, Floats] = field(default_factory=dict)  # on each use of an option

    def rescaled(self, factor: float) -> Ledger:
        """The reviewers go on deciding as they do, like any fixed policy."""
        return replace(self, problem=self.problem.rescaled(factor))

    def with_reviews(self, choices: Choices, answered: Array, reviewed: Callable[[Reviewer], Array]) -> Array:
        for status, reviewer in self.reviewers.items() if choices.status is not None else ():
            answered = np.where(choices.status == status, reviewed(reviewer), answered)
        return answered

    def priced(self, choices: Choices, outcome: Floats) -> Floats:
        """Return each row's cost under these outcomes."""
        answered = choices.expected(lambda own: self.problem.cost(own.action, outcome))
        costs = self.with_reviews(choices, answered, lambda reviewer: reviewer.cost(outcome, self.problem))
        return sum((toll * choices.expected(partial(uses, option=own)) for own, toll in self.tolls.items()), costs)

    def expected_costs(self, choices: Choices, forecast: Forecast) -> Floats:
        answered = choices.expected(lambda own: self.problem.expected_cost(forecast, own.action))
        return self.with_reviews(choices, answered, lambda reviewer: reviewer.expected_cost(forecast))

    def acted_on(self, choices: Choices, *, event: bool) -> Array:
        """Of two actions: return whether each row ends up acted on, by the rule or a reviewer; or the chance of it."""
        assert self.problem.discrete
        outcome = np.array([self.problem.discrete.examples[event]])
        return self.with_reviews(choices, choices.expected(lambda own: own.acted), lambda each: each.acts(outcome))

    def costs(self, choices: Choices) -> Floats:
        """Return what each row contributes to the cost."""
        stated = self.outcomes.value(partial(self.priced, choices))
        return stated if (more := self.unprevented_costs(choices)) is None else stated + more

    def unprevented_costs(self, choices: Choices) -> Floats | None:
        """Return the part of that which acting was stated to prevent and did not, where that is measured."""
        unprevented, at_stake = self.outcomes.unprevented, self._at_stake(choices)
        return None if unprevented is None or at_stake is None else unprevented.values * at_stake

    def cost(self, choices: Choices) -> Measure:
        if id(choices) not in self._costs:
            self._costs[id(choices)] = choices, self._cost(choices)
        return self._costs[id(choices)][1]

    @cached_property
    def _costs(self) -> dict[int, tuple[Choices, Measure]]:
        return {}

    def _cost(self, choices: Choices) -> Measure:
        cost = self.outcomes.cost(partial(self.priced, choices), self._at_stake(choices))
        among = both(self.outcomes.counted, choices.covered)
        whatever = Range(*(self._range if choices.status is None else self._range_with_reviews))
        measure = self._amount(cost.values, among, whatever, [choices])
        if self.outcomes.rows.portion is not None:
            measure = measure.by_class(self._ranges_by_class(choices))
        return measure.estimated(self.outcomes.possible(cost))

    def difference(self, of: Choices, less: Choices) -> Measure:
        """Return the cost of some choices less that of others, row by row."""
        cost, other = self.cost(of), self.cost(less)
        possible = (
            cost.possible and other.possible and cost.possible._replace(hits=cost.possible.hits - other.possible.hits)
        )
        if of is less:  # the same by construction, so no row could differ
            return Measure.amount(np.zeros(len(cost.values)), cost.among, 0.0, 0.0).estimated(possible)
        widest = self.problem.widest_difference()
        if reviews := self._review_ends:
            low, high = self._range_with_reviews
            widest = max(widest, max(reviews) - low, high - min(reviews))
        widest += max((float(toll.max()) for toll in self.tolls.values()), default=0)
        among = cost.among if cost.among is other.among else both(cost.among, other.among)
        measure = self._amount(cost.values - other.values, among, Range(-widest, widest), [of, less])
        if self.outcomes.rows.portion is not None:
            measure = measure.by_class(map(Range.less, self._ranges_by_class(of), self._ranges_by_class(less)))
        return measure.estimated(possible)

    def _amount(self, values: Floats, among: Mask | None, whatever: Range, choices: list[Choices]) -> Measure:
        """Of the cost of some choices, or of the first less the second.

        `whatever` holds under any choices. Constant ones can only come to what they do on these rows.
        """
        fees = any(np.ndim(reviewer.fee) for reviewer in self.reviewers.values())
        by_row = bool(self.problem.cost_columns) or (fees and any(own.status is not None for own in choices))
        # Rows that are treated alike then might cost the same, so one of each kind will do.
        alike = self.problem.discrete and not (by_row or self.tolls or any(own.lottery for own in choices))
        rows = self._one_of_each_kind(choices, among) if alike else None
        priced = choices if rows is None else [own.take(rows) for own in choices]
        costs = [cost for own in priced if (cost := self._might_cost(own, priced)) is not None]
        might_be = reduce(np.subtract, costs) if costs else None
        stated = self.outcomes.unprevented is None
        if might_be is not None and self.problem.discrete and stated and all(own.constant for own in choices):
            whatever = Range.of(might_be)
        if rows is None:
            return Measure.amount(values, among, *whatever, might_be, by_row=by_row)
        taken = NOTHING if might_be is None else Range.of(might_be, None if among is None else among[rows])
        return Measure(values, among, Support(*whatever, taken=taken))

    def _one_of_each_kind(self, choices: list[Choices], among: Mask | None) -> Ints:
        kind = np.zeros(len(choices[0].action), np.intp) if among is None else among.astype(np.intp)
        for own in choices:
            kind = kind * len(self.problem.actions) + own.action
            kind = kind if own.status is None else kind * len(Status) + own.status
        return one_of_each(kind)

    def _might_cost(self, choices: Choices, beside: list[Choices]) -> Floats | None:
        """Return what each row would cost under other outcomes, by outcome and then row.

        Two amounts' costs differ most where the outcome equals either. One amount's cost has no limit, so it is also
        priced with the outcome on the other side, half as far: where that side is much dearer, a good amount
        seldom errs on it, and the costs seen say nothing of its price.
        """
        if discrete := self.problem.discrete:
            few = self.problem.cost_columns or len(discrete.examples) <= _FEW_STATES
            return by_state(self.problem, partial(self.priced, choices), len(choices.action)) if few else None
        outcomes = [own.action for own in beside]
        if len(beside) == 1 or any(own.status is not None for own in beside):
            seen = self.outcomes.value(lambda outcome: outcome)
            outcomes += [seen, *(amount + (amount - seen) / 2 for amount in outcomes)]
        return np.array([self.priced(choices, outcome) for outcome in outcomes])

    def _ranges_by_class(self, choices: Choices) -> list[Range]:
        rows = len(choices.action)
        constants = [Choices(np.full(rows, action)) for action in range(len(self.problem.actions))]
        reviews = [Choices(choices.action, np.full(rows, status)) for status in self.reviewers]
        options = [choices] if choices.constant else [*constants, *reviews]
        return [Range.of(np.array([self.priced(own, np.full(rows, y)) for own in options])) for y in (0.0, 1.0)]

    def _at_stake(self, choices: Choices) -> Floats | None:
        if (prevention := self.problem.prevention) is None or self.outcomes.unprevented is None:
            return None
        return self.acted_on(choices, event=True) * prevention.event_cost

    def figures(self, choices: Choices, forecast: Forecast | None = None) -> dict[str, Measure]:
        """Return the measures behind the record's figures. `forecast` is given where the choices rest on it."""
        action, answered = choices.action, both(choices.answered, choices.covered)
        measures = {name: self.outcomes.rate(rate, answered) for name, rate in self._rates(choices).items()}
        measures["cost"] = self.cost(choices)
        measures["reject_rate"] = Measure(choices.statuses != Status.ANSWERED, choices.covered)
        if self.problem.two_way:
            measures["action_rate"] = Measure.share(choices.expected(lambda own: own.action == 1), answered)
            measures |= self._recall_and_precision(choices, self.problem.two_way.happened)
        if self.problem.amounts:
            measures["mean_quantity"] = Measure.mean(action, answered)
            if forecast:
                promised = ContinuousForecast.expect(forecast).chance_below(action, inclusive=True)
                measures["promised_service_level"] = Measure.mean(promised, answered)
        return measures

    def _recall_and_precision(self, choices: Choices, happened: OfOutcome) -> dict[str, Measure]:
        found, alarmed = (self.acted_on(choices, event=event) for event in (True, False))
        return {
            "recall": self.outcomes.rate(Rate(lambda _: found, given=happened), choices.covered),
            "precision": self.outcomes.ratio(
                lambda outcome: found * happened(outcome),
                lambda outcome: np.where(happened(outcome), found, alarmed),
                choices.covered,
            ),
        }

    def _rates(self, choices: Choices) -> dict[str, Rate]:
        def rates(own: Choices) -> dict[str, Rate]:
            return {"error_rate": Rate(partial(self.problem.error, own.action)), **self.problem.rates(own.action)}

        def expected(name: str, outcome: Floats) -> Array:
            return choices.expected(lambda own: rates(own)[name].happened(outcome))

        if choices.lottery is None:
            return rates(choices)
        return {name: rate._replace(happened=partial(expected, name)) for name, rate in rates(choices).items()}

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self.problem.cost_range()

    @cached_property
    def _review_ends(self) -> list[float]:
        return [end for reviewer in self.reviewers.values() for end in reviewer.cost_range()]

    @cached_property
    def _range_with_reviews(self) -> tuple[float, float]:
        ends = [*self._range, *self._review_ends]
        return min(ends), max(ends)
