"""The distance from the centre that allows for how features vary together.

Points are standardised rows. Whatever decides a flag is computed row by row, in a fixed order of operations: the last
bits of one large matrix product depend on its shape, and a row's flag would depend on its batch.
"""

import numpy as np

from decision_lib.core.arrays import Floats, Ints
from decision_lib.core.cached import cached_property
from decision_lib.core.wide import WIDE, thinned

RIDGE = 1e-3  # keeps duplicated features invertible
FIT_WITHIN = 10  # standard deviations; a wilder value would hide its whole direction
NONSENSE = 50  # beyond this a value, such as a code for "unknown", is fitted as an empty cell
FILLING_ROUNDS = 4
SOLVER_CELLS = 1 << 20


class Ellipsoid:
    def __init__(self, whitening: Floats) -> None:
        self._whitening = whitening
        self._rough = np.ascontiguousarray(whitening.T, np.float32)

    @cached_property
    def _precision(self) -> Floats:
        return self._whitening @ self._whitening.T

    def maybe_beyond(self, columns: Floats, cut: float) -> Ints:
        """Return the points, given as float32 columns, that are not clearly within the cut."""
        white = self._rough @ columns
        return np.flatnonzero(np.einsum("ij,ij->j", white, white) > 0.98 * cut**2)

    def clearly_within(self, point: Floats, cut: float) -> bool:
        white = point @ self._whitening
        return bool(white @ white < 0.9999 * cut**2)

    def measure(self, points: Floats) -> tuple[Floats, Ints]:
        """Return each point's distance, and the feature without which it would fall most."""
        white = points[:, None, :] @ self._whitening
        pull = (white @ self._whitening.T)[:, 0]
        return np.sqrt((white[:, 0] ** 2).sum(axis=1)), np.argmax(pull**2 / self._precision.diagonal(), axis=1)

    def filled(self, points: Floats) -> Floats:
        """Give each empty cell the value that the row's other cells suggest, so that it adds no distance."""
        empty = np.isnan(points)
        gaps = empty.sum(axis=1)
        points = np.ascontiguousarray(np.where(empty, 0, points))
        for count in np.unique(gaps[gaps > 0]):
            alike = np.flatnonzero(gaps == count)
            step = max(SOLVER_CELLS // (count * points.shape[1]), 1)
            for rows in np.split(alike, range(step, len(alike), step)):
                cells = np.nonzero(empty[rows])[1].reshape(len(rows), count)
                pull = self._precision[cells] @ points[rows, :, None]
                among_empty = self._precision[cells[:, :, None], cells[:, None, :]]
                points[rows[:, None], cells] = -np.linalg.solve(among_empty, pull)[..., 0]
        return points


class WideEllipsoid(Ellipsoid):
    """Of a wide table. The precision is diag(u) − FFᵀ, and the matrix has u and then the columns of F."""

    def __init__(self, matrix: Floats) -> None:
        self._own, self._shared = matrix[:, 0].copy(), matrix[:, 1:].copy()

    @cached_property
    def _precision(self) -> Floats:
        return np.diag(self._own) - self._shared @ self._shared.T

    def maybe_beyond(self, columns: Floats, cut: float) -> Ints:
        along = self._shared.T.astype(np.float32) @ columns
        whole, explained = self._own.astype(np.float32) @ columns**2, np.einsum("ij,ij->j", along, along)
        return np.flatnonzero(1.002 * whole - explained > cut**2)  # the rounding is that of the terms

    def clearly_within(self, point: Floats, cut: float) -> bool:
        along = point @ self._shared
        return bool(1.0001 * (self._own @ point**2) - along @ along < cut**2)

    def measure(self, points: Floats) -> tuple[Floats, Ints]:
        pull = points * self._own - (points[:, None, :] @ self._shared @ self._shared.T)[:, 0]
        diagonal = self._own - (self._shared**2).sum(axis=1)
        return np.sqrt((points * pull).sum(axis=1).clip(min=0)), np.argmax(pull**2 / diagonal, axis=1)


def ellipsoid_of(whitening: Floats) -> Ellipsoid:
    features, columns = whitening.shape
    return Ellipsoid(whitening) if columns == features else WideEllipsoid(whitening)


def fit_whitening(points: Floats) -> Floats:
    """Return W such that ‖zW‖ is the Mahalanobis distance of z. Empty cells are filled and the fit repeated.

    WWᵀ = (ZᵀZ / n + λI)⁻¹ for n points Z of d features, with the ridge λ = `RIDGE` + min(d / n, 1)² / 2.
    For over `WIDE` features, return the matrix of a `WideEllipsoid` instead.

    Examples
    --------
    Where two features move together, a point that parts them is far away:

    >>> whitening = fit_whitening(np.tile([[1.0, 1.0], [-1.0, -1.0]], (500, 1)))
    >>> Ellipsoid(whitening).measure(np.array([[1.0, 1.0], [1.0, -1.0]]))[0].round().tolist()
    [1.0, 45.0]
    """
    points = np.where(np.abs(points) > NONSENSE, np.nan, np.clip(points, -FIT_WITHIN, FIT_WITHIN))
    whitening = _whitening(np.nan_to_num(points))
    for _ in range(FILLING_ROUNDS if np.isnan(points).any() else 0):
        whitening = _whitening(ellipsoid_of(whitening).filled(points))
    return whitening


def _whitening(points: Floats) -> Floats:
    rows, features = points.shape
    # The small eigenvalues turn to noise as the features approach the rows in number.
    ridge = RIDGE + min(features / rows, 1) ** 2 / 2
    if features > WIDE:
        return _leading_components(points, ridge)
    factor = np.linalg.cholesky(points.T @ points / rows + ridge * np.eye(features))
    return np.linalg.inv(factor).T


def _leading_components(points: Floats, ridge: float) -> Floats:
    """Keep the greatest eigenvalues of ZᵀZ / n, and take the rest at their mean (Tipping and Bishop 1999).

    With that mean s and the ridge λ, u = 1 / (s + λ), and the eigenvalue e gives F a column of length √(u − 1/(e + λ)).
    """
    rows, features = points.shape
    kept = min(thinned(WIDE, features), rows)
    values, vectors = np.linalg.eigh((points @ points.T if rows < features else points.T @ points) / rows)
    rest, values, vectors = values[:-kept].sum() / (features - kept), values[-kept:], vectors[:, -kept:]
    if rows < features:  # the smaller product has the same eigenvalues
        vectors = points.T @ vectors / np.sqrt(rows * values.clip(min=1e-12))
    own = 1 / (rest + ridge)
    return np.column_stack([np.full(features, own), vectors * np.sqrt((own - 1 / (values + ridge)).clip(min=0))])
