"""Try a candidate or not, on the chance that a number beats a target."""

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import ContinuousForecast, Forecast
from decision_lib.methods.problems.base import CostRatio
from decision_lib.methods.problems.capabilities import CostMatrix
from decision_lib.methods.problems.two_way import TwoWay
from decision_lib.spec.decision import GoNoGoDecision


class GoNoGo(TwoWay):
    decision: GoNoGoDecision
    actions = ("no_go", "go")
    outcomes = ("no_hit", "hit")
    counts_gains = True

    @property
    def rising(self) -> bool:
        return self.decision.above is not None

    @property
    def examples(self) -> tuple[float, ...]:
        return (-np.inf, np.inf) if self.rising else (np.inf, -np.inf)

    @property
    def naive_threshold(self) -> float:
        return self.decision.target[1]

    @cached_property
    def costs(self) -> CostMatrix:
        cost = self.price(self.decision.cost)
        return CostMatrix(0.0, 0.0, cost, cost - self.price(self.decision.gain) * self.factor)

    def chance(self, forecast: Forecast) -> Floats:
        below = ContinuousForecast.expect(forecast).chance_below(self.naive_threshold, inclusive=self.rising)
        return 1 - below if self.rising else below

    def leaning(self, raw: Forecast) -> Floats:
        spread = ContinuousForecast.expect(raw).spread
        beyond = (raw.point - self.naive_threshold) / np.where(spread > 0, spread, 1)
        return beyond if self.rising else -beyond

    def beyond_supplied(self, raw: Forecast) -> int:
        with np.errstate(divide="ignore", invalid="ignore"):
            chance = np.divide(self.costs.waste, self.costs.waste + self.costs.benefit)
        return ContinuousForecast.expect(raw).extrapolated(1 - chance if self.rising else chance)

    def happened(self, outcome: Floats) -> Mask:
        _, target = self.decision.target
        return outcome > target if self.rising else outcome < target

    def naive(self, forecast: Forecast) -> Array:
        return self.happened(forecast.point).view(np.int8)

    @property
    def ratio(self) -> CostRatio:
        return CostRatio.between(self.decision.gain, self.decision.cost)
