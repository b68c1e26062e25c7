"""Calibrators for a mean, with or without an sd."""

from typing import Literal, Self

import numpy as np
from pydantic import JsonValue
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.core.cached import cached_property
from decision_lib.methods.calibration.base import Method
from decision_lib.methods.calibration.from_mean import FromMean, robust_line
from decision_lib.methods.calibration.losses import pinball_loss
from decision_lib.methods.calibration.zeros import Zeros
from decision_lib.methods.forecasts.base import ContinuousForecast, Forecast
from decision_lib.methods.forecasts.location_scale import Empirical, LocationScale

MOST_RESIDUALS = 1000
LEAST_SHARE_OF_ZEROS = 0.05
FEWEST_AMOUNTS = 10


class Scale(Method):
    """Multiplies the sd by the root of the mean of ((y − mean) / sd)², which makes that mean 1.

    Examples
    --------
    >>> Scale.fit(LocationScale(np.zeros(2), np.ones(2)), np.array([-3.0, 3.0]), np.ones(2)).factor
    3.0
    """

    method: Literal["scale"] = "scale"
    can_shift = False
    factor: float

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        forecast = LocationScale.expect(forecast)
        unsure = (forecast.scale > 0) & (weight > 0)
        z = (outcome - forecast.location)[unsure] / forecast.scale[unsure]
        return cls(factor=np.sqrt(np.average(z**2, weights=weight[unsure])) if unsure.any() else 1.0)

    def apply(self, forecast: Forecast) -> LocationScale:
        forecast = LocationScale.expect(forecast)
        return LocationScale(forecast.location, forecast.scale * self.factor)


class Residual(Method):
    """y = intercept + slope · mean + sd^power · z, with z as it fell on the validation rows.

    A row with no sd keeps its mean, and takes the scale that such rows turned out to need. Where no row has one, the
    line and the scale are those of `FromMean`. Where many outcomes are zero and none is negative, the zeros are set
    apart if that lowers the pinball loss, and all this describes the other outcomes.

    Examples
    --------
    A model without an sd, which falls short by 1, 2, 3 and 10:

    >>> forecast = LocationScale(np.full(4, 20.0), np.zeros(4))
    >>> fitted = Residual.fit(forecast, np.array([21.0, 22, 23, 30]), np.ones(4)).apply(forecast)
    >>> float(fitted.quantile(0.5)[0]), float(fitted.mean[0])
    (22.0, 24.0)
    """

    method: Literal["residual"] = "residual"
    intercept: float = 0.0
    slope: float = 1.0
    power: float = 1.0
    scale_without_sd: float = 1.0
    whole_numbers: bool = False
    from_mean: FromMean | None = None
    zeros: Zeros | None = None
    residuals: tuple[float, ...]
    shares: tuple[float, ...]

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        forecast, some = LocationScale.expect(forecast), outcome > 0
        together = cls._fit(forecast, outcome, weight)
        if outcome.min() < 0 or some.sum() < FEWEST_AMOUNTS or np.average(~some, weights=weight) < LEAST_SHARE_OF_ZEROS:
            return together
        amounts = cls._fit(forecast.take(some), outcome[some], weight[some])
        apart = amounts.replace(zeros=Zeros.fit(forecast.location, outcome, weight))
        return min(together, apart, key=lambda fit: float(pinball_loss(fit.apply(forecast), outcome) @ weight))

    @classmethod
    def _fit(cls, forecast: LocationScale, outcome: Floats, weight: Floats) -> Self:
        unsure = (forecast.scale > 0) & (weight > 0)
        whole = bool(np.all(outcome % 1 == 0))
        if unsure.sum() < 3:
            from_mean = FromMean.fit(forecast.location, outcome, weight)
            z = from_mean.standardised(forecast.location, outcome)
            return cls(power=0.0, whole_numbers=whole, from_mean=from_mean, **_thinned(z, weight))
        mean, sd, y, w = forecast.location[unsure], forecast.scale[unsure], outcome[unsure], weight[unsure]
        power = _power_of_sd(y - np.polyval(robust_line(mean, y, w, np.ones(len(y))), mean), sd, w)
        slope, intercept = robust_line(mean, y, w, sd**power)
        z = (y - intercept - slope * mean) / sd**power
        stray = np.abs(outcome - forecast.location)[~unsure] @ weight[~unsure] / (weight[~unsure].sum() or 1)
        scale_without_sd = stray / (np.average(np.abs(z), weights=w) or 1)
        line = {"intercept": intercept, "slope": slope}
        return cls(**line, power=power, scale_without_sd=scale_without_sd, whole_numbers=whole, **_thinned(z, w))

    def apply(self, forecast: Forecast) -> ContinuousForecast:
        forecast = LocationScale.expect(forecast)
        mean, unsure = forecast.location, forecast.scale > 0
        if self.from_mean:
            location, scale = self.from_mean.location(mean), self.from_mean.scale(mean)
        else:
            location = np.where(unsure, self.intercept + self.slope * mean, mean)
            scale = np.where(unsure, forecast.scale**self.power, self.scale_without_sd)
        amount = LocationScale(location, scale, self._shape, self.whole_numbers)
        return self.zeros.beside(amount, mean) if self.zeros else amount

    @property
    def parameters(self) -> dict[str, JsonValue]:
        shown = {name: value for name, value in super().parameters.items() if value is not None and name != "from_mean"}
        return shown | (self.from_mean.model_dump() if self.from_mean else {})

    @cached_property
    def _shape(self) -> Empirical:
        return Empirical(np.array(self.residuals), np.array(self.shares))


def _power_of_sd(residual: Floats, sd: Floats, weight: Floats) -> float:
    """Return the slope of ln |residual| on ln sd, within 0 to 1.5, or 1 unless three standard errors from it."""
    usable = residual != 0
    x, y, w = np.log(sd[usable]), np.log(np.abs(residual[usable])), weight[usable]
    if len(x) < 20 or np.ptp(x) < 1e-9:
        return 1.0
    dx, dy = x - np.average(x, weights=w), y - np.average(y, weights=w)
    slope = (w * dx) @ dy / ((w * dx) @ dx)
    standard_error = np.linalg.norm(w * dx * (dy - slope * dx)) / ((w * dx) @ dx)
    return float(np.clip(slope, 0, 1.5)) if abs(slope - 1) > 3 * standard_error else 1.0


def _thinned(z: Floats, weight: Floats) -> dict[str, list[float]]:
    """Return the distinct residuals with their shares; many are pooled in bins that are finest in the tails."""
    values, tie = np.unique(z[weight > 0], return_inverse=True)
    shares = np.bincount(tie, weight[weight > 0]) / weight.sum()
    if len(values) > MOST_RESIDUALS:
        depth = special.logit((np.cumsum(shares) - shares / 2).clip(1e-15, 1 - 1e-15))
        _, pool = np.unique(np.floor(depth / np.ptp(depth) * MOST_RESIDUALS), return_inverse=True)
        values, shares = np.bincount(pool, shares * values) / np.bincount(pool, shares), np.bincount(pool, shares)
    return {"residuals": values.tolist(), "shares": shares.tolist()}
