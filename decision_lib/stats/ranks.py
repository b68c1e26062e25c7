"""Sums by distinct value, for curves and rank statistics."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from decision_lib.core.arrays import Array, Floats
from decision_lib.stats.accumulator import Accumulator
from decision_lib.stats.adding import Adder

MOST_BLOCKS = 2**17


class Blocks(NamedTuple):
    """Runs of equal, or nearly equal, values in rising order."""

    lowest: Floats
    highest: Floats
    sums: Floats  # by column, then block

    @property
    def merged(self) -> Array:
        return np.asarray(self.lowest < self.highest)


class Ranks(Accumulator[Sequence[Array], Blocks]):
    """Exact up to `MOST_BLOCKS` distinct values. Past that it ignores as few of their last binary digits as it can.

    That suits values of any scale, and gives the same blocks whatever the order in which the rows came.
    """

    def __init__(self) -> None:
        self._chunks: list[Blocks] = []
        self._ignored_bits = 0

    def add(self, columns: Sequence[Array]) -> None:
        """Take in the values, and then the columns to be summed by value."""
        values = columns[0] + 0.0  # −0 is 0
        self._append(Blocks(values, values, np.array(columns[1:], float)))

    def merge(self, other: Self) -> Self:
        self._ignored_bits = max(self._ignored_bits, other._ignored_bits)
        for chunk in other._chunks:
            self._append(chunk)
        return self

    def __bool__(self) -> bool:
        return bool(self._chunks)

    def __getstate__(self) -> object:
        """Compact what has been added, before it travels."""
        if self:
            self.result()
        return vars(self)

    def _append(self, chunk: Blocks) -> None:
        self._chunks.append(chunk)
        if sum(len(chunk.lowest) for chunk in self._chunks) > 8 * MOST_BLOCKS:
            self.result()

    def result(self) -> Blocks:
        joined = Blocks(*(np.concatenate(parts, axis=-1) for parts in zip(*self._chunks, strict=True)))
        self._chunks = [joined]  # which frees the parts
        if len(joined.lowest):
            self._ignored_bits = max(self._ignored_bits, _bits_to_ignore(joined.lowest))
            self._chunks = [_compacted(joined, self._ignored_bits)]
        return self._chunks[0]


def _bits_to_ignore(values: Floats) -> int:
    """Return the fewest last bits without which there are at most `MOST_BLOCKS` distinct values."""
    if len(values) <= MOST_BLOCKS:
        return 0
    bits = np.sort(values).view(np.uint64)
    return int(np.partition(bits[1:] ^ bits[:-1], -MOST_BLOCKS)[-MOST_BLOCKS]).bit_length()


def _compacted(blocks: Blocks, ignored_bits: int) -> Blocks:
    """Join the blocks that are equal but for those bits. They are sorted afterwards, when they are few."""
    codes, distinct = pd.factorize(blocks.lowest.view(np.uint64) >> np.uint64(ignored_bits), size_hint=MOST_BLOCKS)
    add = Adder(codes, len(distinct))
    lowest, highest = -add.peak(-blocks.lowest), add.peak(blocks.highest)
    order = np.argsort(lowest)
    return Blocks(lowest[order], highest[order], np.array([add(column)[order] for column in blocks.sums]))


def block_reaching(weight: Array, shares: float | Floats) -> Array:
    """Return the first block at whose end so large a share of the weight has been passed."""
    passed = np.cumsum(weight)
    return np.asarray(np.searchsorted(passed, shares * passed[-1] * (1 - 1e-12)))
