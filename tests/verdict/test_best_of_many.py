"""A challenger or a period stands out only by more than the luckiest of so many would."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.reports.test_page import text_of
from tests.simple import calibrated_rows, codes, record_of

EVEN_COSTS = {"decision": {"kind": "threshold", "false_positive": 1, "false_negative": 1}}


def challenged(wins, challengers):
    """Only the first challenger differs: it acts on 200 more rows, and is right on `wins` of them."""
    rows = pd.DataFrame({"p": 0.4, "q": 0.6, "y": (np.arange(200) < wins) * 1})
    others = {f"copy {k}": {"probability": "p"} for k in range(challengers - 1)}
    return record_of(rows, challengers={"new": {"probability": "q"}} | others, **EVEN_COSTS)


@pytest.mark.parametrize(
    ("wins", "challengers", "better", "within_chance"),
    [(118, 1, True, False), (118, 20, False, True), (135, 20, True, False), (82, 20, False, True)],
)
def test_a_challenger_is_judged_among_all_that_were_tried(wins, challengers, better, within_chance):
    record = challenged(wins, challengers)
    assert ("challenger_better" in codes(record)) == better
    assert record.challengers[0].within_chance == within_chance
    assert ("among 20 challengers could be chance" in text_of(record, section="saving")) == within_chance


@pytest.mark.slow
def test_twenty_equal_challengers_seldom_have_a_winner():
    def has_winner(seed):
        rows, rng = calibrated_rows(2000, seed), np.random.default_rng([seed, 1])
        rows = rows.assign(**{name: expit(rows["z"] + rng.normal(0, 1, 2000)) for name in ["p", *names]})
        return "challenger_better" in codes(record_of(rows, challengers={n: {"probability": n} for n in names}))

    names = [f"q{k}" for k in range(20)]
    assert sum(map(has_winner, range(40))) <= 2


@pytest.mark.parametrize(("days", "events", "stands_out"), [(2, 52, True), (25, 52, False), (25, 70, True)])
def test_the_dearest_period_is_judged_among_all(days, events, stands_out):
    day, place = np.divmod(np.arange(100 * days), 100)
    at = pd.Timestamp("2025-03-01") + pd.to_timedelta(day, "D")
    rows = {"p": 0.3, "y": (place < np.where(day == 0, events, 30)) * 1, "at": at}
    record = record_of(rows, columns={"time": "at"}, **EVEN_COSTS)
    first, second, *_ = record.trend.periods
    assert first.cost.low > second.cost.high
    assert ("most clearly high in the day from 2025-03-01" in text_of(record, section="periods")) == stands_out
