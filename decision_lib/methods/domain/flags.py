"""Which rows lie outside the domain, by which rule, and for which feature."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_lib.core.arrays import Floats, Ints, Mask

NO_ROWS: Ints = np.empty(0, np.intp)
TIMES_CHANCE = 2  # above this multiple of the chance rate, most of the rows outside are truly unfamiliar


@dataclass(frozen=True)
class Breaches:
    """The rows that break one rule, each with the feature most behind it."""

    rule: str
    features: Sequence[str]
    rows: Ints
    blamed: Ints  # for each of `rows`, an index into `features`
    below: Mask | None = None  # for each of `rows`, whether it fell short of a range

    @staticmethod
    def worst_of(rule: str, by_feature: Iterable[tuple[str, Ints, Floats | float]]) -> Breaches:
        """Blame each row on the feature that breaks the rule by most, and on the first among equals.

        The severity is negative below a range.
        """
        found = [(name, rows, severity) for name, rows, severity in by_feature if len(rows)]
        if not found:
            return Breaches(rule, (), NO_ROWS, NO_ROWS)
        size = max(rows[-1] for _, rows, _ in found) + 1
        worst, blamed = np.full(size, -np.inf), np.full(size, -1, np.int32)
        below = np.zeros(size, bool)
        for index, (_, rows, severity) in enumerate(found):
            worse = np.abs(severity) > worst[rows]
            blamed[rows[worse]], below[rows[worse]] = index, np.signbit(np.broadcast_to(severity, len(rows))[worse])
            worst[rows] = np.maximum(worst[rows], np.abs(severity))
        broken = np.flatnonzero(blamed >= 0)
        return Breaches(rule, [name for name, _, _ in found], broken, blamed[broken], below[broken])


@dataclass(frozen=True)
class Flags:
    outside: Mask
    breaches: tuple[Breaches, ...] = ()

    @staticmethod
    def of(size: int, breaches: Iterable[Breaches]) -> Flags:
        found = tuple(each for each in breaches if len(each.rows))
        outside = np.zeros(size, bool)
        for each in found:
            outside[each.rows] = True
        return Flags(outside, found)

    def breaking(self, rule: str) -> Mask:
        return Flags.of(len(self.outside), (each for each in self.breaches if each.rule == rule)).outside

    def below_a_range(self) -> Flags:
        """Return only the breaches on the low side of a range."""
        low = (
            Breaches(each.rule, each.features, each.rows[each.below], each.blamed[each.below])
            for each in self.breaches
            if each.below is not None
        )
        return Flags.of(len(self.outside), low)

    def describe(self) -> pa.Array:
        """Return for each row its rules and features, as "learned_range: age; mahalanobis: dose", or null inside."""
        if not self.breaches:
            return pa.nulls(len(self.outside), pa.string())
        flagged = np.flatnonzero(self.outside)
        parts = []
        for each in self.breaches:
            texts = pa.array([f"{each.rule}: {name}" for name in each.features], pa.string())
            parts.append(_scattered(texts, each.blamed, np.searchsorted(flagged, each.rows), len(flagged)))
        joined = pc.binary_join_element_wise(*parts, "; ", null_handling="skip")
        return _scattered(joined, np.arange(len(flagged)), flagged, len(self.outside))

    def counts(self) -> Counter[tuple[str, str | None]]:
        """Count rows by rule and feature. A row counts once under each rule that it breaks."""
        return Counter(
            {
                (each.rule, name): int(rows)
                for each in self.breaches
                for name, rows in zip(each.features, np.bincount(each.blamed), strict=False)
                if rows
            }
        )


def _scattered(texts: pa.Array, which: Ints, places: Ints, size: int) -> pa.Array:
    """Return `size` cells with `texts[which]` at `places`, and null elsewhere."""
    index = np.full(size, -1, np.int32)
    index[places] = which
    return texts.take(pa.array(index, mask=index < 0))
