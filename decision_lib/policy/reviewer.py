"""What happens to a row that the policy does not answer: someone finds out, and takes the cheapest action."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_lib.core.arrays import Array, Floats, as_array
from decision_lib.methods.forecasts.base import ByRow, Forecast
from decision_lib.methods.problems import Problem
from decision_lib.spec.decision import Accuracy
from decision_lib.tables.batch import Batch


@dataclass(frozen=True)
class Reviewer:
    """A person, or a measurement, on some rows. A row costs the fee, plus the cost of the action then taken.

    With the accuracy a, they see the true outcome with the chance a, and else any other alike. Figures take the mean
    over what they might see. Where a right decision costs nothing, and a = 1, the fee is all (Chow 1970).

    Examples
    --------
    Acting costs 200 and prevents a fifth of the events, at 12,000 each. Knowing of one does not make it free:

    >>> from decision_lib.methods.problems import build_problem
    >>> from decision_lib.spec.decision import ThresholdDecision
    >>> costs = ThresholdDecision(kind="threshold", action_cost=200, event_cost=12_000, effectiveness=0.2)
    >>> Reviewer(build_problem(costs, "01"), fee=40).cost(np.array([0, 1])).tolist()
    [40.0, 9840.0]
    """

    problem: Problem
    fee: ByRow
    accuracy: float | Accuracy = 1.0

    @classmethod
    def on(cls, batch: Batch, problem: Problem, fee: float | str, accuracy: float | Accuracy = 1.0) -> Self:
        return cls(problem, batch.numbers[fee] if isinstance(fee, str) else fee, accuracy)

    @property
    def errs(self) -> bool:
        return self.accuracy != 1

    def actions(self, outcome: Floats) -> Iterator[tuple[ByRow, Array]]:
        """Yield the actions that might be taken under these outcomes, each with its chance."""
        if not self.errs:
            yield 1.0, self.problem.cheapest(outcome)
            return
        discrete, accuracy = self.problem.discrete, self.accuracy
        assert discrete
        state, states = discrete.state(outcome), len(discrete.examples)
        right = accuracy if isinstance(accuracy, float) else np.where(state, accuracy.sensitivity, accuracy.specificity)
        for seen, example in enumerate(discrete.examples):
            chance = np.where(state == seen, right, (1 - right) / (states - 1))
            yield chance, self.problem.cheapest(np.full(len(outcome), example))

    def cost(self, outcome: Floats, prices: Problem | None = None) -> Floats:
        """`prices` are the true costs, where they are not those that the reviewer goes by."""
        cost = (prices or self.problem).cost
        return as_array(self.fee + sum(chance * cost(action, outcome) for chance, action in self.actions(outcome)))

    def acts(self, outcome: Floats) -> Array:
        """Of two actions: return whether the active one is taken; for one who errs, the chance of that."""
        if not self.errs:
            return as_array(self.problem.cheapest(outcome) == 1)
        return as_array(sum(chance * action for chance, action in self.actions(outcome)))

    def cost_by_state(self) -> Floats:
        assert self.problem.discrete
        if self.problem.cost_columns:
            return by_state(self.problem, self.cost, self.problem.numbers[self.problem.cost_columns[0]].size)
        free = type(self)(self.problem, 0.0, self.accuracy)  # all states at once, since there may be many
        return free.cost(np.array(self.problem.discrete.examples))[:, None] + self.fee

    def cost_range(self) -> tuple[float, float]:
        costs = self.cost_by_state() if self.problem.discrete else np.append(self.fee, np.inf)
        return float(costs.min()), float(costs.max())

    def expected_cost(self, forecast: Forecast) -> Floats:
        if amounts := self.problem.amounts:
            return self.fee + amounts.unavoidable_cost(forecast)
        return over_states(self.problem, forecast, self.cost_by_state())


def by_state(problem: Problem, cost: Callable[[Floats], Floats], rows: int) -> Floats:
    """Return a function of the outcome, by state and row."""
    assert problem.discrete
    return np.stack([cost(np.full(rows, example)) for example in problem.discrete.examples])


def over_states(problem: Problem, forecast: Forecast, values: Floats) -> Floats:
    """Return the mean under the forecast. Unlike a matrix product, it gives equal rows the same last bit."""
    assert problem.discrete
    return as_array(sum(map(np.multiply, problem.discrete.chances(forecast), values)))
