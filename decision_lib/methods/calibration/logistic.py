"""Platt's and the beta calibrator: logistic regressions on the prediction's logit."""

from typing import Literal, Self

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, as_array
from decision_lib.core.value import Value
from decision_lib.methods.calibration.base import Method
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.forecasts.classes import BinaryForecast

RIDGE = 1e-8  # on the mean loss: only enough to keep separable classes from an infinite slope
FAR_OUT = 37.0  # beyond the logit of any float below 1


def softplus(x: Floats) -> Floats:
    return as_array(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def rising_softplus(x: Floats) -> Floats:
    """Return ln(1 + eˣ) from rising functions alone. `softplus` adds a falling one, so its last digit can fall."""
    return as_array(np.maximum(np.log1p(np.exp(np.minimum(x, FAR_OUT))), x))


def edge_logits(logits: Floats) -> tuple[float, float]:
    """Return the logits that stand in for an exact 0 and 1: half the gap to the nearest interior value.

    >>> special.expit(edge_logits(special.logit([0, 0.1, 0.6, 1]))).round(3).tolist()
    [0.05, 0.8]
    """
    interior = logits[np.isfinite(logits)]
    nearest = np.array([interior.min(), -interior.max()]) if len(interior) else np.zeros(2)
    half = special.log_expit(nearest) - np.log(2)
    low, minus_high = half - np.log1p(-np.exp(half))
    return float(low), float(-minus_high)


class LogitScale(Value):
    """Puts any binary prediction on a finite, logit-like scale.

    Where the fitted rows have an exact 0, its stand-in is that of `edge_logits`, and all that is lower moves up to it.
    Where they have none, the stand-in is far out, so that the fit reaches beyond the rows. Likewise for 1.

    Examples
    --------
    >>> scale = LogitScale.of(BinaryForecast(np.array([0, 0.2, 0.4]), "probability"), np.ones(3))
    >>> special.expit(scale(BinaryForecast(np.array([0, 0.01, 0.15, 0.99]), "probability"))).round(3).tolist()
    [0.1, 0.1, 0.15, 0.99]
    """

    at_zero: float = 0.0
    at_one: float = 0.0
    centre: float = 0.0
    spread: float = 1.0
    monotone: bool = False
    """False in policies of format 1, which move an exact 0 or 1 past the values next to it."""

    @classmethod
    def of(cls, forecast: Forecast, weight: Floats) -> Self:
        forecast = BinaryForecast.expect(forecast)
        if forecast.is_distribution:
            low, high = edge_logits(forecast.logit)
            at_zero = low if np.isneginf(forecast.logit).any() else min(2 * low - high, -FAR_OUT)
            at_one = high if np.isposinf(forecast.logit).any() else max(2 * high - low, FAR_OUT)
            return cls(at_zero=at_zero, at_one=at_one, monotone=True)
        centre = float(np.average(forecast.value, weights=weight))
        spread = float(np.sqrt(np.average((forecast.value - centre) ** 2, weights=weight)))
        return cls(centre=centre, spread=spread if np.ptp(forecast.value) else 1.0, monotone=True)

    def __call__(self, forecast: Forecast) -> Floats:
        forecast = BinaryForecast.expect(forecast)
        if forecast.scale == "score":
            return (forecast.value - self.centre) / self.spread
        logits = forecast.logit
        if self.monotone:
            return logits.clip(self.at_zero, self.at_one)
        return np.where(np.isinf(logits), np.where(logits < 0, self.at_zero, self.at_one), logits)


def logistic_regression(features: list[Floats], outcome: Floats, weight: Floats) -> Floats:
    """Return the coefficients, then the intercept, by Newton's method with step halving.

    SciPy's minimisers are slower, and its root finders can miss the fit: see `benchmarks/timing/logistic.py`.
    """
    x = np.stack([*features, np.ones(len(outcome))])
    share = weight / weight.sum()

    def evaluate(coefficients: Floats) -> tuple[float, Floats]:
        z = coefficients @ x
        tail = np.exp(-np.abs(z))
        loss = share @ (np.maximum(z, 0) + np.log1p(tail) - outcome * z) + RIDGE * coefficients @ coefficients / 2
        return float(loss), np.where(z > 0, 1, tail) / (1 + tail)

    coefficients: Floats = np.zeros(len(x))
    coefficients[-1] = special.logit(np.clip(share @ outcome, 1e-9, 1 - 1e-9))
    if len(outcome) > 20_000:  # a thinned fit starts the real one a step or two from its end
        coefficients = logistic_regression(
            [feature[::16] for feature in features], outcome[::16], weight[::16] + 1e-300
        )
    loss, p = evaluate(coefficients)
    for _ in range(100):
        gradient = x @ (share * (p - outcome)) + RIDGE * coefficients
        step = np.linalg.solve((x * (share * p * (1 - p))) @ x.T + RIDGE * np.eye(len(x)), gradient)
        if gradient @ step < 1e-11:
            return as_array(coefficients - step)
        while (trial := evaluate(coefficients - step))[0] > loss and gradient @ step > 1e-14:
            step /= 2
        coefficients, (loss, p) = coefficients - step, trial
    return coefficients


class Platt(Method):
    """logit q = slope · logit p + intercept, by maximum likelihood (Platt 1999).

    Examples
    --------
    A model says 10% and 90% where the truth is 25% and 75%. Its logits are twice too large:

    >>> forecast = BinaryForecast(np.repeat([0.1, 0.9], 4), "probability")
    >>> round(Platt.fit(forecast, np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.ones(8)).slope, 3)
    0.5
    """

    method: Literal["platt"] = "platt"
    slope: float
    intercept: float
    scale: LogitScale

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        scale = LogitScale.of(forecast, weight)
        slope, intercept = logistic_regression([scale(forecast)], outcome, weight)
        return cls(slope=slope, intercept=intercept, scale=scale)

    def apply(self, forecast: Forecast) -> BinaryForecast:
        return BinaryForecast(self.slope * self.scale(forecast) + self.intercept, "logit")


class Beta(Method):
    """logit q = a · ln p − b · ln(1 − p) + c, by maximum likelihood (Kull, Silva Filho and Flach 2017).

    Examples
    --------
    Unlike Platt's, it can mend one end and leave the other:

    >>> forecast = BinaryForecast(np.repeat([0.1, 0.5, 0.75], 4), "probability")
    >>> beta = Beta.fit(forecast, np.array([0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1]), np.ones(12))
    >>> beta.apply(forecast).probability[::4].round(3).tolist()
    [0.25, 0.5, 0.75]
    """

    method: Literal["beta"] = "beta"
    a: float
    b: float
    c: float
    scale: LogitScale

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        scale = LogitScale.of(forecast, weight)
        log_p, minus_log_q = cls._features(scale, forecast)
        a, b, c = logistic_regression([log_p, minus_log_q], outcome, weight)
        # Opposite signs would bend the map back on itself; the paper refits without the negative term.
        if a < 0 < b:
            a, (b, c) = 0.0, logistic_regression([minus_log_q], outcome, weight)
        elif b < 0 < a:
            b, (a, c) = 0.0, logistic_regression([log_p], outcome, weight)
        return cls(a=a, b=b, c=c, scale=scale)

    def apply(self, forecast: Forecast) -> BinaryForecast:
        log_p, minus_log_q = self._features(self.scale, forecast)
        return BinaryForecast(self.a * log_p + self.b * minus_log_q + self.c, "logit")

    @staticmethod
    def _features(scale: LogitScale, forecast: Forecast) -> tuple[Floats, Floats]:
        logits = scale(forecast)
        if scale.monotone:
            return -rising_softplus(-logits), rising_softplus(logits)
        minus_log_q = softplus(logits)
        return logits - minus_log_q, minus_log_q
