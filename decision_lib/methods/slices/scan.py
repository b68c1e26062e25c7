"""The conjunction of conditions in which events most surely happened more, or less, often than forecast."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Hashes, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.slices.columns import SearchedColumn

MOST_CONDITIONS = 3
MOST_COLUMNS = 24  # to be combined: those that show most by themselves
BEAM = (16, 5, 3)  # the slices kept, by their number of conditions


@dataclass(frozen=True)
class Surprises:
    """How far each row's outcome lay from its chance, and the second and third cumulants that a true chance gives."""

    value: Floats
    variance: Floats
    skew: float  # the third over the second, for all rows together
    clustering: float  # the factor by which subjects widen a sum's variance

    @classmethod
    def of(cls, chance: Floats, hits: Floats, weight: Floats, stretch: Floats, subjects: Hashes | None) -> Surprises:
        """A row that was seen once in `stretch` times varies that much more."""
        value, variance = weight * (hits - chance), weight**2 * stretch * np.maximum(chance * (1 - chance), 1e-4)
        skew = float(variance @ (weight * stretch * (1 - 2 * chance)) / (variance.sum() or 1))
        by_subject = value if subjects is None else np.bincount(np.unique(subjects, return_inverse=True)[1], value)
        return cls(value, variance, skew, max(float(by_subject @ by_subject / (value @ value or 1)), 1))

    def among(self, rows: Mask) -> Surprises:
        """Return those of some rows, less what they all have in common. The other rows only dilute a slice."""
        value, variance = self.value * rows, self.variance * rows
        return replace(self, value=value - variance * value.sum() / (variance.sum() or 1))

    def evidence(self, total: Floats, variance: Floats) -> Floats:
        """Return the log likelihood ratio of a sum against 0.

        It is a Poisson variable's with the same three cumulants. The normal's, total² / 2 variance, would take a
        single event among small chances for a discovery.
        """
        skew = self.skew if abs(self.skew) > 1e-3 else 1e-3
        ratio = np.maximum(1 + skew * total / np.maximum(variance, 1e-300), 0)
        return np.asarray(variance / skew**2 * (special.xlogy(ratio, ratio) - ratio + 1) / self.clustering)


class BinCondition(NamedTuple):
    column: int
    bins: tuple[int, ...]
    complexity: float  # the logarithm of the number of conditions that it was chosen from


class Slice(NamedTuple):
    score: float  # its evidence less its conditions' complexity, so that the best of pure noise is near 0
    sign: int  # 1 where more happened than was forecast
    conditions: tuple[BinCondition, ...]


@dataclass(frozen=True)
class Scan:
    columns: Sequence[SearchedColumn]
    surprises: Surprises
    fewest_rows: int
    _sums: dict[tuple[BinCondition, ...], dict[int, Floats]] = field(default_factory=dict)

    def best(self) -> Slice | None:
        """A beam search: add the best condition to each of the best slices, and then choose each older one afresh.

        Examples
        --------
        >>> from decision_lib.methods.slices.columns import OrderedColumn
        >>> a, b, c, lot = np.random.default_rng(0).random((4, 5000))
        >>> hits, one = lot < np.where((a > 0.7) & (c < 0.2), 0.6, 0.1), np.ones(5000)
        >>> columns = list(map(OrderedColumn.of_numbers, "abc", (a, b, c)))
        >>> found = Scan(columns, Surprises.of(0.1 * one, hits, one, one, None), 30).best()
        >>> {columns[n].name: columns[n].condition(bins).model_dump() for n, bins, _ in found.conditions}
        {'a': {'min': 0.7}, 'c': {'max': 0.21}}
        """
        beam = found = self.singles[: BEAM[0]]
        for width in BEAM[1:MOST_CONDITIONS]:
            longer = (max(self._extensions(each.conditions, each.sign), default=None) for each in beam)
            beam = [self._polished(each) for each in sorted(set(filter(None, longer)), reverse=True)[:width]]
            found = found + beam
        return max(found, default=None)

    @cached_property
    def singles(self) -> list[Slice]:
        """Each column's best condition on either side, the best first."""
        every = range(len(self.columns))
        return sorted((each for sign in (1, -1) for each in self._extensions((), sign, every)), reverse=True)

    @cached_property
    def _promising(self) -> list[int]:
        return list(dict.fromkeys(each.conditions[0].column for each in self.singles))[:MOST_COLUMNS]

    def other_side(self, found: Slice) -> Slice | None:
        """Return the rest of the rows, where one condition splits them in two."""
        (column, bins, _), *more = found.conditions
        rest = tuple(sorted({*range(self.columns[column].size)} - {*bins}))
        sides = (each for each in self.singles if each.conditions[0][:2] == (column, rest))
        return None if more else next(sides, None)

    def total(self, found: Slice, values: Floats) -> float:
        return float(values[self._rows(found.conditions)].sum())

    def _polished(self, found: Slice) -> Slice:
        for condition in found.conditions:
            if condition in found.conditions:
                others = tuple(other for other in found.conditions if other != condition)
                found = max([found, *self._extensions(others, found.sign)])
        return found

    def _extensions(
        self, given: tuple[BinCondition, ...], sign: int, columns: Sequence[int] | None = None
    ) -> Iterator[Slice]:
        """Yield, for each column that is still free, the slice with its best condition added."""
        used, offers = {each.column for each in given}, {}
        if given not in self._sums:
            self._sums[given] = self._by_bin(given, [n for n in columns or self._promising if n not in used])
        for n, sums in self._sums[given].items():
            offers[n] = self.columns[n].offer(sums, sign * sums[0] / np.maximum(sums[1], 1e-300))
        if not offers:
            return
        total, variance, rows = np.hstack([offer.sums for offer in offers.values()])
        choices = np.hstack([offer.choices for offer in offers.values()]) + np.log(len(self.columns))
        scores = self.surprises.evidence(total, variance) - choices - sum(each.complexity for each in given)
        scores[(sign * total <= 0) | (rows < self.fewest_rows)] = -np.inf
        start = 0
        for n, offer in offers.items():
            own, start = slice(start, start + len(offer.choices)), start + len(offer.choices)
            if len(offer.choices) and (score := scores[own][best := int(scores[own].argmax())]) > -np.inf:
                added = BinCondition(n, tuple(offer.bins(best)), float(choices[own][best]))
                yield Slice(round(float(score), 9), sign, tuple(sorted((*given, added))))

    def _by_bin(self, given: tuple[BinCondition, ...], columns: Sequence[int]) -> dict[int, Floats]:
        """Return the surprises, their variance and the rows in each bin of each column."""
        rows = self._rows(given)
        terms = self.surprises.value[rows], self.surprises.variance[rows], None
        sums: dict[int, Floats] = {}
        for n in columns:
            codes, size = self.columns[n].codes[rows].astype(np.intp), self.columns[n].size
            sums[n] = np.array([np.bincount(codes, term, size + 1)[:size] for term in terms])
        return sums

    def _rows(self, conditions: Sequence[BinCondition]) -> Ints:
        rows = self._counted
        for n, bins, _ in conditions:
            chosen = np.bincount(bins, minlength=self.columns[n].size + 1) > 0
            rows = rows[chosen.take(self.columns[n].codes.take(rows))]
        return rows

    @cached_property
    def _counted(self) -> Ints:
        return np.flatnonzero(self.surprises.variance)
