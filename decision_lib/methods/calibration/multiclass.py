"""Calibrators for many classes: linear maps of the log-probabilities, fitted by penalised log loss."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from scipy import linalg, optimize, special

from decision_lib.core.arrays import Floats, Ints, Mask, as_array
from decision_lib.methods.calibration.base import Method
from decision_lib.methods.calibration.logistic import FAR_OUT
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.forecasts.classes import ClassForecast, log_softmax

# Normal priors, as precisions against the summed loss. They keep a rare class from an infinite bias.
BIAS_PRECISION = 0.1
OFF_DIAGONAL_PRECISION = 10.0
MOST_CLASSES_FOR_DIRICHLET = 30
CACHED_CELLS = 1 << 16  # the loss passes over its rows often, so it takes as many at a time as the cache holds
MANY_ROWS = 20_000  # with more, it pays to measure the curvature before a fit
ROWS_FOR_CURVATURE = 2_000
BY_CHANCE = 0.01  # how seldom a sound sample may be taken for one that a class was left out of

Linear = Callable[[Floats, Floats], Floats]  # of the parameters or the errors, and of some rows' inputs


class _OnLogProbabilities(Method):
    """A map of the log-probabilities of the classes that were fitted. These share what the `untouched` ones leave."""

    at_zero: float
    """The log-probability that stands in for an exact 0."""
    monotone: bool = False
    """All that is lower than the stand-in moves up to it. False in policies of format 1."""
    untouched: tuple[int, ...] = ()
    """Classes that the fitted rows lacked. Each keeps the chance that the model gave it."""

    @abstractmethod
    def logits(self, x: Floats) -> Floats: ...

    def apply(self, forecast: Forecast) -> ClassForecast:
        given = ClassForecast.expect(forecast).log_probabilities
        x = np.maximum(given, self.at_zero) if self.monotone else _finite(given, self.at_zero)
        if not self.untouched:
            return ClassForecast(self.logits(x), "logit")
        fitted, mended = np.delete(np.arange(x.shape[1]), self.untouched), given.copy()
        with np.errstate(divide="ignore"):
            left = np.log(np.exp(given[:, fitted]).sum(axis=1, keepdims=True))
        mended[:, fitted] = log_softmax(self.logits(x[:, fitted])) + left
        return ClassForecast(mended, "logit")


class Temperature(_OnLogProbabilities):
    """q ∝ p^(1 / temperature) (Guo et al. 2017).

    One power cannot erase a class, so it serves those too that the rows lack only by chance.

    Examples
    --------
    A model gives odds of 9 to 1 where the truth is 3 to 1:

    >>> forecast = ClassForecast(np.tile([0.9, 0.1], (4, 1)), "probability")
    >>> round(Temperature.fit(forecast, np.array([0, 0, 0, 1]), np.ones(4)).temperature, 2)
    2.0
    """

    method: Literal["temperature"] = "temperature"
    can_shift = False
    temperature: float

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        lacking = lacking_classes(forecast, outcome, weight)
        expected = ClassForecast.expect(forecast).probabilities.sum(axis=0)
        loss = _LogLoss(forecast, outcome, weight, lacking & (np.exp(-expected) < BY_CHANCE / len(expected)))
        [sharpness] = loss.minimise(
            loss.x, lambda v, x: v[0] * x, lambda error, x: np.array([np.vdot(error, x)]), np.ones(1), np.zeros(1)
        )
        return cls(temperature=loss.unit / sharpness, **loss.inputs)

    def logits(self, x: Floats) -> Floats:
        return x / self.temperature


class TemperatureBias(_OnLogProbabilities):
    """q ∝ p^(1 / temperature) · exp(bias), which also mends a shifted prior (Alexandari et al. 2020).

    Examples
    --------
    >>> forecast, outcome = ClassForecast(np.full((1000, 3), 1 / 3), "probability"), np.tile([0, 0, 0, 1, 2], 200)
    >>> TemperatureBias.fit(forecast, outcome, np.ones(1000)).apply(forecast).probabilities[0].round(2).tolist()
    [0.6, 0.2, 0.2]
    """

    method: Literal["temperature_bias"] = "temperature_bias"
    temperature: float
    bias: tuple[float, ...]

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        loss = _LogLoss(forecast, outcome, weight, lacking_classes(forecast, outcome, weight))
        zeros = np.zeros(len(loss.x))
        fitted = loss.minimise(
            loss.x,
            lambda v, x: v[0] * x + v[1:, None],
            lambda error, x: np.append(np.vdot(error, x), error.sum(axis=1)),
            np.append(1.0, zeros),
            np.append(0.0, zeros + BIAS_PRECISION),
        )
        return cls(temperature=loss.unit / fitted[0], bias=fitted[1:].tolist(), **loss.inputs)

    def logits(self, x: Floats) -> Floats:
        return as_array(x / self.temperature + np.array(self.bias))


class Dirichlet(_OnLogProbabilities):
    """q ∝ exp(weights · ln p + bias), with the off-diagonal weights shrunk (Kull et al. 2019).

    Examples
    --------
    It can mend a model that takes one class for another:

    >>> forecast = ClassForecast(np.tile(3 * np.eye(3), (100, 1)), "logit")
    >>> Dirichlet.fit(forecast, np.tile([0, 2, 1], 100), np.ones(300)).apply(forecast).point[:3].tolist()
    [0, 2, 1]
    """

    method: Literal["dirichlet"] = "dirichlet"
    weights: tuple[tuple[float, ...], ...]
    bias: tuple[float, ...]

    @classmethod
    def suits(cls, forecast: Forecast, outcome: Floats) -> bool:
        return len(ClassForecast.expect(forecast).value.T) <= MOST_CLASSES_FOR_DIRICHLET

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        loss = _LogLoss(forecast, outcome, weight, lacking_classes(forecast, outcome, weight))
        k = len(loss.x)
        means = loss.x.mean(axis=1)  # centred inputs take far fewer steps
        x = np.vstack([loss.x - means[:, None], np.ones(len(outcome))])
        start = np.column_stack([np.eye(k), means])
        precision = np.column_stack([np.where(np.eye(k), BIAS_PRECISION, OFF_DIAGONAL_PRECISION), np.full(k, 0.01)])
        fitted = loss.minimise(
            x,
            lambda v, x: v.reshape(k, -1) @ x,
            lambda error, x: (error @ x.T).ravel(),
            start.ravel(),
            precision.ravel(),
            _curvature(start, x) if len(outcome) > MANY_ROWS else None,
        ).reshape(k, -1)
        weights, bias = fitted[:, :-1], fitted[:, -1] - fitted[:, :-1] @ means
        # A stand-in that is far out would throw the other classes, through the weights off the diagonal.
        return cls(weights=(weights / loss.unit).tolist(), bias=bias.tolist(), **loss.inputs | {"at_zero": loss.edge})

    def logits(self, x: Floats) -> Floats:
        return as_array((np.array(self.weights) @ x.T).T + np.array(self.bias))


def _curvature(weights: Floats, x: Floats) -> Floats:
    """Return the log loss's Hessian in the weights, the mean of (diag(q) − qqᵀ) ⊗ xxᵀ, from some rows of all."""
    x = x[:, :: max(x.shape[1] // ROWS_FOR_CURVATURE, 1)]
    weighted = special.softmax(weights @ x, axis=0)[:, None] * x  # by class, input and row
    flat = weighted.reshape(-1, x.shape[1])
    return as_array((linalg.block_diag(*weighted @ x.T) - flat @ flat.T) / x.shape[1])


def lacking_classes(forecast: Forecast, outcome: Floats, weight: Floats) -> Mask:
    """Return which classes no row has."""
    return as_array(np.bincount(outcome.astype(np.intp), weight, ClassForecast.expect(forecast).value.shape[1]) == 0)


def log_half_smallest(log_probabilities: Floats) -> float:
    """Return the logarithm of half the smallest probability above 0."""
    if np.isinf(least := log_probabilities.min(initial=0)):  # only then is the slow, masked minimum needed
        least = log_probabilities.min(where=np.isfinite(log_probabilities), initial=0)
    return float(least - np.log(2))


def _finite(log_probabilities: Floats, at_zero: float) -> Floats:
    return np.where(np.isfinite(log_probabilities), log_probabilities, at_zero)


class _LogLoss:
    """The mean log loss of logits laid out by class and row, given that the outcome is not an `untouched` class."""

    def __init__(self, forecast: Forecast, outcome: Floats, weight: Floats, untouched: Mask) -> None:
        given = ClassForecast.expect(forecast).log_probabilities
        self.edge = log_half_smallest(given)
        self.inputs: dict[str, Any] = {
            "at_zero": self.edge if np.isinf(given).any() else min(2 * self.edge, -FAR_OUT),  # as in `LogitScale`
            "monotone": True,
            "untouched": np.flatnonzero(untouched).tolist(),
        }
        x = np.ascontiguousarray(_finite(given, self.edge).T[~untouched])
        place = (np.cumsum(~untouched) - 1).clip(0)
        self.unit = max(float(x.std()), 1.0)  # so that one tolerance suits logits of any size
        self.x = x / self.unit
        self.truth = place[outcome.astype(np.intp)]
        self.share = weight / weight.sum()

    def minimise(
        self,
        inputs: Floats,
        logits: Linear,
        pull_back: Linear,
        start: Floats,
        precision: Floats,
        curvature: Floats | None = None,
    ) -> Floats:
        """A rough `curvature` of the loss shortens the way to its minimum. Every parameter then needs a prior."""
        penalty = precision * (self.share @ self.share)  # over the effective number of rows
        blocks = list(self._blocks(inputs))

        def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
            offset = values - start
            loss, gradient = penalty @ offset**2 / 2, penalty * offset
            for x, true_cells, share in blocks:
                z = logits(values, x)
                z -= z.max(axis=0)
                truth = z.ravel()[true_cells]
                error = np.exp(z, out=z)
                total = error.sum(axis=0)
                error *= share / total
                error.ravel()[true_cells] -= share
                loss += share @ (np.log(total) - truth)
                gradient += pull_back(error, x)
            return loss, gradient

        bounds = [(None, None) if prior else (1e-4, 1e4) for prior in precision]  # only a temperature has no prior
        options = {"ftol": 1e-3 * (self.share @ self.share) if len(start) > 1 else 1e-10, "gtol": 1e-7, "maxiter": 200}
        search = partial(optimize.minimize, jac=True, method="L-BFGS-B", options=options)
        if curvature is None:
            return as_array(search(loss_and_gradient, start, bounds=bounds).x)
        steps = np.linalg.inv(np.linalg.cholesky(curvature + np.diag(penalty)))  # along each, the loss curves alike

        def in_steps(taken: Floats) -> tuple[float, Floats]:
            loss, gradient = loss_and_gradient(start + taken @ steps)
            return loss, steps @ gradient

        return as_array(start + search(in_steps, np.zeros(len(start))).x @ steps)

    def _blocks(self, inputs: Floats) -> Iterator[tuple[Floats, Ints, Floats]]:
        """Yield some rows' inputs, the places of their outcomes among their logits, and their shares."""
        step = max(CACHED_CELLS // len(inputs), 1)
        for rows in (slice(start, start + step) for start in range(0, len(self.share), step)):
            truth = self.truth[rows]
            yield np.ascontiguousarray(inputs[:, rows]), truth * len(truth) + np.arange(len(truth)), self.share[rows]
