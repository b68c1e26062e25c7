"""The two rules on all numeric features together: Mahalanobis distance and nearest-neighbour distance."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
from pydantic import model_validator

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.packed import Packed
from decision_lib.core.value import Value
from decision_lib.methods.domain.flags import NO_ROWS, Breaches
from decision_lib.methods.domain.mahalanobis import Ellipsoid, ellipsoid_of
from decision_lib.methods.domain.neighbours import Neighbours
from decision_lib.methods.domain.scales import FeatureScale, standardised

DISTANCE_RULES = ("mahalanobis", "nearest_neighbour")
CHUNK_CELLS = 1 << 17


class Distances(Value):
    scales: dict[str, FeatureScale]
    whitening: Packed
    """A square; or for a wide table, the narrower matrix of a `WideEllipsoid`."""
    mahalanobis_cut: float
    references: Packed
    """Standardised rows of the data, to three digits."""
    neighbour_cut: float
    neighbour_weights: tuple[float, ...] | None = None
    """What each standardised feature is multiplied by in the distance to a reference. Version 0.1 had none."""
    usual_distances: tuple[float, ...] = ()
    """Rising distances to the nearest reference, below the cut, that divide the rows inside into bands."""

    @model_validator(mode="after")
    def _matching(self) -> Self:
        features = len(self.scales)
        shapes = (self.whitening.shape[:-1], self.references.shape[1:], self._weights.shape)
        if set(shapes) != {(features,)} or not 0 < self.whitening.shape[1] <= features:
            raise ValueError("the matrices do not match the features")
        return self

    @cached_property
    def _ellipsoid(self) -> Ellipsoid:
        return ellipsoid_of(self.whitening.unpack())

    @cached_property
    def _weights(self) -> Floats:
        return np.ones(len(self.scales)) if self.neighbour_weights is None else np.array(self.neighbour_weights)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.references.unpack() * self._weights)

    def breaches(self, numbers: Mapping[str, Floats], size: int) -> Iterator[Breaches]:
        found = [[(NO_ROWS, NO_ROWS)] for _ in DISTANCE_RULES]
        for chunk, columns, empty in self._chunks(numbers, size):
            for parts, (rows, blamed) in zip(found, self._beyond_cuts(columns, empty), strict=True):
                parts.append((rows + chunk.start, blamed))
        for rule, parts in zip(DISTANCE_RULES, found, strict=True):
            yield Breaches(rule, tuple(self.scales), *map(np.concatenate, zip(*parts, strict=True)))

    def clearly_within(self, point: Floats) -> bool:
        """Clear one row quickly, given its features in the order of the `scales`. With an empty one it is not."""
        centres, spreads = self._units
        point = (point - centres) / spreads
        return self._ellipsoid.clearly_within(point, self.mahalanobis_cut) and self._neighbours.clearly_within(
            point * self._weights, self.neighbour_cut
        )

    @cached_property
    def _units(self) -> tuple[Floats, ...]:
        return tuple(np.array([(own.centre, own.spread) for own in self.scales.values()]).T)

    def edges_passed(self, numbers: Mapping[str, Floats], rows: Ints, edges: Floats) -> Ints:
        """Return how many of the rising edges each of these rows' distance to its nearest reference exceeds."""
        passed = np.empty(len(rows), np.intp)
        for chunk, columns, _ in self._chunks(numbers, len(rows), rows):
            passed[chunk] = self._neighbours.edges_passed(columns * self._weights[:, None], edges)
        return passed

    def _chunks(
        self, numbers: Mapping[str, Floats], size: int, rows: Ints | None = None
    ) -> Iterator[tuple[slice, Floats, Mask]]:
        """Yield some rows at a time, their standardised columns with the gaps filled, and where those were."""
        step = max(CHUNK_CELLS // len(self.scales), 1024)
        for start in range(0, size, step):
            chunk = slice(start, start + step)
            columns = standardised(numbers, self.scales, chunk if rows is None else rows[chunk])
            empty = np.isnan(columns)
            if empty.any():
                gappy = np.flatnonzero(empty.any(axis=0))
                columns[:, gappy] = self._ellipsoid.filled(columns.T[gappy]).T
            yield chunk, columns, empty

    def _beyond_cuts(self, columns: Floats, empty: Mask) -> Iterator[tuple[Ints, Ints]]:
        """Clear most rows quickly in single precision, and measure the rest in double."""
        rough, weights = columns.astype(np.float32), self._weights

        rows = self._ellipsoid.maybe_beyond(rough, self.mahalanobis_cut)
        distance, blamed = self._ellipsoid.measure(np.ascontiguousarray(columns.T[rows]))
        yield rows[distance > self.mahalanobis_cut], blamed[distance > self.mahalanobis_cut]

        rows, _ = self._neighbours.maybe_beyond(rough * weights[:, None].astype(np.float32), self.neighbour_cut)
        distance, blamed = self._neighbours.measure(np.ascontiguousarray(columns.T[rows] * weights), empty.T[rows])
        yield rows[distance > self.neighbour_cut], blamed[distance > self.neighbour_cut]
