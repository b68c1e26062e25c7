"""What `auto` does for two classes, with too few events to cross-validate."""

import numpy as np
from scipy import optimize, special

from decision_lib.core.arrays import Floats
from decision_lib.methods.calibration.base import Unchanged
from decision_lib.methods.calibration.logistic import LogitScale, Platt, softplus
from decision_lib.methods.forecasts.classes import BinaryForecast

# A normal prior on Platt's slope and intercept, centred on a model that is right as it stands.
AS_IT_STANDS = np.array([1.0, 0.0])
PRECISION = np.array([0.5, 2.0]) ** -2
LEAST_GAIN = 1.0  # in log posterior, for a change to be worth its noise


def cautious_platt(forecast: BinaryForecast, outcome: Floats, weight: Floats) -> Platt | Unchanged:
    """Return Platt's line at its posterior mode, or no change unless that gains `LEAST_GAIN`.

    The priors are slope ~ N(1, 0.5²) and intercept ~ N(0, 2²), so only what is plainly wrong is mended.

    Examples
    --------
    Three events refute a model that promised sixty, and not one that promised four:

    >>> y = (np.arange(200) < 3) * 1.0
    >>> [cautious_platt(BinaryForecast(np.full(200, p), "probability"), y, np.ones(200)).method for p in (0.3, 0.02)]
    ['platt', 'none']
    """
    scale = LogitScale.of(forecast, weight)
    x = np.stack([scale(forecast), np.ones(len(outcome))])
    rarer = (outcome > 0) == (np.mean(outcome > 0) < 0.5)
    counts = weight / weight[rarer].mean()  # the rarer rows carry the evidence, one row's worth each

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        z, offset = line @ x, line - AS_IT_STANDS
        loss = counts @ (softplus(z) - outcome * z) + PRECISION @ offset**2 / 2
        return float(loss), x @ (counts * (special.expit(z) - outcome)) + PRECISION * offset

    rising = [(0.05, None), (None, None)]  # so few events may not turn the ranking round
    fit = optimize.minimize(loss_and_gradient, AS_IT_STANDS, jac=True, method="L-BFGS-B", bounds=rising)
    if loss_and_gradient(AS_IT_STANDS)[0] - fit.fun < LEAST_GAIN:
        return Unchanged()
    return Platt(slope=fit.x[0], intercept=fit.x[1], scale=scale)


def shifted_platt(common: Platt, forecast: BinaryForecast, outcome: Floats, weight: Floats) -> Platt:
    """Return a common line with an intercept of these rows' own, at its posterior mode under the same prior.

    >>> half, one = BinaryForecast(np.full(100, 0.5), "probability"), np.ones(100)
    >>> common = Platt.fit(half, np.arange(100) % 2, one)
    >>> round(float(shifted_platt(common, half, 0 * one, one).apply(half).probability[0]), 3)
    0.011
    """
    logits, counts = common.apply(forecast).logit, weight * weight.sum() / (weight @ weight)

    def gradient(shift: float) -> float:
        return float(counts @ (special.expit(logits + shift) - outcome) + PRECISION[1] * shift)

    widest = float(counts @ np.maximum(outcome, 1)) / PRECISION[1] + 1
    return common.replace(intercept=common.intercept + optimize.brentq(gradient, -widest, widest))
