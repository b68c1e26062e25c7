"""What must be known of every validation row, even where only a sample of them is fitted on."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from decision_lib.core.arrays import Hashes
from decision_lib.tables.rows import Rows


@dataclass(frozen=True)
class Roll:
    rows: int
    settled: int
    below_zero: bool  # some outcome is
    first_time: datetime | None
    last_time: datetime | None
    # Their identities, sorted; empty where they have none.
    places: Hashes
    cases: Hashes
    subjects: Hashes


def call_roll(batches: Iterable[Rows], time: str | None, *, with_places: bool) -> Roll:
    """Places are needed only where the test rows come from one of the same files."""
    count, settled, below_zero, ends = 0, 0, False, []
    identities: list[list[Hashes]] = [[], [], []]
    for rows in batches:
        count += len(rows)
        settled += int(rows.settled.sum())
        below_zero |= bool((rows.outcome < 0).any())
        if time and len(times := rows.batch.times[time][~np.isnat(rows.batch.times[time])]):
            ends += [times.min(), times.max()]
        for kept, own in zip(
            identities, (rows.places if with_places else None, rows.cases, rows.subjects), strict=True
        ):
            kept += [] if own is None else [own]
    first, last = (min(ends).item(), max(ends).item()) if ends else (None, None)
    return Roll(count, settled, below_zero, first, last, *map(_sorted, identities))


def _sorted(parts: list[Hashes]) -> Hashes:
    hashes = np.concatenate([np.empty(0, np.uint64), *parts])
    parts.clear()
    hashes.sort()
    return hashes
