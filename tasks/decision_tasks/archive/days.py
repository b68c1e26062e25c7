"""The sums by day that earlier runs have left."""

import logging
from collections.abc import Iterator

from decision_lib.core.errors import InputError
from decision_lib.methods.running.days import ReviewDays
from decision_tasks.archive.checksums import read_if_unchanged, sealed_hashes
from decision_tasks.archive.runs import DAYS, POLICY, ModelArchive, Run

log = logging.getLogger(__name__)


def earlier_days(archive: ModelArchive, policy_sha256: str) -> Iterator[ReviewDays]:
    """Yield those of the runs that judged this policy, oldest first."""
    for run in archive.runs():
        try:
            sealed = sealed_hashes(run.folder)
            if DAYS in sealed and sealed.get(POLICY) == policy_sha256:
                yield _unchanged_days(run, sealed[DAYS])
        except InputError as error:
            log.warning("An earlier run is left out of the running tests. %s", error)


def _unchanged_days(run: Run, sha256: str) -> ReviewDays:
    if (content := read_if_unchanged(run.folder / DAYS, sha256)) is None:
        raise InputError(f"{run.folder}: {DAYS} was changed or removed. Restore the run from a backup.")
    return ReviewDays.from_json(content, str(run.folder / DAYS))
