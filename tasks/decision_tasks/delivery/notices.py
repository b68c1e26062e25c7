"""What a notice says, and for which reasons it may be sent.

A notice is built from the model's name, fixed words and numbers. So it holds no cell, and nothing that a chat
service could take for markup.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import quote

from decision_lib.core.errors import InputError, TransientReadError
from decision_lib.core.said import tr
from decision_lib.core.value import Stored
from decision_lib.record import Record
from decision_lib.record.alarm import OpenAlarm
from decision_lib.record.verdict import Verdict
from decision_lib.spec.review import Reason, Review
from decision_lib.tables import EmptyWindow
from decision_lib.text.findings import title_of
from decision_lib.text.numerals import interval
from decision_reports.words import SEVERITIES, PageWords
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.runs import ModelArchive, Run

_UNMET = {
    "fail": "The limit on “{metric:metric}” is broken.",
    "inconclusive": "The limit on “{metric:metric}” is not settled.",
}

_say = PageWords({}).say  # without the spec's own names, which are free text


@dataclass(frozen=True)
class Notice:
    subject: str
    body: str
    reasons: frozenset[Reason]
    report: Path | None = None
    replies: dict[str, int] = field(default_factory=dict, compare=False, repr=False)
    """By address, what the mail server last said. With it, another try sends nobody a second copy."""


class Standing(Stored):
    """What people were last told. A change is measured from here, so a run that told nobody cannot hide one."""

    NOUN: ClassVar[str] = "note of the last notice"

    verdict: Verdict
    alarm: bool
    findings: tuple[str, ...]
    data_time: datetime | None = None

    @classmethod
    def of(cls, record: Record) -> Self:
        serious = {finding.code for finding in record.findings if finding.severity != "note"}
        return cls(
            verdict=record.verdict,
            alarm=record.as_past_run().alarm or bool(record.alarm),
            findings=tuple(sorted(serious)),
            data_time=record.provenance.data_time,
        )

    def differs_from(self, other: Self) -> bool:
        return (self.verdict, self.alarm, self.findings) != (other.verdict, other.alarm, other.findings)


def is_back_fill(record: Record, last: Standing | None) -> bool:
    """Return whether a run is of the past, so that it is no change, and is not remembered as told.

    A review that started late is still news if the run that overtook it told nobody.
    """
    provenance = record.provenance
    told_of_later = bool(last and last.data_time and last.data_time > provenance.data_time)
    return told_of_later or bool(provenance.later_as_of and provenance.trigger.kind == "manual")


def last_standing(model: ModelArchive) -> Standing | None:
    with suppress(InputError):
        return Standing.load(_standing_file(model))
    return None


def remember(model: ModelArchive, standing: Standing | None) -> None:
    """Keep what people were told; None after a broken run, which makes the recovery a change."""
    if standing:
        write_whole(_standing_file(model), standing.content)
    else:
        _standing_file(model).unlink(missing_ok=True)


def _standing_file(model: ModelArchive) -> Path:
    return model.folder / ".last-notice.json"


def _verdict(verdict: Verdict) -> str:
    return {
        "pass": tr("passed"),
        "fail": tr("a gate failed"),
        "inconclusive": tr("inconclusive"),
        "no_gates": tr("audited, with no gates set"),
    }[verdict]


def headline(run: Run, record: Record) -> str:
    return _say("Run {run} of {name}: {verdict}.", run=run.run_id, name=record.name, verdict=_verdict(record.verdict))


def notice_of_run(run: Run, last: Standing | None, *, address: str, publication_failed: bool) -> Notice:
    record = run.record()
    as_of = record.provenance.data_time
    back_fill = is_back_fill(record, last)
    holds: dict[Reason, bool] = {
        "every_run": True,
        "change": not back_fill and (last is None or Standing.of(record).differs_from(last)),
        "failed_gate": record.verdict == "fail",
        "broken_run": publication_failed,
        "alarm": record.alarm is not None and record.provenance.trigger.kind == "alert",
    }
    lines = [headline(run, record), *_figures(record)]
    if back_fill:
        lines.insert(1, _say("It looks back to {as_of:day}, and is not the model's latest run.", as_of=as_of))
    elif last and last.verdict != record.verdict:
        lines.insert(1, _say("Before: {verdict}.", verdict=_verdict(last.verdict)))
    lines[:0] = _of_alarm(record.alarm) if record.alarm else []
    if publication_failed:
        lines.append(tr("The report could not be published."))
    lines.append(_say("Report: {place}", place=address))
    reasons = frozenset(reason for reason, held in holds.items() if held)
    subject = "Drift alarm on {name}; its audit: {verdict}" if record.alarm else "Audit of {name}: {verdict}"
    if back_fill:
        subject = "Audit of {name}, looking back to {as_of:day}: {verdict}"
    subject = _say(subject, name=record.name, as_of=as_of, verdict=_verdict(record.verdict))
    return Notice(subject, "\n".join(lines), reasons, run.report)


def notice_of_breakage(name: str, error: BaseException) -> Notice:
    """The error's own message stays out: a refusal quotes cells."""
    empty = isinstance(error, EmptyWindow)
    subject = _say("Audit of {name}: no rows in the window" if empty else "Audit of {name}: the run broke", name=name)
    body = _say(
        "{name} was not audited. {cause} The log of the Prefect flow run has the details.",
        name=name,
        cause=tr(cause_in_words(error)),
    )
    return Notice(subject, body, frozenset({"every_run", "broken_run"}))


def cause_in_words(error: BaseException) -> str:
    causes = (
        (EmptyWindow, "The window holds no rows."),
        (InputError, "The spec, a table or the policy was refused."),
        (TransientReadError, "A source could not be reached."),
        (SystemExit, "The run was stopped or killed."),
        (OSError, "A file could not be read or written."),
    )
    return next((words for kind, words in causes if isinstance(error, kind)), "The program failed.")


def _of_alarm(alarm: OpenAlarm) -> list[str]:
    since = _say("A drift alarm is open since {time:moment}.", time=alarm.opened)
    if alarm.recent is None:
        return [since]
    drifted = "The newest {n:rows} have drifted. What follows is of the rows with outcomes, which may be older."
    steady = "The newest {n:rows} show no drift in what this audit checks."
    return [since, _say(drifted if alarm.recent.drift.alarm else steady, n=alarm.recent.drift.rows)]


def address_of(review: Review, out: Path, page: str) -> str:
    """Return where a reader finds a page, which is given by its path in the archive."""
    base = review.base_url or review.publish
    return f"{base.rstrip('/')}/{quote(page) if review.base_url else page}" if base else str(out / page)


def _figures(record: Record) -> list[str]:
    cost, unmet = record.policies["audited"].cost, [gate for gate in record.gates if gate.status != "pass"]
    of_cost = (
        "Cost per row: {cost:value} ({confidence} interval {ends}), from {n:,} test rows."
        if interval(cost)
        else "Cost per row: {cost:value}, from {n:,} test rows."
    )
    if cost.bounds_only:
        of_cost = "Cost per row: {cost:value}, from {n:,} test rows. These are bounds: some outcomes could not be seen."
    lines = [_say(of_cost, cost=cost, ends=interval(cost), n=record.rows.test)]
    if record.as_past_run().cost_in_doubt:
        lines.append(tr("That cost is in doubt; the report says why."))
    lines += [_say(_UNMET[gate.status], metric=gate.metric) for gate in unmet]
    if record.running and any(gate.since for gate in record.running.gates):
        lines.append(tr("Across reviews, a limit has a lasting breach."))
    serious = (finding for finding in record.findings if finding.severity != "note" and finding.code != "gate_failed")
    lines += dict.fromkeys(f"{tr(SEVERITIES[each.severity])}: {title_of(each.code)}." for each in serious)
    if record.provenance.trigger.kind == "alert":
        lines.append(tr("A drift alert started this run."))
    return lines
