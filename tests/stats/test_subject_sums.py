"""Subjects' sums are kept in little room, and lose nothing by it."""

import numpy as np
import pandas as pd
import pytest

from decision_lib.stats.keyed import KeyedSums, SubjectSums
from decision_lib.stats.narrow import NarrowColumns

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("value", "size"),
    [
        (127, 1),
        (-128, 1),
        (128, 2),
        (40_000, 4),
        (0.5, 4),
        (-np.inf, 4),
        (0.1, 8),
        (2**24 + 1, 8),
        (1e300, 8),
        (np.nan, 8),
    ],
)
def test_a_column_is_as_narrow_as_is_exact(value, size):
    given = np.array([[1.0, value]] * 3)
    columns = NarrowColumns(given)
    np.testing.assert_array_equal([*columns], given)
    assert columns.bytes == 2 * size


def test_sums_outgrow_the_type_of_their_terms_and_columns_that_were_equal_may_part():
    rng, sums = np.random.default_rng(0), KeyedSums[SubjectSums]()
    cells, frames = rng.integers(2**64, size=300, dtype=np.uint64), []
    for batch in range(9):
        own = rng.permutation(600)[:500]
        frame = pd.DataFrame({"cell": cells[own // 2], "unit": (own % 2).astype(np.uint64)})
        frame = frame.assign(a=100.0, b=100.0 + (batch == 4), c=rng.random(500))
        frames.append(frame)
        sums.add(SubjectSums.of(frame.cell.values, frame.unit.values, frame[[*"abc"]].values.T, [frame.c.values]))
    found, by_pair = sums.result(), pd.concat(frames).groupby(["cell", "unit"])
    order = np.lexsort((found.units, found.cells))
    np.testing.assert_allclose(np.array([*found.columns]).T[order], by_pair.sum(), rtol=1e-14)
    np.testing.assert_array_equal(next(iter(found.peaks))[order], by_pair.c.max())
