"""The isotonic calibrator: the best map that never falls."""

from typing import Literal, Self

import numpy as np
from pydantic import JsonValue
from scipy import optimize

from decision_lib.core.arrays import Floats, looked_up
from decision_lib.core.cached import cached_property
from decision_lib.methods.calibration.base import Method
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.forecasts.classes import BinaryForecast


class Isotonic(Method):
    """The map f that never falls and has the least Σ w · (y − f(p))²: flat within pooled blocks, linear between them.

    Examples
    --------
    >>> forecast = BinaryForecast(np.array([0.1, 0.2, 0.3, 0.4]), "probability")
    >>> Isotonic.fit(forecast, np.array([0, 1, 0, 1]), np.ones(4)).apply(forecast).probability.tolist()
    [0.0, 0.5, 0.5, 1.0]
    """

    method: Literal["isotonic"] = "isotonic"
    raw: tuple[float, ...]
    calibrated: tuple[float, ...]
    monotone: bool = False
    """False in policies of format 1, where rounding can lift the end of a slope above the block that follows."""

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        values, tie = np.unique(BinaryForecast.expect(forecast).value, return_inverse=True)
        total = np.bincount(tie, weight)
        seen = total > 0
        fitted = optimize.isotonic_regression(
            np.bincount(tie, weight * outcome)[seen] / total[seen], weights=total[seen]
        )
        ends = np.unique(np.concatenate([fitted.blocks[:-1], fitted.blocks[1:] - 1]))
        return cls(raw=values[seen][ends].tolist(), calibrated=fitted.x[ends].clip(0, 1).tolist(), monotone=True)

    def apply(self, forecast: Forecast) -> BinaryForecast:
        value, (raw, calibrated) = BinaryForecast.expect(forecast).value, self._knots
        chance = np.interp(value, raw, calibrated)
        if self.monotone:
            chance = np.minimum(chance, looked_up(calibrated, np.searchsorted(raw[:-1], value)))
        return BinaryForecast(chance, "probability")

    @property
    def parameters(self) -> dict[str, JsonValue]:
        return {"steps": len(set(self.calibrated))}

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        return np.array(self.raw), np.array(self.calibrated)
