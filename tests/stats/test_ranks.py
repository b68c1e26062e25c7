"""Sums by distinct value, against pandas."""

import numpy as np
import pandas as pd
import pytest

from decision_lib.stats import ranks


def blocks_of(values, weight):
    sums = ranks.Ranks()
    for part in np.array_split(np.arange(len(values)), 7):
        sums.add([values[part], weight[part]])
    return sums.result()


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    values = np.append(random.normal(size=3000).round(2), [0.0, -0.0, np.inf, -np.inf, 1e-300])
    return random.permutation(values), random.random(len(values))


def test_few_values_have_a_block_each(rows):
    values, weight = rows
    blocks, expected = blocks_of(values, weight), pd.Series(weight).groupby(values).sum()
    assert blocks.lowest.tolist() == blocks.highest.tolist() == expected.index.tolist()
    assert blocks.sums[0] == pytest.approx(expected.to_numpy())


def test_many_values_share_blocks_that_hold_all_between_their_ends(rows, monkeypatch):
    monkeypatch.setattr(ranks, "MOST_BLOCKS", 100)
    values, weight = rows
    blocks = blocks_of(values, weight)
    assert 50 <= len(blocks.lowest) <= 100
    assert (blocks.highest[:-1] < blocks.lowest[1:]).all()
    between = (blocks.lowest[:, None] <= values) & (values <= blocks.highest[:, None])
    assert between.any(axis=0).all()
    assert blocks.sums[0] == pytest.approx(between @ weight)
