"""Forecasts of a count."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import ByRow, ContinuousForecast

MOST_HALVINGS = 64
TABULATED = 128


class NegativeBinomial(NamedTuple):
    """With the chance `share`, a count N of mean `rate` and variance rate + rate² / size; otherwise 0.

    A large size makes it Poisson's. The counts k below are whole numbers.
    """

    share: Floats
    rate: Floats
    size: Floats

    @property
    def mean(self) -> Floats:
        return self.share * self.rate

    @property
    def sd(self) -> Floats:
        return np.asarray(np.sqrt(self.mean * (1 + self.rate / self.size + self.rate - self.mean)))

    def take(self, index: Ints) -> NegativeBinomial:
        return NegativeBinomial(self.share[index], self.rate[index], self.size[index])

    def log_chance(self, k: Floats) -> Floats:
        """ln P(Y = k)."""
        log_none = -self.size * np.log1p(self.rate / self.size)
        ways = special.gammaln(k + self.size) - special.gammaln(self.size) - special.gammaln(k + 1)
        some = np.log(self.share) + log_none + ways - k * np.log1p(self.size / self.rate)
        return np.where(k > 0, some, np.log(1 - self.share + self.share * np.exp(log_none) + 1e-300))

    def chance_above(self, k: Floats) -> Floats:
        """P(Y > k)."""
        return np.where(k < 0, 1.0, self.share * self._tail(k + 1, self.size))

    def mass_above(self, k: Floats) -> Floats:
        """E[Y · 1(Y > k)]. Weighted by itself, N is 1 more than a count whose size is 1 more."""
        return self.mean * self._tail(k, self.size + 1)

    def _tail(self, k: Floats, size: Floats) -> Floats:
        return np.where(k > 0, special.betainc(np.maximum(k, 1), size, self.rate / (self.rate + self.size)), 1.0)


OfCount: TypeAlias = Callable[[NegativeBinomial, Floats], Floats]


@dataclass(frozen=True)
class CountForecast(ContinuousForecast):
    """Rows share a few distributions, so the dear functions are worked out once for each.

    Examples
    --------
    Poisson demand of 0.05 and of 1.5 a day:

    >>> poisson = NegativeBinomial(share=np.ones(2), rate=np.array([0.05, 1.5]), size=np.full(2, 1e9))
    >>> forecast = CountForecast(poisson, which=np.array([0, 1, 1]))
    >>> forecast.quantile(0.9).tolist(), forecast.chance_below(0, inclusive=True).round(2).tolist()
    ([0.0, 3.0, 3.0], [0.95, 0.22, 0.22])
    """

    distributions: NegativeBinomial
    which: Ints  # each row's
    _tables: dict[OfCount, Floats] = field(default_factory=dict, compare=False, repr=False)

    has_atoms = True

    @property
    def point(self) -> Floats:
        return self.mean

    @cached_property
    def mean(self) -> Floats:
        return self.distributions.mean[self.which]

    @property
    def spread(self) -> Floats:
        return self.distributions.sd[self.which]

    def quantile(self, level: ByRow) -> Floats:
        if isinstance(level, np.ndarray) and len(level):
            return self._bisected(level, self.quantile(level.min()) - 1, self.quantile(level.max()))
        each = replace(self, which=np.arange(len(self.distributions.rate)))
        levels = np.full(len(each.which), np.max(level, initial=0))
        cantelli = np.ceil(each.mean + each.spread * np.sqrt(levels / (1 - levels)))
        return each._bisected(levels, np.full(len(levels), -1.0), cantelli)[self.which]

    def chance_below(self, value: ByRow, *, inclusive: bool) -> Floats:
        return 1 - self._at(NegativeBinomial.chance_above, np.floor(value) if inclusive else np.ceil(value) - 1)

    def expected_shortfall(self, quantity: ByRow) -> Floats:
        k = np.floor(quantity)
        return self._at(NegativeBinomial.mass_above, k) - quantity * self._at(NegativeBinomial.chance_above, k)

    def take(self, index: Ints | Mask) -> Self:
        return replace(self, which=self.which[index])

    def _bisected(self, level: Floats, low: Floats, high: Floats) -> Floats:
        """Return the least count that covers each row's level, given one that does not and one that does."""
        rows = np.arange(len(level))
        for _ in range(MOST_HALVINGS):
            if not len(rows := rows[high[rows] - low[rows] > 1]):
                break
            middle = np.floor((low[rows] + high[rows]) / 2)
            covers = self.take(rows).chance_below(middle, inclusive=True) >= level[rows]
            low[rows], high[rows] = np.where(covers, low[rows], middle), np.where(covers, middle, high[rows])
        return np.asarray(high)

    def _at(self, function: OfCount, k: ByRow) -> Floats:
        """Return a function at each row's count. Small counts are looked up in a table that is filled as needed."""
        if function not in self._tables:
            self._tables[function] = np.full(TABULATED * len(self.distributions.rate), np.nan)
        table, k = self._tables[function], np.broadcast_to(np.maximum(k, -1), self.which.shape)
        size = len(self.distributions.rate)
        place = np.minimum(k + 1, TABULATED - 1).astype(np.intp) * size + self.which
        if np.isnan(values := table[place]).any():
            new = np.unique(place[np.isnan(values)])
            table[new] = function(self.distributions.take(new % size), new // size - 1.0)
            values = table[place]
        large = np.flatnonzero(k >= TABULATED - 1)
        values[large] = function(self.distributions.take(self.which[large]), k[large])
        return np.asarray(values)
