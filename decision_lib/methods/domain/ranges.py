"""The rules on one numeric feature at a time: its declared range and its learned one."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.rounding import slack
from decision_lib.core.value import Value
from decision_lib.methods.domain.conformal import conformal_cut
from decision_lib.methods.domain.flags import NO_ROWS

TAIL_ROWS = 20  # at least; a tail is otherwise the outer twentieth of the values
UNITS_PER_TAIL_LENGTH = 30  # a few rows cannot justify a wide margin, however odd their spacing
WILD_WIDTHS = 10  # of all other units' values; one unit that lies farther beyond them is taken for a slip
UNITS_TO_TELL_A_SLIP = 20

Limits = tuple[float | None, float | None]


class LearnedRange(Value):
    seen: tuple[float, float] | None
    """Null where every cell was empty: any value is then new."""
    limits: tuple[float, float] | None
    """What was seen, but for a wild value, and the margin."""


def _ends(limits: Limits) -> tuple[float, float]:
    return -math.inf if limits[0] is None else limits[0], math.inf if limits[1] is None else limits[1]


def eased(limits: Limits, tolerance: float, *, typed: bool = False) -> Limits:
    """Return limits that also hold the values which miss them only in their last bits."""
    low, high = _ends(limits)
    below, above = slack(np.array([low, high]), tolerance, typed=typed).tolist()
    return low - below, high + above


def out_of_range(values: Floats, limits: Limits | None) -> Mask:
    """Limits are inclusive. Without any, all values are outside."""
    if limits is None:
        return ~np.isnan(values)
    low, high = _ends(limits)
    return (values < low) | (values > high)


def beyond(values: Floats, limits: Limits | None) -> tuple[Ints, Floats | float]:
    """Return the rows out of range, and how far, in widths of the range: below 0 on the low side.

    >>> beyond(np.array([0.0, 10, 15, np.nan, -1]), (0, 10))
    (array([2, 4]), array([ 0.5, -0.1]))
    """
    rows = np.flatnonzero(out_of_range(values, limits))
    if limits is None or not len(rows):
        return rows, math.inf
    low, high = _ends(limits)
    with np.errstate(over="ignore"):
        excess = values[rows] - np.clip(values[rows], low, high)
        return rows, excess / (high - low if 0 < high - low < math.inf else 1)


@dataclass(frozen=True)
class _Tail:
    """The upper end of a feature's values."""

    end: float
    length: float
    end_of_others: float  # without the unit that holds the end
    rows: Ints  # those beyond the values of every other unit
    overshoot: Floats  # by how much, in lengths of the tail as it would be without them

    def widened(self, margin: float) -> float:
        return min(self.end + margin * self.length, sys.float_info.max) if margin else self.end


def _upper_tail(values: Floats, ascending: Floats, unit: Ints) -> _Tail:
    end = float(ascending[-1])
    inner = min(max(TAIL_ROWS, len(ascending) // 20), len(ascending) // 2)
    start = float(ascending[-1 - inner])
    own = np.flatnonzero(unit == unit[np.argmax(values == end)])
    own = own[~np.isnan(values[own])]
    others = _without(ascending[-(len(own) + inner + 1) :], values[own])
    if not len(others):
        return _Tail(end, end - start, -math.inf, own, np.full(len(own), np.inf))
    rows = own[values[own] > others[-1]]
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        overshoot = (values[rows] - others[-1]) / (others[-1] - others[max(-1 - inner, -len(others))])
    return _Tail(end, end - start, float(others[-1]), rows, np.nan_to_num(overshoot, nan=np.inf, posinf=np.inf))


def _without(top: Floats, removed: Floats) -> Floats:
    """Return the highest sorted values less one copy of each removed one."""
    removed = np.sort(removed[removed >= top[0]])
    copy = np.arange(len(removed)) - np.searchsorted(removed, removed)
    places = np.searchsorted(top, removed) + copy
    return np.delete(top, places[places < np.searchsorted(top, removed, "right")])


def learn_ranges(columns: Mapping[str, Floats], unit: Ints) -> tuple[dict[str, LearnedRange], Mask]:
    """Return each feature's range, and the rows that these would flag by chance.

    The bare ranges of d features flag 1 − ((n − 1)/(n + 1))^d of new rows. Where that is above the rate of a rule, all
    ends move out by one multiple of their tail's length: a conformal cut on how far each unit overshoots the others.

    Examples
    --------
    Of 1,000 rows, two lie at the ends, which is rare enough to need no margin:

    >>> ranges, by_chance = learn_ranges({"age": np.arange(1000.0)}, np.arange(1000))
    >>> ranges["age"].limits, int(by_chance.sum())
    ((0.0, 999.0), 2)
    """
    seen = {name: _tails(values, unit) for name, values in columns.items()}
    tails, overshoot = dict(seen), np.zeros(len(unit))
    for name, values in columns.items():
        if len(wild := _wild_rows(values, seen[name], unit)):
            overshoot[wild] = np.inf
            tails[name] = _tails(np.where(np.isin(np.arange(len(unit)), wild), np.nan, values), unit)
    for tail in (tail for pair in tails.values() for tail in pair):
        overshoot[tail.rows] = np.maximum(overshoot[tail.rows], tail.overshoot)
    # No margin reaches a value that is wild, or leaves a tail of no length, so such rows must not set it.
    hopeless = np.isinf(overshoot)
    margin = conformal_cut(np.where(hopeless, 0, overshoot), unit, most=(int(unit.max()) + 1) / UNITS_PER_TAIL_LENGTH)
    return {name: _range(seen[name], tails[name], margin.value) for name in columns}, margin.by_chance | hopeless


def _wild_rows(values: Floats, tails: tuple[_Tail, ...], unit: Ints) -> Ints:
    """Return the rows at either end that would stretch the range, and every other feature's margin, beyond use."""
    if not tails:
        return NO_ROWS
    lower, upper = tails
    low, high = -lower.end_of_others, upper.end_of_others
    if not low < high:
        return NO_ROWS
    rows, reach = np.concatenate([lower.rows, upper.rows]), WILD_WIDTHS * (high - low)
    wild = rows[(values[rows] < low - reach) | (values[rows] > high + reach)]
    return wild if len(wild) and len(np.unique(unit[~np.isnan(values)])) >= UNITS_TO_TELL_A_SLIP else NO_ROWS


def _tails(values: Floats, unit: Ints) -> tuple[_Tail, ...]:
    """Return the lower tail, mirrored, and the upper one; or none for a feature without values."""
    ascending = np.sort(values)
    ascending = ascending[: np.searchsorted(ascending, np.nan)]
    if not len(ascending):
        return ()
    return _upper_tail(-values, -ascending[::-1], unit), _upper_tail(values, ascending, unit)


def _range(seen: tuple[_Tail, ...], tails: tuple[_Tail, ...], margin: float) -> LearnedRange:
    if not tails:
        return LearnedRange(seen=None, limits=None)
    lower, upper = tails
    return LearnedRange(seen=(-seen[0].end, seen[1].end), limits=(-lower.widened(margin), upper.widened(margin)))
