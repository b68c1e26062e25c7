"""The distance to the nearest of some reference rows. Points are standardised rows."""

from itertools import pairwise

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask

SIEVES = (0, 12, 48, 160, 384)  # most points lie near one of the first few references, and need meet no others
CACHED_CELLS = 1 << 16


class Neighbours:
    """The least Euclidean distance ‖z − r‖ from a point z to any reference r.

    Examples
    --------
    >>> neighbours = Neighbours(np.array([[0.0, 0.0], [10.0, 10.0]]))
    >>> neighbours.measure(np.array([[3.0, 4.0]]), empty=np.zeros((1, 2), bool))
    (array([5.]), array([1]))
    """

    def __init__(self, references: Floats) -> None:
        self._references = references
        # ‖z − r‖² = ‖z‖² + (−2r, ‖r‖²)·(z, 1)
        self._terms = np.column_stack([-2 * references, (references**2).sum(axis=1)])
        edges = [*(edge for edge in SIEVES if edge < len(references)), len(references)]
        self._sieves = [self._terms[start:stop].astype(np.float32) for start, stop in pairwise(edges)]

    def maybe_beyond(self, columns: Floats, cut: float) -> tuple[Ints, Floats]:
        """Return the points, as float32 columns, not clearly within the cut, and their rough squared distances."""
        square = np.einsum("ij,ij->j", columns, columns)
        room = cut**2 - _rounding(len(columns), square, cut) - square
        left, least = np.arange(len(square)), np.full(len(square), np.inf, np.float32)
        columns = np.vstack([columns, np.ones(len(left), np.float32)])
        for sieve in self._sieves:
            least = np.minimum(least, _least_product(sieve, columns))
            far = np.flatnonzero(least >= room)
            left, least, room, columns = left[far], least[far], room[far], columns.take(far, axis=1)
        return left, least + square[left]

    def clearly_within(self, point: Floats, cut: float) -> bool:
        square, extended = point @ point, np.append(point, 1).astype(np.float32)
        room = cut**2 - _rounding(len(point), square, cut) - square
        return any((sieve @ extended).min() < room for sieve in self._sieves)

    def edges_passed(self, columns: Floats, edges: Floats) -> Ints:
        """Return how many of the rising edges each point's distance exceeds. Only a close call is measured exactly."""
        rows, rough = self.maybe_beyond(columns.astype(np.float32), float(edges[0]))
        points = columns.T[rows]
        rounding = _rounding(len(columns), np.einsum("ij,ij->i", points, points), edges[-1])
        least, most = (np.searchsorted(edges**2, rough + sign * rounding) for sign in (-1, 1))
        close = points[least < most]
        least[least < most] = np.searchsorted(edges, self.measure(close, np.zeros(close.shape, bool))[0])
        passed = np.zeros(columns.shape[1], np.intp)
        passed[rows] = least
        return passed

    def measure(self, points: Floats, empty: Mask) -> tuple[Floats, Ints]:
        """Return each point's distance to its nearest reference, and the feature in which they differ most."""
        gaps = (points - self._references[self._nearest(points)]) ** 2
        return np.sqrt(gaps.sum(axis=1)), np.argmax(np.where(empty, -1, gaps), axis=1)

    def _nearest(self, points: Floats) -> Ints:
        extended = np.column_stack([points, np.ones(len(points))])
        # Of references that are equally near but for rounding, the first is taken in every batch.
        handicap = 1e-11 * np.arange(len(self._terms))
        terms = np.vstack([self._terms.T[:-1], self._terms.T[-1] + handicap])
        nearest = np.empty(len(points), np.intp)
        step = CACHED_CELLS // len(self._terms)
        for start in range(0, len(points), step):
            nearest[start : start + step] = np.argmin(extended[start : start + step] @ terms, axis=1)
        return nearest


def _rounding(features: int, square: Floats, cut: float) -> Floats:
    """Bound the error of a squared distance near the cut in single precision, for points of that squared length."""
    return (features + 4) * 1e-6 * (square + cut**2)


def _least_product(terms: Floats, columns: Floats) -> Floats:
    least = np.empty(columns.shape[1], np.float32)
    step = max(CACHED_CELLS // len(terms), 128)
    for start in range(0, len(least), step):
        (terms @ columns[:, start : start + step]).min(axis=0, out=least[start : start + step])
    return least


def best_first(references: Floats, cut: float) -> Ints:
    """Return an order in which the first few references lie within the cut of most others: a greedy set cover."""
    rough = references.astype(np.float32)
    square = (rough**2).sum(axis=1)
    near = (rough @ rough.T) * -2 + square + square[:, None] <= cut**2
    gain, covered = near.sum(axis=0), np.zeros(len(near), bool)
    chosen: list[int] = []
    while len(chosen) < SIEVES[-1] and gain.max() > 0:
        chosen.append(int(gain.argmax()))
        newly = near[:, chosen[-1]] & ~covered
        covered |= newly
        gain -= near[newly].sum(axis=0)
    return np.concatenate([np.array(chosen, np.intp), np.delete(np.arange(len(near)), chosen)])
