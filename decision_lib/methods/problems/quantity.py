"""How much to provide: the newsvendor's problem."""

import math
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask, as_array
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.methods.forecasts.base import ByRow, ContinuousForecast, Forecast
from decision_lib.methods.problems.base import TIE, CostRatio, Problem
from decision_lib.methods.problems.capabilities import OfOutcome, Rate
from decision_lib.spec.decision import QuantityDecision
from decision_lib.tables.batch import Batch

_LEVELS = (np.arange(64) + 0.5) / 64


def critical_level(shortfall: ByRow, excess: ByRow) -> ByRow:
    """Return the quantile of least expected cost.

    One more unit saves `shortfall` if the outcome lies above, and costs `excess` if not. The two balance where the
    outcome is covered with the chance shortfall / (shortfall + excess).

    Examples
    --------
    >>> critical_level(shortfall=9, excess=1)
    0.9
    """
    return shortfall / (shortfall + excess)


class Quantity(Problem):
    decision: QuantityDecision

    @property
    def amounts(self) -> Self:
        return self

    @property
    def _shortfall(self) -> ByRow:
        return self.price(self.decision.shortfall) * self.factor

    @property
    def _excess(self) -> ByRow:
        return self.price(self.decision.excess)

    @property
    def _level(self) -> ByRow:
        return critical_level(self._shortfall, self._excess)

    def action_named(self, name: str) -> float | None:
        try:
            amount = float(name)
        except ValueError:
            return None
        if not math.isfinite(amount):
            return None
        return amount if self.decision.limit_columns or math.isclose(self.feasible(np.array(amount)), amount) else None

    def everywhere(self, action: float, rows: int) -> Array:
        amounts = np.full(rows, action, float)
        return self.feasible(amounts) if self.decision.limit_columns else amounts

    def check_costs(self) -> None:
        if not self.decision.limit_columns and np.greater(*self._limits):
            raise InputError("decision: no multiple of `step` lies between `min` and `max`.")

    def check_rows(self, batch: Batch) -> None:
        d = self.decision
        for column in (column for column in (d.shortfall, d.excess) if isinstance(column, str)):
            if batch.finds(wrong := batch.numbers[column] <= 0):
                complaint = f"a cost of {batch.numbers[column][wrong][0]:g} per unit has no best quantity"
                mend = "The costs of shortfall and excess must be above 0."
                raise batch.refusal(wrong, column, complaint, mend, fault="not_above_0")
        if isinstance(d.step, str) and batch.finds(wrong := batch.numbers[d.step] <= 0):
            complaint = f"{batch.numbers[d.step][wrong][0]:g} is not a step"
            mend = "A step must be above 0; for single units, write 1."
            raise batch.refusal(wrong, d.step, complaint, mend, fault="not_above_0")
        if self.decision.limit_columns and batch.finds(wrong := np.atleast_1d(np.greater(*self.on(batch)._limits))):
            mend = "Between a row's `min` and `max` must lie an amount, and with `step` a multiple of that."
            raise batch.refusal(wrong, d.limit_columns[0], "no amount is possible", mend, fault="no_amount")

    @cached_property
    def _limits(self) -> tuple[ByRow, ByRow]:
        d = self.decision
        low, high = -np.inf if d.min is None else self.price(d.min), np.inf if d.max is None else self.price(d.max)
        return (self._step_up(low), self._step_down(high)) if d.step else (low, high)

    def _step_down(self, amount: ByRow) -> Floats:
        # Rounding keeps 3 × 0.1 equal to an outcome of 0.3.
        step = self.price(self.decision.step or 1)
        return as_array(np.round(np.floor(amount / step + 1e-9) * step, 12))

    def _step_up(self, amount: ByRow) -> Floats:
        return 0.0 - self._step_down(-amount)

    def feasible(self, amount: Floats) -> Floats:
        step = self.decision.step
        return np.clip(self._step_down(amount + self.price(step) / 2) if step else amount, *self._limits)

    def floored(self) -> QuantityDecision | None:
        d = self.decision
        return None if d.min is not None or (isinstance(d.max, float) and d.max < 0) else d.replace(min=0.0)

    def _best_near(self, ideal: Floats, cost: Callable[[Floats], Floats]) -> Floats:
        """The cost is convex, so the best step is a neighbour of the ideal; it need not be the nearer one."""
        best = as_array(np.clip(ideal, *self._limits))
        if not self.decision.step:
            return best
        lower, upper = self._step_down(best), self._step_up(best)
        return np.where(cost(upper) < cost(lower) * (1 - TIE), upper, lower)

    def ideal(self, forecast: Forecast) -> Floats:
        return ContinuousForecast.expect(forecast).quantile(self._level)

    def bayes(self, forecast: Forecast) -> Array:
        return self._best_near(self.ideal(forecast), partial(self.expected_cost, forecast))

    def cheapest(self, outcome: Floats) -> Array:
        return self._best_near(outcome, partial(self.cost, outcome=outcome))

    def unavoidable_cost(self, forecast: Forecast) -> Floats:
        """What lies beyond the limits is exact. What the steps cost within them is a mean over some quantiles."""
        need = ContinuousForecast.expect(forecast)
        cost = np.zeros(len(need.point), like=need.point)
        low, high = (cost + limit for limit in self._limits)
        if self.decision.max is not None:
            cost += self._shortfall * need.expected_shortfall(high)
        if self.decision.min is not None:
            cost += self._excess * (need.expected_shortfall(low) + low - need.mean)
        for level in _LEVELS if self.decision.step else ():
            outcome = np.clip(need.quantile(level), low, high)
            cost += self.cost(self.cheapest(outcome), outcome) / len(_LEVELS)
        return cost

    def naive(self, forecast: Forecast) -> Array:
        return self.feasible(forecast.point)

    def expected_cost(self, forecast: Forecast, action: Array) -> Floats:
        need = ContinuousForecast.expect(forecast)
        short = need.expected_shortfall(action)
        return as_array(self._shortfall * short + self._excess * (short + action - need.mean))

    def doubt(self, forecast: Forecast, action: Array) -> Floats:
        return ContinuousForecast.expect(forecast).spread

    def beyond_supplied(self, raw: Forecast) -> int:
        return ContinuousForecast.expect(raw).extrapolated(self._level)

    def cost(self, action: Array, outcome: Floats) -> Floats:
        return as_array(np.maximum(self._shortfall * (outcome - action), self._excess * (action - outcome)))

    def error(self, action: Array, outcome: Floats) -> Mask:
        return outcome > action

    def cost_range(self) -> tuple[float, float]:
        return 0.0, np.inf

    def widest_difference(self) -> float:
        return np.inf

    def rates(self, action: Array) -> dict[str, Rate]:
        return {
            "shortfall_rate": Rate(lambda outcome: outcome > action),
            "service_level": Rate(lambda outcome: outcome <= action),
        }

    def promise(self, forecast: Forecast) -> tuple[Floats, OfOutcome]:
        amount = self.bayes(forecast)
        return ContinuousForecast.expect(forecast).chance_below(amount, inclusive=True), lambda need: need <= amount

    def confidently_wrong(self, forecast: Forecast, action: Array, outcome: Floats) -> Mask:
        need = ContinuousForecast.expect(forecast)
        return (outcome < need.quantile(0.05)) | (outcome > need.quantile(0.95))

    def best_constant(self, outcome: Floats, weight: Floats) -> float:
        share = weight * (self._shortfall + self._excess)
        best = np.quantile(
            outcome, np.sum(weight * self._shortfall) / share.sum(), weights=share, method="inverted_cdf"
        )
        if self.decision.limit_columns:  # each row then gets the nearest amount that it can
            return float(best)
        return float(self._best_near(best, lambda amount: self.cost(amount, outcome) @ weight))

    @property
    def critical_chance(self) -> float | None:
        by_row = any(isinstance(cost, str) for cost in (self.decision.shortfall, self.decision.excess))
        return None if by_row else float(self._level)

    @property
    def ratio(self) -> CostRatio:
        return CostRatio.between(self.decision.shortfall, self.decision.excess)
