"""Reading a schedule: five fields of cron, a nickname such as @weekly, or six fields."""

from datetime import datetime

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIVE_FIELDS = "minute, hour, day, month and weekday"


def cron_expression(schedule: str) -> str:
    """Return the expression that CronSim is to follow.

    Six fields begin with seconds. But nobody means a review every hour of some months and none in the others: that
    is five fields with a year or seconds after them, which has put the weekday in the month's place.

    >>> [cron_expression(schedule) for schedule in ("@weekly", "0 0 6 * * 1", "0 6 * * 1 *")]
    ['0 0 * * 0', '0 0 6 * * 1', '0 6 * * 1']
    """
    fields = schedule.split()
    if _reads_both_ways(fields) and fields[2].startswith("*") and fields[4] != "*":
        return " ".join(fields[:5])
    return _NICKNAMES.get(schedule.strip().lower(), schedule)


def check_schedule(schedule: str) -> None:
    """Raise ValueError for what is no schedule."""
    fault = _fault(_NICKNAMES.get(schedule.strip().lower(), schedule))
    if fault is None:
        return
    if schedule.lstrip().startswith("@"):
        fault = f"the nicknames are {', '.join(_NICKNAMES)}"
    elif (count := len(schedule.split())) > 5:
        seconds = f", so the first is read as seconds: {fault}" if count == 6 else ""
        fault = f"it has {count} fields{seconds}. Write five: {_FIVE_FIELDS}"
    raise ValueError(f'{schedule!r} is not a cron expression ({fault}); "0 6 * * 1" is Mondays at 06:00')


def ambiguity_of(schedule: str) -> str | None:
    """Return a warning for six fields that other schedulers would read in another way."""
    fields = schedule.split()
    if not _reads_both_ways(fields):
        return None
    first, last = " ".join(fields[:5]), " ".join(fields[1:])
    read, other = (first, last) if cron_expression(schedule) == first else (last, first)
    return (
        f'review.schedule: "{schedule}" has six fields, so it may begin with seconds, or end with a year or seconds. '
        f'It is read as "{read}", not as "{other}". Write the five that you mean: {_FIVE_FIELDS}.'
    )


def _reads_both_ways(fields: list[str]) -> bool:
    return len(fields) == 6 and fields[5] in ("*", "0") and not _fault(" ".join(fields[:5]))


def _fault(expression: str) -> str | None:
    try:
        CronSim(expression, datetime.min)
    except CronSimError as error:
        return str(error).lower()
    return None
