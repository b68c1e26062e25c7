"""Who gets an option that is capped: an action, or a reviewer.

Under caps, the least total cost comes from a price on each capped option, which every row adds to its expected cost:
the dual of a transport problem. So a row gets the option if its *advantage*, what the option saves over the next best,
is above a bar. Options are handed out one after the other, so that each cap holds exactly even where the prices do not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask, as_array
from decision_lib.core.value import Value
from decision_lib.spec.caps import Per

DEFER = -1  # the last option, after the actions


@dataclass(frozen=True)
class Options:
    """What is open to some rows. The last axis of every field is the row."""

    gains: Floats  # by option: its expected saving against any one baseline; −inf where it is not open
    slopes: Floats  # by option: how that rises with the row's `leaning`
    leaning: Floats  # the raw prediction's rank, for ties
    chosen: Ints  # the rule's action
    by_costs: Mask  # the rule takes the cheapest action, so a price on one can move the row to any other
    days: Ints  # of the calendar that capacities go by
    rounds: Mask  # advantages count to 9 digits: a row's own cost can cancel out of one, but for its rounding

    def take(self, rows: Ints | Mask) -> Self:
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(getattr(self, field.name).take(index, axis=-1) for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts], axis=-1) for field in fields(cls)))

    def insisting(self, rows: Mask, action: int) -> Self:
        """Return the options if these rows are to get one action, whatever it saves."""
        gains = self.gains.copy()
        gains[DEFER, rows] = -np.inf
        return replace(self, gains=gains, chosen=np.where(rows, action, self.chosen), by_costs=self.by_costs & ~rows)

    def periods(self, per: Per | None) -> Ints:
        """Return the number of each row's period. Weeks start on Monday."""
        if per == "month":
            return self.days.astype("M8[D]").astype("M8[M]").astype(np.int64)
        return self.days if per == "day" else (self.days + 3) // 7 if per else np.zeros_like(self.days)


class Bids(NamedTuple):
    """Which rows want an option, and how much."""

    wanting: Mask
    advantage: Floats
    leaning: Floats  # signed, so that more speaks for the option


class Cutoff(Value):
    """The bar of a cap on a share, as it was fitted on the validation rows."""

    option: int
    """The action's index, or −1 for deferring."""
    advantage: float
    leaning: float = 0.0
    """A row's advantage must be higher; or equal, with a higher leaning."""
    price: float = 0.0
    """What this option counts as costing more, while an earlier one is handed out."""


class Bars(NamedTuple):
    """One option's cutoffs, in those periods in which it is short."""

    option: int
    per: Per | None
    periods: Ints  # rising
    advantage: Floats
    leaning: Floats
    price: Floats

    @classmethod
    def of(cls, cutoff: Cutoff) -> Bars:
        columns = (np.array([each]) for each in (cutoff.advantage, cutoff.leaning, cutoff.price))
        return cls(cutoff.option, None, np.zeros(1, np.int64), *columns)

    def cutoff(self) -> Cutoff:
        [advantage], [leaning], [price] = self.advantage, self.leaning, self.price
        return Cutoff(option=self.option, advantage=advantage, leaning=leaning, price=price)

    @property
    def binds(self) -> bool:
        return bool(len(self.periods))

    def look_up(self, column: Array, options: Options, otherwise: float) -> Array:
        if self.per is None or not self.binds:
            return np.full(len(options.chosen), column[0] if self.binds else otherwise)
        before = self.periods[0] - 1  # the table's two ends stand for all earlier and all later periods
        table = np.full(self.periods[-1] - before + 2, otherwise)
        table[self.periods - before] = column
        return as_array(table.take(options.periods(self.per) - before, mode="clip"))

    def short(self, options: Options) -> Mask:
        return self.look_up(np.ones(len(self.periods), bool), options, False)

    def admit(self, bids: Bids, options: Options) -> Mask:
        advantage, leaning = (self.look_up(column, options, -np.inf) for column in (self.advantage, self.leaning))
        tied = (bids.advantage == advantage) & (bids.leaning > leaning)
        return as_array(bids.wanting & ((bids.advantage > advantage) | tied))


class Handout(NamedTuple):
    action: Ints  # for a deferred row, what it would get instead
    deferred: Mask

    def gets(self, option: int) -> Mask:
        return self.deferred if option == DEFER else as_array((self.action == option) & ~self.deferred)


def priced(options: Options, bars: Sequence[Bars]) -> Floats:
    worth = options.gains.copy()
    for own in bars:
        worth[own.option] -= own.look_up(own.price, options, 0.0)
    return worth


def bids_for(option: int, options: Options, worth: Floats, action: Ints) -> Bids:
    """`worth` is what each option is worth after its price, and `action` what each row has so far."""
    (instead, otherwise), gain = _best(worth, but=option), options.gains[option]
    if option == DEFER:
        instead = np.where(options.by_costs, instead, action)
        advantage = gain - _each(worth, instead)
        wanting = advantage > 0
    else:
        advantage = gain - otherwise
        moved = options.by_costs & _each(worth < options.gains, options.chosen)
        wanting = ((action == option) & (gain >= worth[DEFER])) | (moved & (advantage > 0))
    steeper = options.slopes[option] - _each(options.slopes, instead)
    if options.rounds.any():
        advantage = np.where(options.rounds, _to_30_bits(advantage), advantage)
    return Bids(wanting, advantage, np.sign(steeper) * options.leaning)


def _to_30_bits(values: Floats) -> Floats:
    """Veltkamp's splitting needs only a product and two differences, which come out alike on every machine.

    >>> len(set(_to_30_bits(np.array([0.3, 0.1 + 0.2, 100.3 - 100]))))
    1
    """
    finite = values.clip(-1e300, 1e300)
    scaled = finite * (2.0**23 + 1)
    return as_array(scaled - (scaled - finite))


def _each(by_option: Array, option: Ints) -> Array:
    return by_option.take(option * len(option) + np.arange(len(option)))


def hand_out(options: Options, bars: Sequence[Bars], set_bars: Callable[[Bars, Bids], Bars] | None = None) -> Handout:
    """Give out the options in the order of their bars, and then those that are not short. Fitting passes `set_bars`.

    Examples
    --------
    Three rows would gain 1, 5 and 5 from acting, and the model leans more to the last:

    >>> gains, slopes = np.array([[0, 0, 0], [1, 5, 5], [-np.inf] * 3]), np.array([[0], [1], [0]]) * np.ones(3)
    >>> one = np.ones(3, int)
    >>> options = Options(gains, slopes, np.array([1, 7, 8]), one, by_costs=one > 0, days=one, rounds=one < 0)
    >>> hand_out(options, [Bars.of(Cutoff(option=1, advantage=5, leaning=7))]).action.tolist()
    [0, 0, 1]
    """
    worth, action = priced(options, bars), options.chosen
    served, deferred, yielded = np.zeros((3, len(action)), bool, like=worth)
    for own in bars:
        short, bids = own.short(options) & ~served, bids_for(own.option, options, worth, action)
        bids = bids._replace(wanting=short & (bids.wanting | (yielded & (own.option == DEFER))))
        got = (set_bars(own, bids) if set_bars else own).admit(bids, options)
        worth[own.option, short & ~got] = -np.inf
        served |= got
        if own.option == DEFER:
            deferred = got
            continue
        lost = short & (action == own.option) & ~got
        yielded |= lost & ~bids.wanting  # to a reviewer, whom they would rather have
        action = np.where(got, own.option, np.where(lost, _best(worth[:DEFER])[0], action))
    if (still_open := ~served & (worth[DEFER] > -np.inf)).any():
        deferred = deferred | (still_open & (yielded | bids_for(DEFER, options, worth, action).wanting))
    return Handout(action, deferred)


def _best(worth: Floats, but: int | None = None) -> tuple[Ints, Floats]:
    """Return each row's best option, the first among equals, and its worth. With so few, a loop beats `argmax`."""
    best, most = np.zeros(worth.shape[1], np.intp), np.full(worth.shape[1], -np.inf)
    for option in (option for option in range(len(worth)) if but is None or option != but % len(worth)):
        best, most = np.where(worth[option] > most, option, best), np.maximum(worth[option], most)
    return best, most
