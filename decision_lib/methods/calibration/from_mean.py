"""Where outcomes lie about a forecast, and how widely, when its mean is all that is known."""

from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats, as_array
from decision_lib.core.value import Value
from decision_lib.methods.calibration.losses import behind_the_best, first_as_good

FEWEST_ROWS = 20
MOST_ROWS = 20_000
POWERS = np.linspace(0, 1, 41).round(3)
OFFSETS = np.geomspace(1e-4, 3, 14)  # over the typical location
WILD = 0.002  # the share of rows whose errors may be slips
TOLERANCE = 1.5  # paired standard errors of a loss, which is about 3 of a parameter


class FromMean(Value):
    """location = intercept + slope · mean, and scale = (max(location, 0) + offset)^power.

    The slope is 0 or more and the power at most 1, so that no quantile above 0 falls as the mean rises.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> mean, noise = rng.lognormal(3, 1, 20_000), rng.normal(size=20_000)
    >>> [round(FromMean.fit(mean, mean + sd * noise, np.ones(20_000)).power, 1) for sd in (5, mean**0.5, mean / 4)]
    [0.0, 0.5, 1.0]
    """

    intercept: float = 0.0
    slope: float = 1.0
    offset: float = 0.0
    power: float = 0.0

    @classmethod
    def fit(cls, mean: Floats, outcome: Floats, weight: Floats) -> Self:
        """Return the mean as it stands with one scale, unless a line, a power or both are clearly likelier."""
        if len(mean) < FEWEST_ROWS or np.ptp(mean) == 0:
            return cls()
        spaced = np.lexsort((outcome, mean))[:: -(-len(mean) // MOST_ROWS)]
        rows = mean[spaced], outcome[spaced], weight[spaced]
        lined, growing = cls()._with_line(*rows), cls()._with_power(*rows)
        both = lined._with_power(*rows)._with_line(*rows)._with_power(*rows)
        fits = (cls(), growing._with_power(*rows), lined, both)
        losses = np.array([fit._loss(*rows) for fit in fits])
        return fits[first_as_good(*behind_the_best(losses, weight[spaced]), TOLERANCE)]

    def location(self, mean: Floats) -> Floats:
        return self.intercept + self.slope * mean

    def scale(self, mean: Floats) -> Floats:
        return as_array((self.location(mean).clip(0) + self.offset) ** self.power)

    def standardised(self, mean: Floats, outcome: Floats) -> Floats:
        return (outcome - self.location(mean)) / self.scale(mean)

    def _with_line(self, mean: Floats, outcome: Floats, weight: Floats) -> Self:
        slope, intercept = robust_line(mean, outcome, weight, self.scale(mean)).tolist()
        if slope < 0:
            slope, intercept = 0.0, float(np.median(outcome))
        return self.replace(slope=slope, intercept=intercept)

    def _with_power(self, mean: Floats, outcome: Floats, weight: Floats) -> Self:
        """Return the offset and power with the least mean(ln scale) + ln mean(|z|), which is Laplace's likelihood."""
        size, z = self.location(mean).clip(0), np.abs(self.standardised(mean, outcome))
        weight = weight * (z <= np.quantile(z, 1 - WILD))
        errors = weight * z * self.scale(mean)
        if not (errors.any() and weight @ size):
            return self
        offsets = OFFSETS * np.average(size, weights=weight)
        _, band = np.unique(np.floor(np.log(size + offsets[0]) / 0.1), return_inverse=True)
        logs = np.log(np.bincount(band, size) / np.bincount(band) + offsets[:, None])  # by offset and band
        logs -= (logs @ np.bincount(band, weight) / weight.sum())[:, None]
        mean_z = np.exp(-POWERS[:, None, None] * logs) @ np.bincount(band, errors)
        power, offset = np.unravel_index(mean_z.argmin(), mean_z.shape)
        return self.replace(offset=float(offsets[offset]), power=float(POWERS[power]))

    def _loss(self, mean: Floats, outcome: Floats, weight: Floats) -> Floats:
        """Return −ln of Laplace's density, in which the wildest rows count as the next wildest."""
        z = self.standardised(mean, outcome)
        distance = np.abs(z - weighted_quantile(z, 0.5, weight))
        distance = np.minimum(distance, np.quantile(distance, 1 - WILD))
        usual = np.average(distance, weights=weight) or 1e-100
        return as_array(np.log(usual * self.scale(mean)) + distance / usual)


def weighted_quantile(values: Floats, levels: float | Floats, weight: Floats) -> Floats:
    return as_array(np.quantile(values, levels, weights=weight, method="inverted_cdf"))


def robust_line(x: Floats, y: Floats, weight: Floats, scale: Floats) -> Floats:
    """Return the slope and intercept of Huber's regression, which heavy tails do not throw."""
    scale = np.maximum(scale, np.quantile(scale, 0.1))  # or a few tiny sds would carry the whole fit
    line = np.array([1.0, np.median(y - x)])
    for _ in range(8):
        size = np.abs(y - np.polyval(line, x)) / scale
        cut = 2 * np.median(size)
        if cut == 0 or np.ptp(x) == 0:
            break
        w = weight / scale**2 * (cut / np.maximum(size, cut))
        dx = x - np.average(x, weights=w)
        slope = (w * dx) @ (y - np.average(y, weights=w)) / ((w * dx) @ dx)
        line = np.array([slope, np.average(y - slope * x, weights=w)])
    return line
