"""What `threshold` and `go_no_go` share: one thing to do or not, and one event that happens or not."""

from abc import abstractmethod
from typing import Self

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask, as_array, looked_up
from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.problems.base import TIE, Problem
from decision_lib.methods.problems.capabilities import CostMatrix, OfOutcome, Rate


def cost_threshold(waste: float, benefit: float) -> float:
    """Return the probability above which acting is cheaper than not acting (Elkan 2001).

    Acting on a row whose event has the chance p saves p · benefit − (1 − p) · waste, which is positive above
    waste / (waste + benefit).

    Examples
    --------
    >>> round(cost_threshold(waste=1, benefit=20), 3)
    0.048
    """
    return waste / (waste + benefit)


class TwoWay(Problem):
    counts_gains = False

    @property
    def rising(self) -> bool:
        return True

    @property
    def discrete(self) -> Self:
        return self

    @property
    def two_way(self) -> Self:
        return self

    @property
    @abstractmethod
    def costs(self) -> CostMatrix: ...

    @property
    @abstractmethod
    def naive_threshold(self) -> float: ...

    @property
    @abstractmethod
    def examples(self) -> tuple[float, ...]: ...

    @abstractmethod
    def chance(self, forecast: Forecast) -> Floats: ...

    @abstractmethod
    def happened(self, outcome: Floats) -> Mask: ...

    def action_named(self, name: str) -> float | None:
        """Where the event is "0" or "no", that label could name the event or say "not done", so it names nothing."""
        passive = (self.actions[0], "0", "no", "no go", "no-go", *self.classes[:1])
        active = (self.actions[1], "1", "yes", *self.classes[1:])
        if label_key(name) in self.actions:
            return self.actions.index(label_key(name))
        fits = [label_key(name) in map(label_key, filter(None, labels)) for labels in (passive, active)]
        return fits.index(True) if sum(fits) == 1 else None

    def check_costs(self) -> None:
        if not self.cost_columns and self.costs.waste == 0 == self.costs.benefit:
            raise InputError("decision: both actions cost the same whatever happens, so there is nothing to decide.")

    def gain(self, forecast: Forecast) -> Floats:
        return self.chance(forecast) * (self.costs.benefit + self.costs.waste) - self.costs.waste

    def bayes(self, forecast: Forecast) -> Array:
        return as_array(self.gain(forecast) > TIE * np.abs(self.costs.waste)).view(np.int8)

    def expected_cost(self, forecast: Forecast, action: Array) -> Floats:
        costs = self.costs
        passive = costs.true_negative + self.chance(forecast) * (costs.false_negative - costs.true_negative)
        return as_array(passive - action * self.gain(forecast))

    def doubt(self, forecast: Forecast, action: Array) -> Floats:
        return as_array(np.abs(action - self.chance(forecast)))

    def state(self, outcome: Floats) -> Array:
        return self.happened(outcome).view(np.int8)

    def chances(self, forecast: Forecast) -> Floats:
        chance = self.chance(forecast)
        return np.stack([1 - chance, chance])

    def leaning(self, raw: Forecast) -> Floats:
        return raw.ranking

    def cheapest(self, outcome: Floats) -> Array:
        return np.where(self.happened(outcome), self.costs.benefit > 0, self.costs.waste < 0).view(np.int8)

    def best_action(self, state: int) -> int:
        return state

    def cost(self, action: Array, outcome: Floats) -> Floats:
        cell = 2 * action + self.state(outcome)
        if self.cost_columns:
            return as_array(np.choose(cell, list(map(as_array, self.costs))))
        return looked_up(np.array(self.costs, float), cell)

    def error(self, action: Array, outcome: Floats) -> Mask:
        return as_array(action != self.state(outcome))

    def cost_range(self) -> tuple[float, float]:
        return min(float(np.min(cost)) for cost in self.costs), max(float(np.max(cost)) for cost in self.costs)

    def widest_difference(self) -> float:
        return float(max(np.max(np.abs(self.costs.waste)), np.max(np.abs(self.costs.benefit))))

    def rates(self, action: Array) -> dict[str, Rate]:
        acted = action == 1
        return {
            "false_positive_rate": Rate(lambda _: acted, given=self._did_not_happen),
            "false_negative_rate": Rate(lambda _: ~acted, given=self.happened),
        }

    def _did_not_happen(self, outcome: Floats) -> Mask:
        return ~self.happened(outcome)

    def promise(self, forecast: Forecast) -> tuple[Floats, OfOutcome]:
        return self.chance(forecast), self.happened

    @property
    def critical_chance(self) -> float | None:
        if self.cost_columns or self.costs.waste < 0 or self.costs.benefit <= 0:
            return None
        return cost_threshold(float(self.costs.waste), float(self.costs.benefit))

    @property
    def always_best(self) -> str | None:
        if self.cost_columns:
            return None
        if self.costs.waste >= 0 >= self.costs.benefit:
            return self.actions[0]
        return self.actions[1] if self.costs.waste <= 0 <= self.costs.benefit else None
