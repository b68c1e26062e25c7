"""Setting the bars of some caps, so that the rows at hand fill them and do not exceed them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.policy.rationing import DEFER, Bars, Bids, Options, bids_for, hand_out, priced
from decision_lib.spec.caps import Cap, counted
from decision_lib.stats.accumulator import Accumulator, Each, Totals

MOST_ROUNDS = 60


class Claims(NamedTuple):
    """What some rows would take of each cap, by cap and row."""

    options: Options
    size: Floats  # if it gets the option; 0 where a later step would undo that
    forced: Floats  # whether or not it does
    weight: Floats  # by row: what shares are of


class Usage(NamedTuple):
    periods: int
    full: int  # the periods in which a row was turned away
    most: float  # taken in any one


class Rationing(NamedTuple):
    bars: tuple[Bars, ...]
    usage: Mapping[int, Usage] = {}  # by option
    zone: str = "UTC"  # whose calendar the periods are of
    strict: bool = False  # the bars are those of the very table that is decided, and hold for a default action too


class _Contenders(NamedTuple):
    options: Options
    size: Floats

    def take(self, rows: Ints) -> Self:
        return type(self)(self.options.take(rows), self.size.take(rows, axis=1))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(Options.concatenate([part.options for part in parts]), np.hstack([part.size for part in parts]))


class Queue(Accumulator[Claims, Rationing]):
    """Keeps the rows that might want a capped option. Under a single count, it keeps just the best of each period."""

    def __init__(self, caps: Mapping[int, Cap], zone: str = "UTC") -> None:
        self._zone = zone
        self._caps = dict(caps)  # by option
        self._totals = Each({option: Totals[int]() for option in caps})  # by period: the weight, and what is forced
        self._kept: list[_Contenders] = []

    def add(self, claims: Claims) -> None:
        options = claims.options
        for (option, cap), forced in zip(self._caps.items(), claims.forced, strict=True):
            periods, place = np.unique(options.periods(cap.per), return_inverse=True)
            sums = np.column_stack([np.bincount(place, claims.weight), np.bincount(place, forced)])
            self._totals[option].merge(dict(zip(periods.tolist(), sums, strict=True)))
        contending = np.isin(options.chosen, list(self._caps))
        if DEFER in self._caps:
            contending |= bids_for(DEFER, options, options.gains, options.chosen).wanting
        self._keep([_Contenders(options, claims.size).take(np.flatnonzero(contending))])

    def merge(self, other: Self) -> Self:
        self._totals.merge(other._totals)
        self._keep(other._kept)
        return self

    def _keep(self, more: list[_Contenders]) -> None:
        self._kept += more
        (option, cap), *others = self._caps.items()
        if self._kept and cap.count_of_rows is not None and not others:
            rows = _Contenders.concatenate(self._kept)
            bids, periods = (
                bids_for(option, rows.options, rows.options.gains, rows.options.chosen),
                rows.options.periods,
            )
            order, taken = _lined_up(bids, periods(cap.per), rows.size[0])
            self._kept = [rows.take(order[taken <= cap.count_of_rows + 1])]

    def result(self, shares: Mapping[int, float] | None = None) -> Rationing:
        """`shares` take the place of the caps' own."""
        if not self._kept:
            return Rationing(())
        rows = _Contenders.concatenate(self._kept)
        lines = [
            _Line.of(option, cap, (shares or {}).get(option, cap.share), self._totals[option], rows.options, size)
            for (option, cap), size in zip(self._caps.items(), rows.size, strict=True)
        ]
        if len(lines) > 1:
            lines.sort(key=lambda line: line.precedence(rows.options, self._caps.keys()), reverse=True)
            in_the_running = _in_the_running(lines, rows.options)
            bidders = [
                replace(line, place=line.place[in_the_running], size=line.size[in_the_running]) for line in lines
            ]
            _auction(bidders, rows.options.take(in_the_running))
            lines = [replace(line, price=own.price, short=own.short) for line, own in zip(lines, bidders, strict=True)]
        return _fill(lines, rows.options)._replace(zone=self._zone)


def _lined_up(bids: Bids, periods: Ints, size: Floats) -> tuple[Ints, Floats]:
    """Return the bidders by period, the best first, and how much of its period is taken up to and with each."""
    order = _best_first(bids, np.flatnonzero(bids.wanting & (size > 0)))
    period = periods[order] - periods[order].min(initial=periods.max(initial=0))
    order = order[np.argsort(period.astype(np.min_scalar_type(period.max(initial=0))), kind="stable")]  # by radix
    taken, bidders = np.cumsum(size[order]), np.bincount(period)
    return order, taken - (taken - size[order])[np.repeat(np.cumsum(bidders) - bidders, bidders)]


def _best_first(bids: Bids, rows: Ints) -> Ints:
    """Order rows by advantage, then by leaning, then as they come. Only ties need the slow sort by several keys."""
    order = rows[np.argsort(-bids.advantage[rows])]
    advantage = bids.advantage[order]
    tied = np.zeros(len(order), bool)
    tied[1:] = advantage[1:] == advantage[:-1]
    tied[:-1] |= tied[1:]
    rows = np.sort(order[tied])
    order[tied] = rows[np.lexsort((-bids.leaning[rows], -bids.advantage[rows]))]
    return order


def _margin(bids: Bids, place: Ints, size: Floats, room: Floats) -> tuple[Ints, Ints]:
    """Return the first row that finds no room in each period that has one, and the row before it."""
    order, taken = _lined_up(bids, place, size)
    place = place[order]
    beyond = np.flatnonzero(taken > room[place])
    first = beyond[np.unique(place[beyond], return_index=True)[1]]
    return order[first], order[np.maximum(first - 1, np.searchsorted(place, place[first]))]


@dataclass
class _Line:
    """One cap, while its bars are being set."""

    option: int
    cap: Cap
    place: Ints  # by row: its period's index
    size: Floats
    periods: Ints
    room: Floats  # by period, like the rest
    forced: Floats
    price: Floats
    short: Mask

    @classmethod
    def of(cls, option: int, cap: Cap, share: float | None, totals: Totals[int], rows: Options, size: Floats) -> Self:
        periods = np.array(sorted(totals))
        weight, forced = np.array([totals[period] for period in periods.tolist()]).T
        room = (cap.count_of_rows or 0 if share is None else share * weight * (1 + 1e-12)) - forced
        place, free = np.searchsorted(periods, rows.periods(cap.per)), np.zeros(len(periods))
        return cls(option, cap, place, size, periods, room, forced, free, free > 0)

    def precedence(self, options: Options, capped: Collection[int]) -> tuple[float, bool]:
        """Of two tiers, the higher goes first: the one least like any open action. Else deferring goes last."""
        free = [action for action in range(len(options.gains) - 1) if action not in capped]
        apart = np.abs(options.slopes[free] - options.slopes[self.option]).sum(axis=1).min()
        return float(apart), self.option != DEFER

    def bars(self, bids: Bids | None = None) -> Bars:
        advantage, leaning = np.full((2, len(self.periods)), -np.inf)
        if bids:
            out, _ = _margin(bids, self.place, self.size, self.room)
            advantage[self.place[out]], leaning[self.place[out]] = bids.advantage[out], bids.leaning[out]
        columns = (column[self.short] for column in (advantage, leaning, self.price))
        return Bars(self.option, self.cap.per, self.periods[self.short], *columns)

    def taken(self, gets: Mask) -> Floats:
        return np.bincount(self.place, self.size * gets, len(self.periods)).astype(float)


def _in_the_running(lines: Sequence[_Line], options: Options) -> Mask:
    """Return the rows that can set a price: for some option, those ahead of them would not fill all the caps."""
    free = np.delete(options.gains, [line.option for line in lines], axis=0).max(axis=0)
    running = ~options.by_costs
    for line in lines:
        room = sum(each.room.max(initial=0) * max(len(each.periods) / len(line.periods), 1) for each in lines)
        bids = Bids(options.gains[line.option] > free, options.gains[line.option] - free, options.leaning)
        order, taken = _lined_up(bids, line.place, line.size)
        running[order[taken - line.size[order] <= 1.1 * room]] = True
    return running


def _auction(lines: Sequence[_Line], options: Options) -> None:
    """Set each price so that its cap is just filled, round after round. Once none moves, the prices are optimal."""
    for _ in range(MOST_ROUNDS):
        before = np.concatenate([line.price for line in lines])
        rose = [_reprice(line, priced(options, [each.bars() for each in lines]), options) for line in lines]
        if np.allclose(np.concatenate([line.price for line in lines]), before, rtol=1e-9, atol=0):
            return
        if len({line.cap.per for line in lines}) == 1:
            _raise_together(lines, np.array(rose), options)


def _reprice(line: _Line, worth: Floats, options: Options) -> Mask:
    """Put the price between the last row that fits and the first that does not. Return the periods in which it rose."""
    bids = bids_for(line.option, options, worth, options.chosen)
    out, last = _margin(bids, line.place, line.size, line.room)
    periods, low, high, before = line.place[out], bids.advantage[out], bids.advantage[last], line.price
    line.price, line.short = np.zeros_like(before), np.isin(np.arange(len(before)), periods)
    fits = (low < before[periods]) & (before[periods] < high)
    line.price[periods] = np.where(fits, before[periods], (low + high) / 2).clip(0)
    return line.price > before


def _raise_together(lines: Sequence[_Line], rose: Mask, options: Options) -> None:
    """Two options that are nearly alike pass rows back and forth, each outbidding the other by a hair. Skip ahead."""
    place, worth = lines[0].place, priced(options, [line.bars() for line in lines])
    inside = np.zeros(worth.shape, bool)
    inside[[line.option for line in lines]] = rose[:, place]
    advantage = worth.max(axis=0, where=inside, initial=-np.inf) - worth.max(axis=0, where=~inside, initial=-np.inf)
    size, room = np.min([line.size for line in lines], axis=0), np.sum(rose * [line.room for line in lines], axis=0)
    out, last = _margin(Bids(advantage > 0, advantage, np.zeros(len(place))), place, size, room)
    for line, own in zip(lines, rose, strict=True):
        line.price[place[out]] += own[place[out]] * (advantage[out] + advantage[last]) / 2


def _fill(lines: Sequence[_Line], options: Options) -> Rationing:
    """Hand out what is known to be short. Rows that are turned away may overfill another option, which is then too."""
    by_option, bars = {line.option: line for line in lines}, dict[int, Bars]()

    def set_bars(unset: Bars, bids: Bids) -> Bars:
        bars[unset.option] = by_option[unset.option].bars(bids)
        return bars[unset.option]

    while True:
        handout = hand_out(options, [line.bars() for line in lines], set_bars)
        taken = [line.taken(handout.gets(line.option)) for line in lines]
        over = [~line.short & (own > line.room.clip(0)) for line, own in zip(lines, taken, strict=True)]
        if not any(map(np.any, over)):
            break
        for line, own in zip(lines, over, strict=True):
            line.short |= own
    usage = {
        line.option: Usage(len(line.periods), int(line.short.sum()), float(np.max(own + line.forced)))
        for line, own in zip(lines, taken, strict=True)
    }
    return Rationing(tuple(bars[line.option] for line in lines), usage, strict=counted(line.cap for line in lines))
