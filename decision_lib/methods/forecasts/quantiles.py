"""Forecasts given as a few quantiles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints, Mask, as_array, looked_up
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import ByRow, ContinuousForecast, Forecast, scatter


@dataclass(frozen=True)
class QuantileForecast(ContinuousForecast):
    """Linear between the given levels, with an exponential tail through the outer two quantiles on each side."""

    levels: Floats
    values: Floats  # rows by levels, never falling along a row

    @cached_property
    def point(self) -> Floats:
        return self.quantile(0.5)

    @cached_property
    def mean(self) -> Floats:
        lowest = self.values[:, 0]
        return as_array(lowest + self.expected_shortfall(lowest) - self.levels[0] * self._lower_tail)

    @property
    def spread(self) -> Floats:
        width = special.ndtri(self.levels[-1]) - special.ndtri(self.levels[0])
        central = self.levels[0] <= 0.1 and self.levels[-1] >= 0.9
        if central:
            return as_array((self.quantile(0.9) - self.quantile(0.1)) / (2 * special.ndtri(0.9)))
        return as_array((self.values[:, -1] - self.values[:, 0]) / width)

    def quantile(self, level: ByRow) -> Floats:
        first, last = self.levels[0], self.levels[-1]
        segment = (np.searchsorted(self.levels, level, "right") - 1).clip(0, len(self.levels) - 2)
        along = (np.clip(level, first, last) - looked_up(self.levels, segment)) / looked_up(
            np.diff(self.levels), segment
        )
        start, end = self._ends(segment)
        inner = np.where(along == 1, end, start + along * (end - start))
        below = self._lower_tail * np.log(np.minimum(level, first) / first)
        above = self._upper_tail * np.log((1 - last) / (1 - np.maximum(level, last)))
        return as_array(inner + below + above)

    def chance_below(self, value: ByRow, *, inclusive: bool) -> Floats:
        value = np.broadcast_to(value, len(self.values), subok=True)
        under = self.values <= value[:, None] if inclusive else self.values < value[:, None]
        passed = under.sum(axis=1, dtype=np.int16).astype(np.intp)  # which is faster than adding long integers
        segment = (passed - 1).clip(0, len(self.levels) - 2)
        start, end = self._ends(segment)
        inner = looked_up(self.levels, segment) + looked_up(np.diff(self.levels), segment) * _over(
            value - start, end - start
        )
        below = self.levels[0] * _decay(self.values[:, 0] - value, self._lower_tail)
        above = 1 - (1 - self.levels[-1]) * _decay(value - self.values[:, -1], self._upper_tail)
        return as_array(np.select([passed == 0, passed == len(self.levels)], [below, above], inner))

    def expected_shortfall(self, quantity: ByRow) -> Floats:
        gap = self.values - np.reshape(quantity, (-1, 1))
        start, end = gap[:, :-1], gap[:, 1:]
        inner = np.where(start >= 0, (start + end) / 2, _over(np.maximum(end, 0) ** 2 / 2, end - start))
        lowest, highest = np.maximum(gap[:, 0], 0), gap[:, -1]
        below = lowest - self._lower_tail * (1 - _decay(lowest, self._lower_tail))
        above = np.maximum(highest, 0) + self._upper_tail * _decay(-highest, self._upper_tail)
        return as_array(inner @ np.diff(self.levels) + self.levels[0] * below + (1 - self.levels[-1]) * above)

    def extrapolated(self, level: ByRow) -> int:
        beyond = (level < self.levels[0] - 1e-9) | (level > self.levels[-1] + 1e-9)
        return int(np.count_nonzero(np.broadcast_to(beyond, len(self.values))))

    def take(self, index: Ints | Mask) -> Self:
        return type(self)(self.levels, self.values[index])

    @classmethod
    def stitch(cls, parts: Sequence[Self], rows: Sequence[Ints]) -> Forecast:
        if all(type(part) is cls and np.array_equal(part.levels, parts[0].levels) for part in parts):
            return cls(parts[0].levels, scatter([part.values for part in parts], rows))
        return super().stitch(parts, rows)

    @cached_property
    def _lower_tail(self) -> Floats:
        return as_array((self.values[:, 1] - self.values[:, 0]) * _tail_length(self.levels[0], self.levels[1]))

    @cached_property
    def _upper_tail(self) -> Floats:
        length = _tail_length(1 - self.levels[-1], 1 - self.levels[-2])
        return as_array((self.values[:, -1] - self.values[:, -2]) * length)

    def _ends(self, segment: Ints) -> tuple[Floats, Floats]:
        rows = np.arange(len(self.values)) if np.ndim(segment) else slice(None)
        return self.values[rows, segment], self.values[rows, segment + 1]


@dataclass(frozen=True)
class Rounded(ContinuousForecast):
    """A whole number: the nearest to an amount of which there are many quantiles.

    Its expectations are those of the rounded quantiles, so they place each step half way between two levels.

    Examples
    --------
    >>> forecast = Rounded(QuantileForecast(np.array([0.1, 0.9]), np.array([[0.0, 2.0]])))
    >>> forecast.quantile(0.6).item(), forecast.chance_below(1, inclusive=True).round(2).item()
    (1.0, 0.7)
    """

    amount: QuantileForecast

    has_atoms = True

    @cached_property
    def point(self) -> Floats:
        return self.quantile(0.5)

    @cached_property
    def mean(self) -> Floats:
        return as_array(self._values @ self._shares)

    @property
    def spread(self) -> Floats:
        return self.amount.spread

    def quantile(self, level: ByRow) -> Floats:
        return nearest_whole(self.amount.quantile(level))

    def chance_below(self, value: ByRow, *, inclusive: bool) -> Floats:
        return self.amount.chance_below(np.floor(value) + 0.5 if inclusive else np.ceil(value) - 0.5, inclusive=True)

    def expected_shortfall(self, quantity: ByRow) -> Floats:
        pairs = zip(self._values.T, self._shares, strict=True)
        return as_array(sum(share * np.maximum(value - quantity, 0) for value, share in pairs))

    def take(self, index: Ints | Mask) -> Self:
        return type(self)(self.amount.take(index))

    @classmethod
    def stitch(cls, parts: Sequence[Self], rows: Sequence[Ints]) -> Forecast:
        amount = all(type(part) is cls for part in parts) and QuantileForecast.stitch(
            [own.amount for own in parts], rows
        )
        return cls(amount) if isinstance(amount, QuantileForecast) else super().stitch(parts, rows)

    @cached_property
    def _values(self) -> Floats:
        return nearest_whole(self.amount.values)

    @cached_property
    def _shares(self) -> Floats:
        levels = self.amount.levels
        return np.diff((levels[:-1] + levels[1:]) / 2, prepend=0, append=1)


def nearest_whole(amount: Floats) -> Floats:
    return as_array(np.ceil(amount - 0.5) + 0.0)  # adding 0 turns −0 into 0


def _tail_length(outer: float, inner: float) -> float:
    """Return the scale of an exponential lower tail, in gaps between two levels' quantiles.

    A level beyond the median says nothing of this tail, which then starts with a normal distribution's density.
    """
    if inner <= 0.5:
        return float(1 / np.log(inner / outer))
    z = special.ndtri(outer)
    return float(outer * np.sqrt(2 * np.pi) * np.exp(z * z / 2) / (special.ndtri(inner) - z))


def _over(numerator: Floats, denominator: Floats) -> Floats:
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)


def _decay(distance: Floats, scale: Floats) -> Floats:
    """The share of an exponential tail that lies beyond a distance."""
    return np.where(scale > 0, np.exp(-_over(np.maximum(distance, 0), scale)), 0.0)
