"""What a shift of the prediction or of the outcome is worth, as a share of the cost.

The change in mean cost can hide a shift: rows that move from one side of a threshold to the other may cost the same.
So rows are put in a few bands, and a shift is worth the cost that arrived in some bands or that left others, whichever
is more. That is never less than the change in mean cost.
"""

import math

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints
from decision_lib.methods.drift.levels import Shares
from decision_lib.methods.drift.numbers import Quantiles
from decision_lib.methods.drift.observed import Observed
from decision_lib.tables.batch import Labels

# The tails are cut finer, since rare, dear events live there.
BAND_EDGES = np.array([0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99])
SHARE, LABELLED, COST, EXPECTED_COST = range(4)  # the lines of `Bands.sums`


class Bands:
    """Ranges of a numeric column or the named levels of a column of labels; then the rest; then empty cells."""

    def __init__(self, column: Quantiles | Shares) -> None:
        self._column = column
        self.ordered = isinstance(column, Quantiles)
        if isinstance(column, Quantiles):
            knots = column.around_knots[:, 1]
            self._edges = np.unique(knots[(BAND_EDGES * len(knots)).astype(int)] if len(knots) else knots)
        self.size = (len(column.levels) if isinstance(column, Shares) else len(self._edges)) + 2

    def of(self, values: Floats | Labels) -> Ints:
        if isinstance(values, Labels):
            assert isinstance(self._column, Shares)
            by_level = np.minimum(self._column.cells(values), self.size - 2)
            by_level[-1] = self.size - 1
            return by_level[values.codes]
        band = np.zeros(len(values), np.uint8)
        for edge in self._edges:
            band += (values > edge).view(np.uint8)
        band[np.isnan(values)] = self.size - 1
        return band.astype(np.intp)

    def sums(self, values: Floats | Labels, rows: Observed) -> Floats:
        """Return by band the weight of all rows, that of those with an outcome, and the realised and expected costs."""
        band, known = self.of(values), ~np.isnan(rows.cost)

        def summed(terms: Array) -> Array:
            return np.bincount(band, terms if rows.weight is None else terms * rows.weight, self.size)

        sums = np.zeros((4, self.size))
        sums[SHARE] = np.bincount(band, rows.weight, self.size)
        sums[LABELLED] = sums[SHARE] if known.all() else summed(known)
        sums[COST] = summed(rows.cost if known.all() else np.where(known, rows.cost, 0))
        sums[EXPECTED_COST] = 0 if rows.expected_cost is None else summed(rows.expected_cost)
        return sums


def moved_cost(change: Floats, *, ordered: bool) -> float:
    """Return the larger of the cost gained and the cost lost, given its change in each band, with the net's sign.

    Ordered bands are split at one cut only, so that their noise does not add up.

    Examples
    --------
    >>> moved_cost(np.array([-2.0, 1, -1, 3]), ordered=True), moved_cost(np.array([-2.0, 1, -1, 3]), ordered=False)
    (3.0, 4.0)
    """
    net = change.sum()
    one_side = np.cumsum(change) if ordered else change[change > 0].sum()
    return math.copysign(np.maximum(np.abs(one_side), np.abs(net - one_side)).max(), net)


def share_of_cost(change: float, scale: float) -> float:
    """Return a change over the mean absolute cost; any change of a cost that was nothing is infinite."""
    if scale:
        return change / scale
    return math.copysign(math.inf, change) if change else 0.0
