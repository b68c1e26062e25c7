"""A model's runs in the order of their data, which says what "latest" and "previous" mean."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Self

from decision_lib.core.errors import InputError
from decision_lib.record import Record
from decision_lib.record.provenance import PastRun
from decision_tasks.archive.checksums import unchanged_record
from decision_tasks.archive.runs import ModelArchive, Run, run_id_at

HISTORY_LENGTH = 24

log = logging.getLogger(__name__)


def place_in_time(run_id: str, data_time: datetime | None) -> tuple[str, str]:
    """Return what runs are sorted by. Of two with one data time, the later made comes later.

    One whose record cannot be read stands at the time it was made, so that no older run is taken for the latest.
    """
    return run_id_at(data_time) if data_time else run_id, run_id


@dataclass(frozen=True)
class Timeline:
    runs: tuple[PastRun, ...]
    """Oldest data first. It lacks those of which nothing can be read."""
    latest_id: str | None
    record: Callable[[str], Record | None]
    """By a run's id; None where it cannot be read."""

    @classmethod
    def of(cls, run_ids: Sequence[str], read: Callable[[str], Record]) -> Self:
        """A record lists the runs before it, so only about one in `HISTORY_LENGTH` is read."""

        @cache
        def record(run_id: str) -> Record | None:
            try:
                return read(run_id)
            except InputError as error:
                log.warning("A run's record is left out. %s", error)
                return None

        known: dict[str, PastRun] = {}
        for run_id in sorted(run_ids, reverse=True):
            if run_id not in known and (own := record(run_id)):
                known |= {past.run_id: past for past in (*own.history, own.as_past_run().replace(run_id=run_id))}
        times = {run_id: past.data_time for run_id, past in known.items()}
        ordered = sorted(run_ids, key=lambda run_id: place_in_time(run_id, times.get(run_id)))
        return cls(
            tuple(known[run_id] for run_id in ordered if run_id in known), ordered[-1] if ordered else None, record
        )

    @classmethod
    def kept_in(cls, archive: ModelArchive) -> Self:
        run_ids = [run.run_id for run in archive.runs()]
        return cls.of(run_ids, lambda run_id: unchanged_record(Run(archive.folder / run_id)))

    def up_to(self, as_of: datetime) -> tuple[PastRun, ...]:
        """Return the runs that a new one, for this time, follows."""
        return tuple(past for past in self.runs if past.data_time <= as_of)[-HISTORY_LENGTH:]

    def later_than(self, as_of: datetime) -> datetime | None:
        """Return the latest data time, where a run for this time would be a back-fill."""
        return max((past.data_time for past in self.runs if past.data_time > as_of), default=None)

    def last_review_of(self, policy_sha256: str) -> PastRun | None:
        """Return the policy's latest run; a frozen one if there is any, since only those have a saving to date."""
        own = [past for past in self.runs if past.policy_sha256 == policy_sha256]
        return next(reversed([past for past in own if past.frozen_policy] or own), None)
