"""A column of labels: the share of each level on validation rows, and on later ones.

A cell is a named level, a bucket, or the empty cell. Levels without a name in the reference fall into buckets by a
hash, which bounds the memory for a column of identifiers.
"""

import zlib
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats, Ints
from decision_lib.core.cached import cached_property
from decision_lib.core.labels import label_key
from decision_lib.core.packed import Packed
from decision_lib.core.value import Value
from decision_lib.record.drift import LevelShift
from decision_lib.stats.two_sample import Sizes, g_test, pool_rare
from decision_lib.tables.batch import Labels

BUCKETS = 1024  # and the most levels that are all named
NAMED_SHARE = 0.01  # what a level needs for a name, where there are more
FEW_LEVELS = 30  # among more, the distance between rare levels is mostly noise, so it is taken after pooling them
SHIFTS_SHOWN = 5


def _bucket(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace")) % BUCKETS


def level_weights(labels: Labels, weight: Floats | None) -> Floats:
    """Return the weight of each level, and last that of the empty cells."""
    return np.roll(np.bincount(labels.codes.astype(np.intp) + 1, weight, len(labels.levels) + 1), -1).astype(float)


class Shares(Value):
    levels: dict[str, float]
    buckets: Packed | None = None
    empty: float
    rounded: bool = False
    """Whether fractions that differ only in their last bits are one level. In version 0.1 they were not."""

    @classmethod
    def learn(cls, labels: Labels, weight: Floats | None) -> Self:
        labels, weights = labels.rounded(), level_weights(labels, weight)
        total = weights.sum()
        by_key: Counter[str] = Counter()
        spelling: dict[str, str] = {}
        for level, key, level_weight in zip(labels.levels, labels.keys, weights.tolist(), strict=False):
            if level_weight:
                by_key[key] += level_weight
                spelling[key] = min(level, spelling.get(key, level))
        least = NAMED_SHARE * total if len(by_key) > BUCKETS else 0
        named = {spelling[key]: by_key.pop(key) / total for key in sorted(k for k in by_key if by_key[k] >= least)}
        buckets = np.bincount([_bucket(key) for key in by_key] or [0], list(by_key.values()) or [0], BUCKETS) / total
        packed = Packed.of(buckets, "<f8") if by_key else None
        return cls(levels=named, buckets=packed, empty=weights[-1] / total, rounded=True)

    @cached_property
    def _named(self) -> dict[str, int]:
        return {label_key(level): cell for cell, level in enumerate(self.levels)}

    @property
    def size(self) -> int:
        return len(self.levels) + BUCKETS + 1

    def cells(self, labels: Labels) -> Ints:
        """Return the cell of each level, and last the empty one."""
        named, labels = self._named, labels.rounded() if self.rounded else labels
        return np.array([*(named[k] if k in named else len(named) + _bucket(k) for k in labels.keys), self.size - 1])

    def by_cell(self) -> Floats:
        buckets = self.buckets.unpack() if self.buckets else np.zeros(BUCKETS)
        return np.concatenate([list(self.levels.values()), buckets, [self.empty]])

    def places(self) -> Ints:
        """Order the cells without regard to which levels the validation rows happened to hold."""
        return np.array([*map(_bucket, self._named), *range(BUCKETS), BUCKETS])


@dataclass(frozen=True)
class MixShift:
    distance: float
    tested_distance: float  # after pooling rare levels
    p_value: float
    shifts: tuple[LevelShift, ...]
    unnamed: tuple[float, float]  # the share of all other levels, before and after


class LevelCounts:
    """The weight of later rows in each cell of the reference."""

    def __init__(self, reference: Shares) -> None:
        self.reference = reference
        self._counts = np.zeros(reference.size)

    @property
    def weight(self) -> float:
        return float(self._counts.sum())

    def add(self, labels: Labels, weight: Floats | None) -> None:
        self._counts += np.bincount(self.reference.cells(labels), level_weights(labels, weight), self.reference.size)

    def merge(self, other: Self) -> Self:
        self._counts += other._counts
        return self

    def shift(self, sizes: Sizes, *, with_empty: bool = True) -> MixShift | None:
        """Compare the mix of levels, if both sides have rows. Empty cells are a level, or are left out.

        The distance is the total variation, ½ Σ |after − before| over the cells' shares. The p-value is the G-test's,
        with rare cells pooled.
        """
        shares = np.array([self.reference.by_cell(), self._counts / (self.weight or 1)])
        if not with_empty and shares[:, -1].any():
            shares[:, -1] = 0
            sizes = sizes.part(*shares.sum(axis=1))
            shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        if not shares.any(axis=1).all():
            return None
        pooled = pool_rare(shares, sizes, self.reference.places())
        few = np.count_nonzero(shares.any(axis=0)) <= FEW_LEVELS
        before, after = shares[:, len(self.reference.levels) : -1].sum(axis=1)
        distance = _total_variation(shares if few else pooled)
        return MixShift(distance, _total_variation(pooled), g_test(pooled, sizes), self._moved(shares), (before, after))

    def _moved(self, shares: Floats) -> tuple[LevelShift, ...]:
        levels = [*self.reference.levels, None]
        before, after = shares[:, [*range(len(levels) - 1), -1]]
        # Rounding keeps the order of equal moves the same however the rows were split.
        most = np.argsort(-np.abs(after - before).round(9), kind="stable")
        most = most[(before + after)[most] > 0][:SHIFTS_SHOWN]
        return tuple(LevelShift(level=levels[cell], before=before[cell], after=after[cell]) for cell in most)


def _total_variation(shares: Floats) -> float:
    return float(np.abs(shares[1] - shares[0]).sum() / 2)
