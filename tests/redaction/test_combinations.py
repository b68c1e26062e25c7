"""No sum or difference of the sets shown rests on a few people, however the sets overlap. The oracle tries them all."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from decision_lib.core.census import Census
from decision_lib.redaction.suppression import sets_to_withhold

MINIMUM = 4
GROUPINGS = [("site",), ("region",), ("shift",), ("site", "shift"), ("region", "shift")]


def random_table(seed):
    """Sites lie in regions, but for a stray row now and then. In half the tables, subjects have several rows."""
    rng = np.random.default_rng(seed)
    regions = rng.integers(3, size=5)
    cells = [(site, regions[site], shift) for site in range(5) for shift in range(2) if rng.random() < 0.8]
    rows = np.repeat(cells, rng.choice([1, 2, 5, 9, 30], len(cells)), axis=0)
    table = pd.DataFrame(rows, columns=["site", "region", "shift"])
    table.loc[rng.random(len(table)) < 0.01, "region"] = 0
    table["person"] = table.site * 100 + rng.integers(1, 9, 5)[table.site] * rng.random(len(table)) // 1
    groupings = [by for by in GROUPINGS if rng.random() < 0.6] or GROUPINGS[:2]
    return table if seed % 2 else table.assign(person=table.index), groupings


def sets_of(table, groupings):
    return {
        frozenset(zip(by, map(str, level), strict=True)): table.index.isin(rows.index)
        for by in groupings
        for level, rows in table.groupby(list(by))
    }


def census_of(table, sets):
    members, cell = np.unique(np.array([*sets.values()]), axis=1, return_inverse=True)
    counts = sparse.csr_array(pd.crosstab(cell.ravel(), table.person).to_numpy())
    subjects = None if table.person.is_unique else counts
    return Census(list(sets), sparse.csr_array(members * 1.0), counts.sum(axis=1), subjects)


def gives_away(table, shown):
    """Whether some combination is 0 on all but a few people: then leaving their cells out lowers the rank."""
    members, cell = np.unique(np.array([np.ones(len(table)), *shown]), axis=1, return_inverse=True)
    people = table.person.groupby(cell.ravel()).agg(frozenset).tolist()
    few = {
        frozenset().union(*some)
        for n in range(1, MINIMUM)
        for some in combinations({own for own in people if len(own) < MINIMUM}, n)
    }
    rests = (members[:, [not own <= some for own in people]] for some in few if len(some) < MINIMUM)
    return any(np.linalg.matrix_rank(rest) < np.linalg.matrix_rank(members) for rest in rests)


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[pytest.mark.slow] * (n >= 16)) for n in range(120)])
def test_nothing_small_can_be_worked_out_and_nothing_more_can_be_shown(seed):
    table, groupings = random_table(seed)
    sets = sets_of(table, groupings)

    hidden = sets_to_withhold(census_of(table, sets), MINIMUM)

    shown = [rows for key, rows in sets.items() if key not in hidden]
    assert not gives_away(table, shown)
    assert all(gives_away(table, [*shown, sets[key]]) for key in hidden)
