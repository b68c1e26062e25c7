"""The distance from the centre that allows for how features vary together.

Points are standardised rows. Whatever decides a flag is computed row by row, in a fixed order of operations: the last
bits of one large matrix product depend on its shape, and a row's flag would depend on its batch.
"""

import numpy as np

from decision_lib.core.arrays import Floats, Ints

RIDGE = 1e-3  # keeps duplicated features invertible
FIT_WITHIN = 10  # standard deviations; a wilder value would hide its whole direction
NONSENSE = 50  # beyond this a value, such as a code for "unknown", is fitted as an empty cell
FILLING_ROUNDS = 4
SOLVER_CELLS = 1 << 20


class Ellipsoid:
    def __init__(self, whitening: Floats) -> None:
        self._whitening = whitening
        self._rough = np.ascontiguousarray(whitening.T, np.float32)
        self._precision = whitening @ whitening.T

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


def fit_whitening(points: Floats) -> Floats:
    """Return W such that ‖zW‖ is the Mahalanobis distance of z. Empty cells are filled and the fit repeated.

    WWᵀ = (ZᵀZ / n + λI)⁻¹ for n points Z of d features, with the ridge λ = `RIDGE` + min(d / n, 1)² / 2.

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
        whitening = _whitening(Ellipsoid(whitening).filled(points))
    return whitening


def _whitening(points: Floats) -> Floats:
    rows, features = points.shape
    # The small eigenvalues turn to noise as the features approach the rows in number.
    ridge = RIDGE + min(features / rows, 1) ** 2 / 2
    factor = np.linalg.cholesky(points.T @ points / rows + ridge * np.eye(features))
    return np.linalg.inv(factor).T
