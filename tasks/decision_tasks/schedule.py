"""When a model's review is due."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

from decision_lib.spec.review import Review
from decision_tasks.archive import ModelArchive
from decision_tasks.provenances import provenances


def last_scheduled(review: Review, now: datetime) -> datetime | None:
    """Return the latest time on the schedule, up to and including `now`. Earlier ones that were missed lapse.

    >>> mondays = Review(schedule="0 6 * * 1", timezone="Europe/Berlin")
    >>> str(last_scheduled(mondays, datetime(2026, 7, 8, tzinfo=UTC)))
    '2026-07-06 04:00:00+00:00'
    """
    just_after = (now + timedelta(seconds=1)).astimezone(ZoneInfo(review.timezone))
    latest = next(CronSim(review.schedule, just_after, reverse=True), None)
    return latest and latest.astimezone(UTC)


def is_reviewed(archive: ModelArchive, due: datetime) -> bool:
    """Return whether a scheduled review for this time, or a later one, has finished."""
    return any(provenance.as_of >= due for provenance in provenances(archive, "schedule", since=due).values())
