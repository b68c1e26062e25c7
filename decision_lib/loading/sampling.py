"""A seeded sample of more validation rows than can be held, which keeps the rare ones.

Each row's chance is a power of a half, and it weighs the inverse of that (Horvitz and Thompson 1952). Such weights can
be divided out again exactly, and a few more rows in the table seldom change them.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from decision_lib.core.arrays import Floats, Hashes, Ints, Mask
from decision_lib.core.hashing import draw, hash_text, is_among, mix
from decision_lib.loading.rarity import Rarity
from decision_lib.loading.roll import Roll
from decision_lib.methods.problems import Problem
from decision_lib.rows.reader import fits_each_subject
from decision_lib.rows.wanted import wanted_by
from decision_lib.spec import Spec
from decision_lib.tables.contents import hash_contents
from decision_lib.tables.rows import Rows

MOST_ROWS = 2_000_000
MOST_VALUES = 50_000_000  # rows times columns
ROWS_AT_ANY_WIDTH = 25_000
FEWEST_SUBJECTS = 1000  # that must fit in a sample: a larger subject's rows are drawn singly
_RANKS = 64  # a unit's hash leaves its last bits free for one
_RANK_BITS = np.uint64(_RANKS - 1)


def most_rows(spec: Spec, problem: Problem) -> int:
    """Return how many rows are fitted on. Each class counts as one more column, for its recalibrated chance."""
    wanted = wanted_by(spec)
    width = len(wanted.names) + len(problem.classes) * (1 + len(wanted.lists))
    return min(MOST_ROWS, max(MOST_VALUES // width, ROWS_AT_ANY_WIDTH))


def draw_sample(spec: Spec, problem: Problem, batches: Iterable[Rows], roll: Roll) -> Rows:
    """Go through the batches three times: to count the cells, to rank the units, and to draw."""
    most, rarity = most_rows(spec, problem), Rarity(spec, problem, batches)
    units = _Units(spec, roll, largest=max(most // FEWEST_SUBJECTS, 1))
    repeats = _Repeats(((units.of(rows)[0], rarity.ranks(rows)) for rows in batches), roll.rows)
    by_rank = weights_by_rank(repeats.rows_by_rank, most)
    parts = []
    for rows in batches:
        unit, named = units.of(rows)
        stands_for = by_rank[repeats.least_ranks(unit, rarity.ranks(rows))]
        lot = draw(mix(repeats.copy_numbers(unit, ~named), unit), "validation sample")
        weighted = replace(rows, weight=rows.weights * stands_for, stands_for=stands_for, lot=lot)
        kept = weighted.take(lot * stands_for < 1)
        labels = {name: own.without_unused() for name, own in kept.batch.labels.items()}
        parts.append(replace(kept, batch=replace(kept.batch, labels=labels)))
    return Rows.concatenate(parts)


def weights_by_rank(rows: Ints, most: int) -> Floats:
    """Return how many rows one of each rank stands for.

    Up to half of the room goes to a chance that every row has at least. The rest goes to the lowest ranks.

    Examples
    --------
    >>> weights_by_rank(np.array([10, 0, 0, 100, 0, 0, 1000]), most=200).tolist()
    [1.0, 1.0, 1.0, 2.0, 4.0, 8.0, 16.0]
    """
    halvings = math.ceil(math.log2(2 * rows.sum() / most))
    ranks = np.arange(len(rows))
    choices = (2.0 ** (ranks - whole).clip(0, halvings) for whole in range(len(rows), -halvings - 1, -1))
    return np.asarray(next(weights for weights in choices if (rows / weights).sum() <= most))


class _Units:
    """What shares a lot: a subject's rows, else an id's. A row that has neither is known by its contents."""

    def __init__(self, spec: Spec, roll: Roll, largest: int) -> None:
        self._seed, self._by_subject = hash_text(f"seed {spec.seed}"), not fits_each_subject(spec)
        self._too_large = [
            np.unique(own[largest:][own[largest:] == own[:-largest]]) for own in (roll.subjects, roll.cases)
        ]

    def of(self, rows: Rows) -> tuple[Hashes, Mask]:
        """Return each row's unit, and whether that is a subject or an id."""
        units, named = np.zeros(len(rows), np.uint64), np.zeros(len(rows), bool)
        for names, too_large in zip(
            (rows.subjects if self._by_subject else None, rows.cases), self._too_large, strict=True
        ):
            if names is not None:
                own = ~named & (names != rows.places) & ~is_among(names, too_large)  # its place stands for an empty one
                units[own], named = names[own], named | own
        if not named.all():
            units = np.where(named, units, hash_contents(rows.batch))
        return mix(units, self._seed) & ~_RANK_BITS, named


class _Repeats:
    """The units of several rows. Finding them takes 8 bytes for each row."""

    def __init__(self, units_and_ranks: Iterable[tuple[Hashes, Ints]], rows: int) -> None:
        keys, end = np.empty(rows, np.uint64), 0
        for units, ranks in units_and_ranks:
            keys[end : (end := end + len(units))] = units | ranks.astype(np.uint64)
        keys.sort()
        self.rows_by_rank, repeated = np.zeros(_RANKS, np.intp), []
        edges = np.arange(1, 256, dtype=np.uint64) << np.uint64(56)
        for part in np.split(keys, np.searchsorted(keys, edges)):  # a little at a time, to need no second copy
            _, first, sizes = np.unique(part & ~_RANK_BITS, return_index=True, return_counts=True)
            np.add.at(self.rows_by_rank, (part[first] & _RANK_BITS).astype(np.intp), sizes)
            repeated.append(part[first[sizes > 1]])
        least = np.concatenate(repeated)
        self._units, self._ranks = least & ~_RANK_BITS, (least & _RANK_BITS).astype(np.int8)
        self._copies = np.zeros(len(least), np.intp)

    def least_ranks(self, units: Hashes, ranks: Ints) -> Ints:
        """A unit is as rare as its rarest row."""
        rows = is_among(units, self._units)
        ranks[rows] = self._ranks[np.searchsorted(self._units, units[rows])]
        return ranks

    def copy_numbers(self, units: Hashes, among: Mask) -> Ints:
        """Count on through the copies of each row, so that each draws its own lot. Which comes first cannot matter."""
        rows = np.flatnonzero(among & is_among(units, self._units))
        rows = rows[np.argsort(units[rows], kind="stable")]
        places, numbers = np.searchsorted(self._units, units[rows]), np.zeros(len(units), np.intp)
        numbers[rows] = self._copies[places] + np.arange(len(rows)) - np.searchsorted(places, places)
        np.add.at(self._copies, places, 1)
        return numbers
