"""The calibrator for quantiles."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import JsonValue

from decision_lib.core.arrays import Floats, Ints, as_array
from decision_lib.methods.calibration.base import Method
from decision_lib.methods.calibration.from_mean import FromMean, weighted_quantile
from decision_lib.methods.calibration.losses import behind_the_best, first_as_good, pinball
from decision_lib.methods.forecasts.base import ContinuousForecast, Forecast, scatter
from decision_lib.methods.forecasts.quantiles import QuantileForecast, Rounded, nearest_whole
from decision_lib.tables.groups import rows_by_code

_TAIL = [0.001, 0.0025, 0.005, 0.01, 0.02, 0.035]
REMAPPED_LEVELS = np.round([*_TAIL, *np.arange(0.05, 0.96, 0.05), *(1 - level for level in reversed(_TAIL))], 4)
KINDS = ("apart", "lowest tied", "highest tied", "both ends tied", "all tied")  # of row, by its quantiles
FEWEST_OF_A_KIND = 20
TIED = 1e-3  # quantiles this close, in typical errors, are equal
RIGHTLY_TIED = 0.2  # where this share of outcomes equals its median, true quantiles tie as well
SUPPORT = 2000  # points, for the distribution of positions
ROUNDS = 10
TOLERANCE = 0.5  # in standard errors: what moving a given quantile must gain


class Ladder(NamedTuple):
    """Each row's quantiles as the rungs 0, 1, 2, …, with a straight line between them and beyond the ends.

    A position on it is the raw level on another scale, one that does not run out in the tails. Where an outer gap is
    nil, the line runs on by a typical error for each rung.
    """

    starts: Floats  # by stretch and row. The first stretch starts at the position −1
    widths: Floats
    kind: Ints  # in `KINDS`

    @classmethod
    def of(cls, forecast: QuantileForecast, typical_error: Floats) -> "Ladder":
        rungs = forecast.values.T
        gaps = np.diff(rungs, axis=0)
        tied = gaps <= TIED * typical_error
        below, above = (np.where(tied[end], typical_error, gaps[end]) for end in (0, -1))
        kind = tied[0] + 2 * tied[-1] + tied.all(axis=0)
        return cls(np.vstack([rungs[0] - below, rungs]), np.vstack([below, gaps, above]), kind)

    def position(self, value: Floats, *, highest: bool) -> Floats:
        """Return where each row's value lies: at the lowest or the highest of the rungs that it ties with."""
        stretch = (self.starts[1:] <= value if highest else self.starts[1:] < value).sum(axis=0)
        own = stretch, np.arange(len(value))
        return as_array(stretch - 1 + (value - self.starts[own]) / self.widths[own])

    def values(self, positions: Floats) -> Floats:
        """Return the values at some rising positions, by position and row."""
        return _uncrossed(map(self.value, positions))

    def value(self, position: float) -> Floats:
        stretch = int(np.clip(np.floor(position) + 1, 0, len(self.starts) - 1))
        return as_array(self.starts[stretch] + (position + 1 - stretch) * self.widths[stretch])

    def take(self, rows: Ints) -> "Ladder":
        return Ladder(self.starts[:, rows], self.widths[:, rows], self.kind[rows])


def _uncrossed(rising: Iterable[Floats]) -> Floats:
    """Rounding could cross two of them."""
    return np.stack(list(accumulate(rising, np.maximum)))


class Remap(Method):
    """Reads each quantile at the raw level that covered that share of the validation outcomes.

    With F a row's raw distribution and G that of F(y) over the rows, the quantile at level u is F⁻¹(G⁻¹(u)). An
    outcome that ties with a quantile lies somewhere from P(Y < y) to P(Y ≤ y) (Czado, Gneiting and Held 2009), and a
    whole number stands for the half unit to either side. Each of the `KINDS` of row has its own G. A quantile that
    the model gave stays where it is, unless moving it lowers its pinball loss.

    Examples
    --------
    A model spreads its quantiles over 0 to 100, and the outcomes fill 20 to 60:

    >>> forecast = QuantileForecast(np.array([0.1, 0.9]), np.tile([10.0, 90.0], (41, 1)))
    >>> round(Remap.fit(forecast, np.arange(20.0, 61), np.ones(41)).parameters["raw level for 0.5"], 2)
    0.4

    Another says 40 at every level:

    >>> forecast = QuantileForecast(np.array([0.1, 0.9]), np.full((41, 2), 40.0))
    >>> Remap.fit(forecast, np.arange(20.0, 61), np.ones(41)).apply(forecast).quantile(0.9)[0].item()
    56.0
    """

    method: Literal["remap"] = "remap"
    levels: tuple[float, ...]
    raw_levels: tuple[float, ...]
    """Of all rows together. Policies of format 1 have nothing else, and read their quantiles at these."""
    positions: dict[str, tuple[float, ...]] = {}
    """On the `Ladder`, for each level and kind of row."""
    typical_error: float = 1.0
    growth: FromMean = FromMean()
    """Its scale, at a row's median, multiplies the typical error."""
    whole_numbers: bool = False

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        forecast, whole = QuantileForecast.expect(forecast), bool(np.all(outcome % 1 == 0))
        typical_error, growth = _errors_of_median(forecast, outcome, weight)
        unit, median = typical_error * growth.scale(forecast.point), forecast.point
        rows = _Rows(Ladder.of(forecast, unit), forecast.levels, outcome, weight, whole)
        new = np.abs(REMAPPED_LEVELS[:, None] - forecast.levels).min(axis=1) > 1e-6
        levels = np.union1d(REMAPPED_LEVELS[new], forecast.levels)
        pooled = rows.positions(levels)
        positions = dict.fromkeys(KINDS, pooled)
        for kind, name in enumerate(KINDS):
            own = np.flatnonzero(rows.ladder.kind == kind)
            if FEWEST_OF_A_KIND <= len(own) < len(outcome):
                positions[name] = rows.take(own).positions(levels)
            elif name == "all tied" and len(own) < len(outcome) and np.mean(outcome == median) < RIGHTLY_TIED:
                # Such rows are medians and no more, so the other rows' medians show how far to widen them.
                medians = QuantileForecast(forecast.levels, np.broadcast_to(median[:, None], forecast.values.shape))
                positions[name] = rows._replace(ladder=Ladder.of(medians, unit)).positions(levels)
        rungs = QuantileForecast(forecast.levels, np.tile(np.arange(0.0, len(forecast.levels)), (len(levels), 1)))
        return cls(
            levels=levels.tolist(),
            raw_levels=rungs.chance_below(pooled, inclusive=True).tolist(),
            positions={name: each.tolist() for name, each in positions.items()},
            typical_error=typical_error,
            growth=growth,
            whole_numbers=whole,
        )

    def apply(self, forecast: Forecast) -> ContinuousForecast:
        forecast, levels = QuantileForecast.expect(forecast), np.array(self.levels)
        if not self.positions:
            return QuantileForecast(levels, np.stack([forecast.quantile(u) for u in self.raw_levels]).T)
        ladder = Ladder.of(forecast, self.typical_error * self.growth.scale(forecast.point))
        rows = rows_by_code(ladder.kind) or {0: ladder.kind}
        parts = [map(ladder.take(own).value, self.positions[KINDS[kind]]) for kind, own in rows.items()]
        values = _uncrossed(scatter(own, list(rows.values())) for own in zip(*parts, strict=True))
        remapped = QuantileForecast(levels, values.T)
        return Rounded(remapped) if self.whole_numbers else remapped

    @property
    def parameters(self) -> dict[str, JsonValue]:
        pairs = zip(np.round(self.levels, 6).tolist(), self.raw_levels, strict=True)
        return {f"raw level for {level}": raw for level, raw in pairs if level in (0.1, 0.5, 0.9)}


class _Rows(NamedTuple):
    ladder: Ladder
    given_levels: Floats
    outcome: Floats
    weight: Floats
    whole: bool

    def take(self, rows: Ints) -> "_Rows":
        return self._replace(ladder=self.ladder.take(rows), outcome=self.outcome[rows], weight=self.weight[rows])

    def positions(self, levels: Floats) -> Floats:
        """Return where these shares of the outcomes lie, but hold each given quantile that is about as good."""
        low = self.ladder.position(self.outcome - self.whole / 2, highest=self.whole)
        high = self.ladder.position(self.outcome + self.whole / 2, highest=not self.whole)
        found = interval_quantiles(low, high, self.weight, levels)
        for rung, level in enumerate(self.given_levels):
            place = int(np.searchsorted(levels, level))
            [moved] = self.ladder.values(found[[place]])
            quantiles = np.array([self.ladder.starts[rung + 1], nearest_whole(moved) if self.whole else moved])
            means, errors = behind_the_best(pinball(quantiles, self.outcome, level), self.weight)
            if errors.any() and first_as_good(means, errors, TOLERANCE) == 0:
                found = np.concatenate([found[:place].clip(max=rung), [rung], found[place + 1 :].clip(min=rung)])
        return found


def _errors_of_median(forecast: QuantileForecast, outcome: Floats, weight: Floats) -> tuple[float, FromMean]:
    """Return their typical size and how it grows: on the rows whose quantiles are all equal, if there are enough."""
    flat = forecast.values[:, 0] == forecast.values[:, -1]
    own = flat | (np.count_nonzero(flat) < FEWEST_OF_A_KIND)
    median, outcome, weight = forecast.point[own], outcome[own], weight[own]
    growth = FromMean.fit(median, outcome, weight)
    return float(np.average(np.abs(outcome - median) / growth.scale(median), weights=weight)) or 1.0, growth


def interval_quantiles(low: Floats, high: Floats, weight: Floats, levels: Floats) -> Floats:
    """Return the quantiles of values that are known only to lie from `low` to `high`.

    Each row is first spread evenly over its interval, and then, `ROUNDS` times, in proportion to the distribution found
    so far. That is Turnbull's self-consistent estimate, stopped early to keep it smooth.

    Examples
    --------
    The rows that are known well show where the vague ones lie:

    >>> low, high = np.array([0.0, 0, 7, 7]), np.array([10.0, 10, 8, 8])
    >>> interval_quantiles(low, high, np.ones(4), np.array([0.1, 0.9])).round().tolist()
    [7.0, 8.0]
    """
    if np.all(high <= low):
        return weighted_quantile(low, levels, weight)
    parts = int(np.clip(10 * SUPPORT // len(low), 2, 100))
    spread = low + (high - low) * (np.arange(parts)[:, None] + 0.5) / parts
    points = weighted_quantile(spread.ravel(), (np.arange(SUPPORT) + 0.5) / SUPPORT, np.tile(weight, parts))
    first = np.searchsorted(points, low).clip(max=SUPPORT - 1)
    beyond = np.maximum(np.searchsorted(points, high, "right"), first + 1)  # each interval holds a point
    shares = np.full(SUPPORT, 1 / SUPPORT)
    for _ in range(ROUNDS):
        below = np.append(0, np.cumsum(shares))
        pull = weight / weight.sum() / np.maximum(below[beyond] - below[first], 1e-12)
        shares *= np.cumsum(np.bincount(first, pull, SUPPORT + 1) - np.bincount(beyond, pull, SUPPORT + 1))[:-1].clip(0)
    return weighted_quantile(points, levels, shares)
