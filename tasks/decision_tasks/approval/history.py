"""A model's runs, oldest data first: as a table for a terminal, and as JSON values."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC
from typing import Any, NamedTuple

from decision_lib.core.errors import InputError
from decision_lib.record import Record
from decision_lib.record.provenance import PastRun
from decision_lib.text.dates import day
from decision_reports import running
from decision_reports.changes import cost_caveats
from decision_reports.words import PageWords
from decision_tasks.approval.alerts import one_line
from decision_tasks.approval.in_force import adoption_in_force
from decision_tasks.approval.sign_offs import read_sign_offs
from decision_tasks.approval.standing import sign_off_in_brief, standing_lines
from decision_tasks.archive.checksums import unchanged_record
from decision_tasks.archive.runs import ModelArchive, Run
from decision_tasks.archive.timeline import Timeline, place_in_time

_HEADINGS = (
    "run",
    "data as of",
    "started by",
    "policy",
    "verdict",
    "rows",
    "cost per row",
    "across reviews",
    "sign-off",
)
_OF_A_RUN = ("verdict", "time", "last_day", "rows", "cost", "cost_in_doubt", "model_versions", "policy_sha256")
_OF_A_SIGN_OFF = {"decision", "by", "time", "reason", "proposal"}

_say = PageWords({}).say


class _Entry(NamedTuple):
    """What is kept of each record, since a model's may not all fit in memory."""

    place: tuple[str, str]
    run: Run
    past: PastRun | None = None  # None where the record has changed, or cannot be read
    started_by: str | None = None
    across_reviews: str = ""


def history_lines(archive: ModelArchive) -> list[str]:
    timeline = Timeline.kept_in(archive)
    entries = _entries(archive, timeline)
    latest = next((entry.past for entry in reversed(entries) if entry.past), None)
    columns = zip(_HEADINGS, *(_row(entry, latest) for entry in entries), strict=True)
    shown = [column for column in columns if column[0] != "across reviews" or any(column[1:])]
    widths = [max(map(len, column)) for column in shown]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*shown, strict=True)]
    return [archive.name, *table, *_added_up(archive, timeline), *standing_lines(archive)]


def history_values(archives: Iterable[ModelArchive]) -> list[dict[str, Any]]:
    """Return one list for all the models. What a damaged record cannot tell is null."""
    entries = (entry for archive in archives for entry in _entries(archive, Timeline.kept_in(archive)))
    return [_values(entry) for entry in sorted(entries, key=lambda entry: entry.place)]


def _entries(archive: ModelArchive, timeline: Timeline) -> list[_Entry]:
    """The timeline may know the time of a damaged record, from a later one."""
    times = {past.run_id: past.data_time for past in timeline.runs}
    return sorted(_entry(place_in_time(run.run_id, times.get(run.run_id)), run) for run in archive.runs())


def _entry(place: tuple[str, str], run: Run) -> _Entry:
    try:
        record = unchanged_record(run)
    except InputError:
        return _Entry(place, run)
    return _Entry(place, run, record.as_past_run(), record.provenance.trigger.kind, _across_reviews(record))


def _values(entry: _Entry) -> dict[str, Any]:
    run, past = entry.run, entry.past
    fields = past.model_dump(mode="json") if past else {}
    return {
        "name": run.folder.parent.name,
        "run_id": run.run_id,
        "as_of": past and past.data_time.astimezone(UTC).isoformat(),
        **{key: fields.get(key) for key in _OF_A_RUN},
        "started_by": entry.started_by,
        "sign_offs": [each.model_dump(mode="json", include=_OF_A_SIGN_OFF) for each in read_sign_offs(run)],
    }


def _row(entry: _Entry, latest: PastRun | None) -> tuple[str, ...]:
    if (past := entry.past) is None:
        return (entry.run.run_id, "", "", "", "changed or unreadable", "", "", "", "")
    return (
        entry.run.run_id,
        day(past.data_time),
        str(entry.started_by),
        "frozen" if past.frozen_policy else "fitted",
        past.verdict.replace("_", " "),
        f"{past.rows:,}",
        _cost(past, latest or past),
        entry.across_reviews,
        "; ".join(map(sign_off_in_brief, read_sign_offs(entry.run))) or "none",
    )


def _cost(past: PastRun, latest: PastRun) -> str:
    cost = past.cost
    estimate = "{value:number}" if cost.low is None else "{value:number} ({low:number} to {high:number})"
    if cost.bounds_only:
        estimate = "{cost:value} (bounds)"
    written = _say(estimate, cost=cost, value=cost.value, low=cost.low, high=cost.high)
    return one_line(", ".join([written, *cost_caveats(past, latest, PageWords({}))]))


def _across_reviews(record: Record) -> str:
    """Give the oldest breach, or else the least reassuring of the gates' standings."""
    if not (record.running and record.running.gates):
        return ""
    pairs = running.breached(record) or sorted(
        zip(record.gates, record.running.gates, strict=True), key=lambda pair: pair[1].status == "no_breach"
    )
    return running.standing(*pairs[0], PageWords.of(record))


def _added_up(archive: ModelArchive, timeline: Timeline) -> list[str]:
    """Speak of the latest run's policy, and of the policy in force where that run does not."""
    review = None
    with suppress(InputError):  # `standing_lines` tells of that
        review = (adoption := adoption_in_force(archive)) and timeline.last_review_of(adoption.sha256)
    headings = {review.run_id: "As of run {run}, for the policy in force:"} if review else {}
    if timeline.latest_id:
        headings[timeline.latest_id] = "As of the latest run, for the policy that it judged:"
    lines = []
    for run_id, heading in headings.items():
        if (record := timeline.record(run_id)) and (told := _across_reviews_in_full(record)):
            lines += [_say(heading, run=run_id), *told]
    return lines


def _across_reviews_in_full(record: Record) -> list[str]:
    words = PageWords.of(record)
    told = [running.why_not_added_up(record, words), *running.breaches(record, words)]
    return [f"  {one_line(line)}" for line in (*told, running.saving_to_date(record, words)) if line]
