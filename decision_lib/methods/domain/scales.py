"""The units in which features are compared. A table of `columns` has a line for each feature."""

from collections.abc import Mapping, Sequence

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.rounding import LAST_BITS
from decision_lib.core.value import Value

FARTHEST = 1e6  # standard deviations; beyond this all values are alike, and no square overflows
ROWS_PER_OUTER_VALUE = 200
NORMAL_KURTOSIS = 3
HEAVIEST = 2  # no distribution weighs over √3, but the rounding errors beside a wild value might


class FeatureScale(Value):
    centre: float
    spread: float


def standardised(numbers: Mapping[str, Floats], scales: Mapping[str, FeatureScale], rows: slice | Ints) -> Floats:
    columns = np.array([numbers[name][rows] for name in scales], np.float64)
    with np.errstate(over="ignore"):
        columns -= np.array([[scale.centre] for scale in scales.values()])
        columns /= np.array([[scale.spread] for scale in scales.values()])
    return np.clip(columns, -FARTHEST, FARTHEST, out=columns)


def learn_scales(numbers: Mapping[str, Floats], features: Sequence[str], rows: Ints) -> dict[str, FeatureScale]:
    """Return the mean and standard deviation of each feature that varies, with its outer 0.5% pulled in."""
    columns = np.array([numbers[name][rows] for name in features], np.float64)
    lowest, highest = _outer_values(columns)
    varying = np.flatnonzero(_differ(lowest[:, 0], highest[:, 0]))
    tamed = _pulled_in(columns[varying], lowest[varying, -1], highest[varying, -1])
    size = np.nanmax(np.abs(tamed), axis=1)  # dividing by it keeps the squares finite
    shrunk = tamed / size[:, None]
    centres, spreads = np.nanmean(shrunk, axis=1) * size, np.nanstd(shrunk, axis=1) * size
    return {
        features[index]: FeatureScale(centre=centre, spread=spread)
        for index, centre, spread in zip(varying.tolist(), centres.tolist(), spreads.tolist(), strict=True)
        if spread > 0
    }


def neighbour_weights(columns: Floats) -> Floats:
    """Return 1 over each feature's stride, √(m₄ / 3m₂) in central moments: how far it strays when it does stray.

    That is the standard deviation times √(kurtosis / 3), so a normal feature keeps its unit. In standard deviations,
    the rare values of a sparse or heavy-tailed feature would swamp all other features. In ranges, any switch would.

    Examples
    --------
    A switch has much the same weight whether it is on in 10% of the rows or in 1%:

    >>> neighbour_weights(1.0 * (np.arange(1000) < [[100], [10]])).round(1).tolist()
    [2.0, 1.8]
    """
    lowest, highest = _outer_values(columns)
    columns = _pulled_in(columns, -_tame_end(-lowest, -highest[:, -1:]), _tame_end(highest, lowest[:, -1:]))
    squares = (columns - np.nanmean(columns, axis=1, keepdims=True)) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = np.sqrt(NORMAL_KURTOSIS * np.nansum(squares, axis=1) / np.nansum(squares**2, axis=1))
    return np.asarray(np.fmin(weights, HEAVIEST))


def _tame_end(highest: Floats, low: Floats) -> Floats:
    """Return the second-highest value, or the first below a gap that is wider than all that lies under it."""
    above, below = highest[:, :-1], highest[:, 1:]
    wild = (above - below > below - low) & (below > low)
    return np.asarray(np.where(wild, below, below[:, :1]).min(axis=1))


def _outer_values(columns: Floats) -> tuple[Floats, Floats]:
    """Return each feature's outer 0.5% of values and the next one, from the lowest up and from the highest down."""
    ascending, known = np.sort(columns, axis=1), np.count_nonzero(~np.isnan(columns), axis=1, keepdims=True)
    outer = np.minimum(-(-known // ROWS_PER_OUTER_VALUE), np.maximum(known - 1, 0) // 2)
    depth = np.minimum(np.arange(outer.max(initial=1) + 1), outer)
    return np.take_along_axis(ascending, depth, 1), np.take_along_axis(ascending, known - 1 - depth, 1)


def _pulled_in(columns: Floats, low: Floats, high: Floats) -> Floats:
    """A feature that would be left constant stays as it is."""
    return np.where(_differ(low, high)[:, None], np.clip(columns, low[:, None], high[:, None]), columns)


def _differ(low: Floats, high: Floats) -> Mask:
    """A spread that is only in the last bits would make those count as whole standard deviations."""
    return np.asarray(low + LAST_BITS * np.abs(low) < high)
