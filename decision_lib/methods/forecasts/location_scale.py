"""Forecasts of the form location + scale · z, where z has one shape for all rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints, Mask, as_array, looked_up
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import ByRow, ContinuousForecast


@dataclass(frozen=True)
class Normal:
    mean = 0.0
    spread = 1.0

    def quantile(self, level: ByRow) -> Floats:
        return as_array(special.ndtri(level))

    def chance_below(self, z: Floats, *, inclusive: bool) -> Floats:
        return as_array(special.ndtr(z))

    def expected_shortfall(self, z: Floats) -> Floats:
        return as_array(np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - z * special.ndtr(-z))


@dataclass(frozen=True)
class Empirical:
    """Rising values, each with its share of the probability."""

    values: Floats
    shares: Floats

    @cached_property
    def mean(self) -> float:
        return float(self.values @ self.shares)

    @cached_property
    def spread(self) -> float:
        return float(np.sqrt((self.values - self.mean) ** 2 @ self.shares))

    @cached_property
    def _below(self) -> Floats:
        return np.concatenate([[0.0], np.cumsum(self.shares)[:-1], [1.0]])

    @cached_property
    def _mass_above(self) -> Floats:
        return np.append(np.cumsum((self.values * self.shares)[::-1])[::-1], 0.0)

    def quantile(self, level: ByRow) -> Floats:
        return looked_up(self.values, np.searchsorted(self._below[1:], level - 1e-12))

    def chance_below(self, z: Floats, *, inclusive: bool) -> Floats:
        # The slack undoes the rounding in (quantile − location) / scale, which would step over an atom.
        slack = 1e-9 * (np.abs(z) + self.spread) * (1 if inclusive else -1)
        return looked_up(self._below, np.searchsorted(self.values, z + slack, "right" if inclusive else "left"))

    def expected_shortfall(self, z: Floats) -> Floats:
        first_above = np.searchsorted(self.values, z, "right")
        return as_array(looked_up(self._mass_above, first_above) - z * (1 - looked_up(self._below, first_above)))


@dataclass(frozen=True)
class LocationScale(ContinuousForecast):
    """A scale of zero is a forecast with no doubt."""

    location: Floats
    scale: Floats
    shape: Normal | Empirical = field(default_factory=Normal)
    whole: bool = False  # outcomes are whole numbers, each standing for the half unit to either side

    @property
    def point(self) -> Floats:
        return self.location

    @cached_property
    def mean(self) -> Floats:
        return self.location + self.scale * self.shape.mean

    @property
    def spread(self) -> Floats:
        return self.scale * self.shape.spread

    def quantile(self, level: ByRow) -> Floats:
        return self.location + self.scale * self.shape.quantile(level)

    def chance_below(self, value: ByRow, *, inclusive: bool) -> Floats:
        certain = self.location <= value if inclusive else self.location < value
        if self.whole:
            value = np.floor(value) + 0.5 if inclusive else np.ceil(value) - 0.5
        return np.where(self.scale > 0, self.shape.chance_below(self._standardise(value), inclusive=inclusive), certain)

    def expected_shortfall(self, quantity: ByRow) -> Floats:
        certain = np.maximum(self.location - quantity, 0)
        return np.where(
            self.scale > 0, self.scale * self.shape.expected_shortfall(self._standardise(quantity)), certain
        )

    def take(self, index: Ints | Mask) -> Self:
        return replace(self, location=self.location[index], scale=self.scale[index])

    def _standardise(self, value: ByRow) -> Floats:
        return (value - self.location) / np.where(self.scale > 0, self.scale, 1.0)
