"""Learning the distances, with cuts set by how far rows lie from a fit that left them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.packed import Packed
from decision_lib.core.wide import thinned
from decision_lib.methods.domain.conformal import robust_cut
from decision_lib.methods.domain.distances import Distances
from decision_lib.methods.domain.mahalanobis import ellipsoid_of, fit_whitening
from decision_lib.methods.domain.neighbours import Neighbours, best_first
from decision_lib.methods.domain.scales import FeatureScale, learn_scales, neighbour_weights, standardised
from decision_lib.methods.domain.splits import REFERENCE_ROWS, folds

# Of in-domain rows. On real data the nearest neighbour catches more, so it gets most of the allowance.
MAHALANOBIS_RATE, NEIGHBOUR_RATE = 0.002, 0.01
USUAL_SHARES = (0.5, 0.8, 0.95)  # of the rows, at the edges between the bands inside
FARTHEST_REFERENCE = 1e4  # fits a half-precision number
LEAST_GAP = 0.05  # strides; a smaller gap between rows is no hole, and is well above their rounding
ABOVE_TIES = 1 + 1e-6  # discrete features put many rows exactly at a cut


@dataclass(frozen=True)
class _Geometry:
    """All that the distances rest on, rounded as it is stored."""

    scales: dict[str, FeatureScale]
    whitening: Floats
    weights: Floats
    references: Floats

    @classmethod
    def of(cls, numbers: Mapping[str, Floats], features: Sequence[str], rows: Ints) -> Self | None:
        if not (scales := learn_scales(numbers, features, rows)):
            return None
        columns = standardised(numbers, scales, rows)
        whitening = fit_whitening(columns.T).astype(np.float32).astype(np.float64)
        references = np.clip(ellipsoid_of(whitening).filled(columns.T), -FARTHEST_REFERENCE, FARTHEST_REFERENCE)
        return cls(scales, whitening, neighbour_weights(columns), references.astype(np.float16).astype(np.float64))

    def distances(self, numbers: Mapping[str, Floats], rows: Ints) -> tuple[Floats, Floats]:
        """Return how far the rows lie from the centre, and from the nearest reference."""
        points, ellipsoid = standardised(numbers, self.scales, rows).T, ellipsoid_of(self.whitening)
        filled, neighbours = ellipsoid.filled(points), Neighbours(self.references * self.weights)
        return ellipsoid.measure(filled)[0], neighbours.measure(filled * self.weights, np.isnan(points))[0]


def learn_distances(numbers: Mapping[str, Floats], unit: Ints) -> tuple[Distances, Mask] | None:
    """Return the distances of rows in random order, and which rows they would flag by chance; none if nothing varies.

    The first rows are the references. Each row is measured by a whole new fit without its unit, scales included, since
    a row always looks usual to a fit that has seen it, as in cross-conformal prediction.
    """
    features, kept = tuple(numbers), np.arange(min(len(unit), thinned(REFERENCE_ROWS, len(numbers))))
    if not (whole := _Geometry.of(numbers, features, kept)):
        return None
    fold, left_out = folds(unit, len(whole.scales)), np.zeros((2, len(unit)))
    for each in range(fold.max() + 1):
        rows, others = np.flatnonzero(fold == each), kept[fold[kept] != each]
        if len(others) and (without := _Geometry.of(numbers, features, others)):
            left_out[:, rows] = without.distances(numbers, rows)

    from_centre = robust_cut(left_out[0], unit, MAHALANOBIS_RATE)
    from_neighbour = robust_cut(left_out[1], unit, NEIGHBOUR_RATE, least=LEAST_GAP)
    usual = np.unique(np.maximum(np.quantile(left_out[1], USUAL_SHARES), LEAST_GAP / 10))
    references = np.unique(whole.references, axis=0)
    distances = Distances(
        scales=whole.scales,
        whitening=Packed.of(whole.whitening, "<f4"),
        mahalanobis_cut=from_centre.value * ABOVE_TIES,
        references=Packed.of(references[best_first(references * whole.weights, from_neighbour.value)], "<f2"),
        neighbour_cut=from_neighbour.value * ABOVE_TIES,
        neighbour_weights=whole.weights.tolist(),
        usual_distances=(usual[usual < from_neighbour.value] * ABOVE_TIES).tolist(),
    )
    return distances, from_centre.by_chance | from_neighbour.by_chance
