"""How the chance of any demand at all rises with the forecast."""

from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats, as_array
from decision_lib.core.value import Value
from decision_lib.methods.calibration.logistic import rising_softplus
from decision_lib.methods.calibration.posterior import Cells, Prior, posterior_mode
from decision_lib.methods.forecasts.base import ByRow, ContinuousForecast
from decision_lib.methods.forecasts.hurdle import Hurdle

LOG_OFFSET = Prior(-4, 2, -12, 6)  # of what a mean of zero or less stands for, over the typical mean
LOG_SHARPNESS = Prior(1, 1, 0, 3)


def saturating(log_u: Floats, sharpness: ByRow) -> Floats:
    """Return (1 + u⁻ᵏ)^(−1/k): the logistic curve at a sharpness k of 1, and min(u, 1) as that grows.

    >>> saturating(np.log([0.5, 2]), sharpness=20).round(3).tolist()
    [0.5, 1.0]
    """
    return as_array(np.exp(-rising_softplus(-sharpness * log_u) / sharpness).clip(1e-100))


def typical_mean(mean: Floats, weight: Floats) -> float:
    return float(np.average(mean.clip(0), weights=weight)) or 1.0


class Zeros(Value):
    """P(y > 0) = saturating(u), with u = factor · (max(mean, 0) + offset)^power, at the posterior mode.

    Examples
    --------
    Orders are all of 50, so a mean of 10 stands for one chance in five:

    >>> mean = np.repeat([5.0, 10, 20], 1000)
    >>> outcome = 50.0 * (np.arange(3000) % 50 < mean)
    >>> Zeros.fit(mean, outcome, np.ones(3000)).chance_of_any(np.array([10.0])).round(2).item()
    0.2
    """

    factor: float
    offset: float
    power: float
    sharpness: float
    least: float
    """The smallest amount that is not zero."""

    @classmethod
    def fit(cls, mean: Floats, outcome: Floats, weight: Floats) -> Self:
        unit = typical_mean(mean, weight)
        cells = Cells.of(mean.clip(0) / unit, np.sign(outcome), weight)

        def log_chances(level: Floats, log_offset: Floats, power: Floats, log_sharpness: Floats) -> Floats:
            chance = saturating(level + power * np.log(cells.mean + np.exp(log_offset)), np.exp(log_sharpness))
            return as_array(np.log(np.where(cells.outcome, chance, 1 + 1e-6 - chance)))

        priors = Prior(-1, 5), LOG_OFFSET, Prior(0.5, 1, 0, 5), LOG_SHARPNESS
        level, log_offset, power, log_sharpness = posterior_mode(log_chances, cells.rows, *priors)
        curve = {"factor": np.exp(level) / unit**power, "offset": np.exp(log_offset) * unit, "power": power}
        return cls(**curve, sharpness=np.exp(log_sharpness), least=outcome[outcome > 0].min())

    def chance_of_any(self, mean: Floats) -> Floats:
        return saturating(np.log(self.factor) + self.power * np.log(mean.clip(0) + self.offset), self.sharpness)

    def beside(self, amount: ContinuousForecast, mean: Floats) -> Hurdle:
        return Hurdle(self.chance_of_any(mean), amount, self.least)
