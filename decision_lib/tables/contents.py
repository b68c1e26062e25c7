"""A hash of what each row holds, which owes nothing to where the row stands."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from decision_lib.core.arrays import Floats, Hashes
from decision_lib.core.hashing import hash_identifiers, hash_text, mix
from decision_lib.tables.batch import Batch
from decision_lib.tables.groups import GroupCodes


def hash_contents(batch: Batch) -> Hashes:
    hashes = np.zeros(len(batch), np.uint64)
    for name, cells in _columns(batch):
        hashes += mix(cells, hash_text(name))
    return hashes


def _columns(batch: Batch) -> Iterator[tuple[str, Hashes]]:
    yield from ((name, _bits(numbers)) for name, numbers in batch.numbers.items())
    yield from ((name, times.view(np.uint64)) for name, times in batch.times.items())
    yield from ((name, hash_identifiers(texts)) for name, texts in batch.identifiers.items())
    yield from ((name, _of_lists(lists)) for name, lists in batch.lists.items())
    for name, labels in batch.labels.items():
        cells = GroupCodes.of(labels)
        yield name, cells.hashes[cells.codes]


def _bits(numbers: Floats) -> Hashes:
    """A zero, and an empty cell, can each be stored in several ways."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)


def _of_lists(lists: pa.Array) -> Hashes:
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    numbers, ends = lists.flatten().to_numpy(zero_copy_only=False), np.cumsum(lengths)
    places = np.arange(len(numbers)) - np.repeat(ends - lengths, lengths)
    totals = np.append(np.uint64(0), np.cumsum(mix(_bits(numbers), places.astype(np.uint64))))
    return np.asarray(totals[ends] - totals[ends - lengths])
