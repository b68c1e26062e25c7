"""Which rows the distances are learned from, and which of them are left out together."""

from collections.abc import Iterable

import numpy as np

from decision_lib.core.arrays import Floats, Hashes, Ints
from decision_lib.core.hashing import scramble

REFERENCE_ROWS = 2_000
MEASURED_ROWS = 8_000
UNITS_FOR_DISTANCES = 20  # fewer have no tail to set a cut by
MOST_COPIES = 10  # a row that occurs more often is a common one, and will come again
MOST_LEFT_OUT_SINGLY = 250
FOLDS = 20
CELLS_FOR_FOLDS = 2_000_000  # over all refits, which bounds their time


def number_units(hashes: Hashes) -> Ints:
    """Number the units from 0, in a random order that owes nothing to the rows' order or to other splits."""
    return np.unique(scramble(hashes), return_inverse=True)[1]


def drawn(unit: Ints, columns: Iterable[Floats]) -> Ints:
    """Return the rows to measure, in random order."""
    # Drawing by a row's values too spreads a sample over all subjects.
    lot = _with_values(scramble(unit.astype(np.uint64)), columns if unit.max() + 1 < len(unit) else ())
    rows = np.argpartition(lot, MEASURED_ROWS)[:MEASURED_ROWS] if len(lot) > MEASURED_ROWS else np.arange(len(lot))
    return rows[np.argsort(lot[rows])]


def joined_by_copies(unit: Ints, columns: Iterable[Floats]) -> Ints:
    """Number the units afresh, with the copies of a row as one: a copy left in would put the row at no distance."""
    values = _with_values(np.zeros(len(unit), np.uint64), columns)
    _, alike, copies = np.unique(values, return_inverse=True, return_counts=True)
    unit, first = np.unique(unit, return_inverse=True)[1], np.full(len(copies), len(unit))
    # The rows of a subject stay with it.
    rows = np.flatnonzero((np.bincount(unit)[unit] == 1) & (copies[alike] <= MOST_COPIES))
    np.minimum.at(first, alike[rows], unit[rows])
    joined = unit.copy()
    joined[rows] = first[alike[rows]]
    different, joined = np.unique(joined, return_inverse=True)
    return joined if len(different) >= UNITS_FOR_DISTANCES else unit


def folds(unit: Ints, features: int) -> Ints:
    """Return each row's fold. A few units are left out one at a time, unless the table is too large for that."""
    units, cells = int(unit.max()) + 1, (min(len(unit), REFERENCE_ROWS) + features) * features
    return unit % (FOLDS if units > MOST_LEFT_OUT_SINGLY else max(FOLDS, CELLS_FOR_FOLDS // cells))


def _with_values(hashes: Hashes, columns: Iterable[Floats]) -> Hashes:
    for values in columns:
        hashes = scramble(hashes ^ np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64))
    return hashes
