"""All that the index shows of one model. It holds no record, so it is small enough to keep between rebuilds."""

from dataclasses import replace
from datetime import date, datetime
from typing import Self

from decision_lib.core.language import ENGLISH
from decision_lib.core.value import Value
from decision_lib.record import Record
from decision_lib.record.provenance import PastRun, SignOff
from decision_lib.record.verdict import Verdict
from decision_lib.redaction import redact
from decision_lib.text.dates import day, moment
from decision_lib.text.words import capital
from decision_reports.changes import apart, cost_cell, cost_change, unlike
from decision_reports.dating import last_day
from decision_reports.index import figures
from decision_reports.index.attention import OVERDUE_AFTER, Reason, reasons_for
from decision_reports.index.listed import ListedModel, ListedRun
from decision_reports.table import TableCell
from decision_reports.words import PageWords, sentence


class RunLine(Value):
    link: str
    as_of: str
    made_on: str
    """Empty where that is the day of `as_of`."""
    verdict: Verdict
    cost: TableCell
    rows: int
    sign_offs: tuple[SignOff, ...] | None
    """None where they cannot be read."""

    @classmethod
    def of(cls, run: ListedRun, latest: PastRun, words: PageWords) -> Self:
        past = run.past
        return cls(
            link=run.link,
            as_of=moment(past.data_time),
            made_on="" if day(past.time) == day(past.data_time) else day(past.time),
            verdict=past.verdict,
            cost=cost_cell(past, latest, words),
            rows=past.rows,
            sign_offs=None if run.sign_offs_unreadable else tuple(own.replace(files={}) for own in run.sign_offs),
        )


class LatestFigures(Value):
    data_time: datetime
    last_day: date | None
    saving: TableCell
    to_date: str
    limit: TableCell
    change: str
    trend: figures.Sparkline | None

    @classmethod
    def of(cls, model: ListedModel, latest: Record, words: PageWords) -> Self:
        pasts = [run.past for run in model.runs]
        to_date = "" if model.is_trial else figures.saving_to_date(latest, of_another_run=False)
        if model.last_review and not to_date:
            to_date = figures.saving_to_date(model.last_review[1], of_another_run=True)
        return cls(
            data_time=latest.provenance.data_time,
            last_day=last_day(latest),
            saving=figures.saving(latest, words),
            to_date=to_date,
            limit=figures.nearest_limit(latest, words),
            change=_clear_change(pasts[-2], pasts[-1], words) if pasts[1:] else "",
            trend=figures.trend(pasts),
        )


class Row(Value):
    name: str
    language: str
    """What the model's own reports are in, which may not be what this row is in."""
    title: str
    owner: str
    version: str
    noun: str
    unit: str
    """What one audited row is called, and what a cost is in."""
    reasons: tuple[Reason, ...]
    runs: tuple[RunLine, ...]
    """The latest first."""
    latest: LatestFigures | None
    """None where an older run would pass for the model's present state."""
    is_trial: bool
    in_force_since: datetime | None
    holds_until: datetime | None
    """When time alone will change it: a review becomes overdue, or a snooze ends."""

    @classmethod
    def of(cls, model: ListedModel, now: datetime) -> Self:
        model = _redacted(model)
        latest = model.latest
        about, words = model.about, PageWords.of(latest) if latest else PageWords({}, model.about.cost_unit)
        changes = (model.next_review and model.next_review + OVERDUE_AFTER, model.alarm and model.alarm.snoozed_until)
        return cls(
            name=model.name,
            language=model.language or ENGLISH.code,
            title=about.title or model.name,
            owner=about.owner or "",
            version=", ".join(latest.provenance.model_versions if latest else ()) or about.model_version or "",
            noun=words.row,
            unit=words.each,
            reasons=tuple(reasons_for(model, now)),
            runs=tuple(RunLine.of(run, model.runs[-1].past, words) for run in reversed(model.runs)),
            latest=LatestFigures.of(model, latest, words) if latest and not model.broke else None,
            is_trial=model.is_trial,
            in_force_since=model.in_force_since,
            holds_until=min((time for time in changes if time and time >= now), default=None),
        )

    @property
    def needs(self) -> list[str]:
        return list(dict.fromkeys(reason.need for reason in self.reasons))


def _clear_change(before: PastRun, now: PastRun, words: PageWords) -> str:
    """Among many models, a change that could be chance is only noise."""
    is_news = apart(before.cost, now.cost) or unlike(before, now)
    return sentence(capital(cost_change(before, now, words))) if is_news else ""


def _redacted(model: ListedModel) -> ListedModel:
    """Like a report, the index shows only what may be shared, wherever it lies."""
    review = model.last_review and (model.last_review[0], redact(model.last_review[1]))
    return replace(model, latest=model.latest and redact(model.latest), last_review=review)
