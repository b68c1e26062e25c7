"""When a model's review is due."""

from datetime import UTC, datetime
from itertools import chain, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

from decision_lib.spec.cron import cron_expression
from decision_lib.spec.review import Review
from decision_tasks.archive.provenances import provenances
from decision_tasks.archive.runs import ModelArchive


def last_scheduled(review: Review, now: datetime) -> datetime | None:
    """Return the latest time on the schedule, up to and including `now`. Earlier ones that were missed lapse.

    >>> mondays = Review(schedule="0 6 * * 1", timezone="Europe/Berlin")
    >>> str(last_scheduled(mondays, datetime(2026, 7, 8, tzinfo=UTC)))
    '2026-07-06 04:00:00+00:00'
    """
    cron = cron_expression(review.schedule)
    # Going back from now would miss a time in the hour that autumn repeats, so the last steps go forwards.
    earlier = next(CronSim(cron, local_time(review, now), reverse=True), None)
    if earlier is None:
        return None
    times = (time.astimezone(UTC) for time in chain([earlier], CronSim(cron, earlier)))
    return max(takewhile(lambda time: time <= now, times), default=None)


def local_time(review: Review, moment: datetime) -> datetime:
    """Return a moment on the schedule's calendar, which says what the last complete month is."""
    # Prefect's times are pendulum's, and after `astimezone` one of those loses its zone in any sum.
    return datetime.fromtimestamp(moment.timestamp(), ZoneInfo(review.timezone))


def is_reviewed(archive: ModelArchive, due: datetime) -> bool:
    """Return whether a scheduled review for this time, or a later one, has finished."""
    return any(provenance.as_of >= due for provenance in provenances(archive, "schedule", since=due).values())
