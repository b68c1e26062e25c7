"""Forecasts of an amount that is often exactly zero."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask, as_array
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import ByRow, ContinuousForecast


@dataclass(frozen=True)
class Hurdle(ContinuousForecast):
    """With some chance, an amount that is `least` or more; otherwise 0.

    Examples
    --------
    One day in five has an order, of about 50:

    >>> from decision_lib.methods.forecasts.location_scale import LocationScale
    >>> forecast = Hurdle(np.array([0.2]), LocationScale(np.array([50.0]), np.array([5.0])), least=1)
    >>> [round(each.item()) for each in (forecast.mean, forecast.quantile(0.75), forecast.quantile(0.9))]
    [10, 0, 50]
    """

    chance: Floats
    amount: ContinuousForecast
    least: float

    has_atoms = True

    @property
    def point(self) -> Floats:
        return self.mean

    @cached_property
    def mean(self) -> Floats:
        return self.expected_shortfall(0.0)

    @property
    def spread(self) -> Floats:
        return as_array(np.sqrt(self.chance * self.amount.spread**2 + self.mean**2 * (1 / self.chance - 1)))

    def quantile(self, level: ByRow) -> Floats:
        within = 1 - (1 - level) / self.chance
        return np.where(within > 0, np.maximum(self.amount.quantile(within.clip(1e-12)), self.least), 0.0)

    def chance_below(self, value: ByRow, *, inclusive: bool) -> Floats:
        below = np.less_equal if inclusive else np.less
        of_amount = below(self.least, value) * self.amount.chance_below(value, inclusive=inclusive)
        return as_array(below(0, value) - self.chance * (below(0, value) - of_amount))

    def expected_shortfall(self, quantity: ByRow) -> Floats:
        reach = np.maximum(quantity, self.least)
        of_amount = self.amount.expected_shortfall(reach) + reach - quantity
        return as_array(self.chance * of_amount + (1 - self.chance) * np.maximum(-quantity, 0))

    def take(self, index: Ints | Mask) -> Self:
        return replace(self, chance=self.chance[index], amount=self.amount.take(index))
