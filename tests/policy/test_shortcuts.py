"""Each shortcut gives what the plain way does."""

from functools import partial

import numpy as np
import pytest

from decision_lib.methods.problems import build_problem
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.ledger import Ledger
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.queue import _lined_up
from decision_lib.policy.rationing import Bids
from decision_lib.policy.reviewer import Reviewer, by_state
from decision_lib.spec.decision import MatrixDecision
from decision_lib.stats.support import Range
from decision_lib.tables.batch import Batch
from decision_lib.tables.rows import Rows


@pytest.mark.parametrize("seed", range(20))
def test_one_row_of_each_kind_gives_the_range_of_all_rows(seed):
    rng, size = np.random.default_rng(seed), 12
    costs = {action: dict(zip("xyz", rng.normal(size=3).tolist(), strict=True)) for action in "abc"}
    problem, units = build_problem(MatrixDecision(kind="matrix", costs=costs), "xyz"), np.arange(size, dtype=np.uint64)
    rows = Rows(Batch("rows", np.arange(size)), rng.choice([0, 1, 2, np.nan], size), units, units)
    ledger = Ledger(problem, KnownOutcomes(rows), {Status.ABSTAINED: Reviewer(problem, 3.0)})
    one = Choices(rng.integers(3, size=size), rng.integers(2, size=size), rng.random(size) < 0.6)
    other = Choices(rng.integers(3, size=size))
    first, second = (by_state(problem, partial(ledger.priced, own), size) for own in (one, other))
    assert ledger.cost(one).support.taken == Range.of(first, rows.labelled & one.covered)
    assert ledger.difference(one, other).support.taken == Range.of(first - second, rows.labelled & one.covered)


@pytest.mark.parametrize("rows", [0, 1, 3_000])
@pytest.mark.parametrize("span", [1, 300, 70_000])
def test_bidders_line_up_by_period_advantage_leaning_and_row(rows, span):
    rng = np.random.default_rng(0)
    advantage = np.where(rng.random(rows) < 0.5, rng.integers(3, size=rows), rng.normal(size=rows))
    bids, size = Bids(rng.random(rows) < 0.8, advantage, rng.integers(3, size=rows) * 1.0), rng.integers(3, size=rows)
    periods = rng.choice([-5, span // 2 - 5, span - 6], rows)
    order, taken = _lined_up(bids, periods, size)
    bidders = np.flatnonzero(bids.wanting & (size > 0))
    assert order.tolist() == sorted(bidders, key=lambda row: (periods[row], -advantage[row], -bids.leaning[row]))
    assert taken.tolist() == [
        size[order[: n + 1]] @ (periods[order[: n + 1]] == periods[row]) for n, row in enumerate(order)
    ]
