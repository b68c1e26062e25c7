"""Columns cut into bins, and the conditions that each offers: a run of neighbouring bins, or a few levels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints
from decision_lib.record.blind_spots import Extent
from decision_lib.tables.batch import Labels

CUT_AT = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])
FEW_VALUES = 30  # each of so few has a bin, however rare it is
MOST_LEVELS = 12  # in one condition
# Neighbouring cuts select much the same rows, so they count as fewer choices than they are.
_ONE_SIDED_CHOICES, _TWO_SIDED_CHOICES = 10, 60


class Offer(NamedTuple):
    """Some conditions on one column."""

    sums: Floats  # by kind of sum, and condition
    choices: Floats  # the logarithm of the number of conditions that are as simple as each
    bins: Callable[[int], Sequence[int]]


@dataclass(frozen=True)
class SearchedColumn(ABC):
    name: str
    codes: Ints  # each row's bin; `size` for a row that no condition can name
    size: int

    @abstractmethod
    def offer(self, sums: Floats, merit: Floats) -> Offer:
        """`sums` are by kind and bin, and `merit` ranks the bins."""

    @abstractmethod
    def condition(self, bins: Sequence[int]) -> Extent | tuple[str, ...]:
        """Return it as a `where` writes it."""


@dataclass(frozen=True)
class OrderedColumn(SearchedColumn):
    starts: Sequence[float | str | None]  # of each bin
    ends: Sequence[float | str | None]

    @classmethod
    def of_numbers(cls, name: str, values: Floats) -> Self:
        cuts = round_cuts(values)
        codes = _binned(values, cuts)
        ends = [values[codes <= n].max() if (values == cut).any() else cut for n, cut in enumerate(cuts)]
        if len(cuts) == 1 and len(flag := np.unique(values[codes < 2]).tolist()) == 2:
            return cls(name, codes, 2, flag, flag)
        return cls(name, codes, len(cuts) + 1, [None, *cuts.tolist()], [*map(float, ends), None])

    @classmethod
    def of_days(cls, name: str, days: Floats) -> Self:
        cuts = round_cuts(days := np.floor(days))
        first = cuts.astype(np.int64).astype("M8[D]")
        return cls(name, _binned(days, cuts), len(cuts) + 1, [None, *map(str, first)], [*map(str, first - 1), None])

    def offer(self, sums: Floats, merit: Floats) -> Offer:
        first, end, choices = _runs(self.size)
        below = np.zeros((len(sums), self.size + 1))
        np.cumsum(sums, axis=1, out=below[:, 1:])
        return Offer(below[:, end] - below[:, first], choices, lambda run: range(first[run], end[run]))

    def condition(self, bins: Sequence[int]) -> Extent:
        return Extent(min=self.starts[bins[0]], max=self.ends[bins[-1]])


@dataclass(frozen=True)
class LevelColumn(SearchedColumn):
    levels: Sequence[str]

    @classmethod
    def of(cls, name: str, labels: Labels, fewest_rows: int) -> Self:
        labels = labels.rounded()
        rows = np.bincount(labels.codes + 1, minlength=len(labels.levels) + 1)[1:].tolist()
        spellings: dict[str, dict[str, int]] = {}
        for key, level, count in sorted(zip(labels.keys, labels.levels, rows, strict=True)):
            spellings.setdefault(key, {})[level] = count
        kept = {key: own for key, own in spellings.items() if sum(own.values()) >= max(fewest_rows, 1)}
        codes = labels.look_up({key: n for n, key in enumerate(kept)}, unknown=len(kept), empty=len(kept))
        return cls(name, codes, len(kept), [max(own, key=own.__getitem__) for own in kept.values()])

    def offer(self, sums: Floats, merit: Floats) -> Offer:
        """The best set of levels is always the first few by merit (Neill 2012)."""
        order = np.argsort(-merit, kind="stable")[: min(MOST_LEVELS, self.size - 1)]
        taken = np.arange(1, len(order) + 1)
        choices = -special.betaln(taken + 1, self.size - taken + 1) - np.log(self.size + 1)
        return Offer(np.cumsum(sums[:, order], axis=1), choices, lambda last: sorted(order[: last + 1].tolist()))

    def condition(self, bins: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.levels[each] for each in bins)


def round_cuts(values: Floats) -> Floats:
    """Return quantiles, each with no more digits than keep it apart from the one below.

    A value that repeats stays above its cut.

    >>> round_cuts(np.array([0, 0.27, 0.27, 0.78, 1200, 1200, np.nan])).tolist()
    [0.2, 0.8, 1000.0]
    """
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        return known
    marks = known[np.diff(known, prepend=-np.inf) > 0]
    if len(marks) > FEW_VALUES:
        quantiles = known[(CUT_AT * len(known)).astype(np.intp)]
        after_ties = np.searchsorted(known, quantiles[1:][np.diff(quantiles) == 0], "right")
        marks = np.unique([known[0], *quantiles, *known[after_ties.clip(max=len(known) - 1)]])
    digits = -np.floor(np.log10(np.diff(marks)) + 1e-9).clip(min=-300)
    repeated = np.searchsorted(known, marks[1:], "right") - np.searchsorted(known, marks[1:]) > 1
    rounded = np.floor(marks[1:] * 10**digits + np.where(repeated, 1e-9, 0.5)) / 10**digits
    return np.unique([float(f"{cut:.15g}") + 0.0 for cut in rounded])


def _binned(values: Floats, cuts: Floats) -> Ints:
    codes = np.isnan(values) * np.uint8(len(cuts) + 1)
    for cut in cuts:  # with so few, quicker than a binary search
        codes += values >= cut
    return codes


@cache
def _runs(size: int) -> tuple[Ints, Ints, Floats]:
    """Return where each run of bins starts and ends, but for the run of all."""
    first, end = (np.delete(own, size - 1) for own in np.triu_indices(size + 1, k=1))
    choices = np.where((first == 0) | (end == size), _ONE_SIDED_CHOICES, _TWO_SIDED_CHOICES)
    return first, end, np.log(np.minimum(choices, len(first)))
