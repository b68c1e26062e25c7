"""Why a model needs attention, in words. No reason names a group."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from decision_lib.core.language import spoken
from decision_lib.core.said import joined
from decision_lib.record import Record
from decision_lib.text.dates import moment
from decision_lib.text.findings import title_of
from decision_reports.changes import has_older_rows
from decision_reports.index.listed import ListedModel, ListedRun
from decision_reports.running import breaches
from decision_reports.words import PageWords, sentence

OVERDUE_AFTER = timedelta(days=1)  # a review that is due may be queued, or under way
_MOST_NAMED = 3


class Need(NamedTuple):
    label: str
    tone: str


# The most pressing first.
NEEDS = {
    "broken": Need("Not audited", "fail"),
    "unreadable": Need("Unreadable", "fail"),
    "failed": Need("Limit broken", "fail"),
    "breach": Need("Lasting breach", "fail"),
    "critical": Need("Critical finding", "fail"),
    "alarm": Need("Drift alarm", "fail"),
    "declined": Need("Declined", "fail"),
    "overdue": Need("Review overdue", "warning"),
    "unsettled": Need("Not settled", "warning"),
    "snoozed": Need("Alarm snoozed", "warning"),
    "unwatched": Need("Not watched", "warning"),
    "drifted": Need("Drifted", "warning"),
    "older": Need("Older data", "warning"),
    "unsigned": Need("Not signed", "note"),
}


class Reason(NamedTuple):
    need: str
    text: str = ""
    link: str = ""
    """To the report that it is about, where that is not the latest."""


def reasons_for(model: ListedModel, now: datetime) -> list[Reason]:
    """Return them, the most pressing first."""
    words = PageWords.of(model.latest) if model.latest else PageWords({})
    found = [*_of_damage(model, words), *_of_alarm(model, words), *_of_sign_offs(model, words)]
    if model.latest:
        found += [*_of_record(model.latest, words), *_of_rows(model, words)]
    if model.is_trial and model.last_review:
        run, record = model.last_review
        about = "Policy in force, as of {time:day}: {text}"
        found += [
            Reason(own.need, words.say(about, time=run.past.data_time, text=own.text), run.link)
            for own in _of_record(record, PageWords.of(record))
        ]
    if model.next_review and model.next_review + OVERDUE_AFTER < now:
        found.append(Reason("overdue", words.say("It was due on {due:day}.", due=model.next_review)))
    return sorted(found, key=lambda reason: list(NEEDS).index(reason.need))


def _of_damage(model: ListedModel, words: PageWords) -> Iterator[Reason]:
    if model.broke:
        time, cause = model.broke
        yield Reason(
            "broken", words.say("A run broke on {time}. {cause}", time=moment(time), cause=spoken().wording(cause))
        )
    if model.latest_unreadable:
        yield Reason("unreadable", words.say("The latest run's record has changed, or cannot be read."))
    if model.in_force_unknown:
        text = "The policy in force cannot be confirmed. “decision-audit history {name}” says why."
        yield Reason("unreadable", words.say(text, name=model.name))


def _of_record(record: Record, words: PageWords) -> Iterator[Reason]:
    def limits(status: str) -> list[str]:
        """They are quoted, or "Saving at least 0" would read as a result."""
        return [words.say("“{limit}”.", limit=words.limit(gate)) for gate in record.gates if gate.status == status]

    if record.verdict == "fail":
        yield Reason("failed", _first_few(limits("fail"), words))
    if lasting := breaches(record, words):
        yield Reason("breach", _first_few(lasting, words))
    critical = dict.fromkeys(own.code for own in record.findings if own.severity == "critical")
    if titles := [sentence(title_of(code)) for code in critical if code != "gate_failed"]:
        yield Reason("critical", _first_few(titles, words))
    if record.rows.leaves_many_out:
        text = "The review and the watch leave out {n:rows} of other model versions."
        yield Reason("unwatched", words.say(text, n=record.rows.other_version))
    if record.verdict == "inconclusive":
        of_gates = {gate.reason for gate in record.gates}
        obstacles = [sentence(spoken().wording(reason)) for reason in record.verdict_reasons if reason not in of_gates]
        yield Reason("unsettled", _first_few([*obstacles, *limits("inconclusive")], words))


def _first_few(sentences: Sequence[str], words: PageWords) -> str:
    more = len(sentences) - _MOST_NAMED
    return joined(*sentences[:_MOST_NAMED], words.say("And {n:,} more.", n=more) if more > 0 else "")


def _of_rows(model: ListedModel, words: PageWords) -> Iterator[Reason]:
    *earlier, latest = (run.past for run in model.runs)
    if latest.alarm and not model.alarm:
        yield Reason("drifted", words.say("The audited {rows} differ from those that the policy was fitted on."))
    if earlier and has_older_rows(latest, earlier[-1]):
        yield Reason("older", words.say("The latest run read older {rows} than the one before it."))


def _of_alarm(model: ListedModel, words: PageWords) -> Iterator[Reason]:
    if model.unwatched_since:
        text = "Since {time:day}, the watch has found no new {rows} that it can read."
        yield Reason("unwatched", words.say(text, time=model.unwatched_since))
    if (alarm := model.alarm) and alarm.snoozed_until:
        text = "Opened on {since:day}, and snoozed until {snoozed_until:day} by {snoozed_by}: {reason}"
        yield Reason("snoozed", sentence(words.say(text, **vars(alarm))))
    elif alarm:
        yield Reason("alarm", words.say("A drift alarm is open since {time}.", time=moment(alarm.since)))


def _of_sign_offs(model: ListedModel, words: PageWords) -> Iterator[Reason]:
    """A decline stands until someone approves something afterwards: the next run alone does not answer it."""
    signed = [(own, run) for run in model.runs for own in run.sign_offs]
    approved = [own.time for own, _ in signed if own.decision == "approved"]
    standing = [
        (own, run)
        for own, run in signed
        if own.decision == "declined"
        and not own.proposal
        and (run is model.runs[-1] or all(time < own.time for time in approved))
    ]
    for decline, run in standing[-1:]:
        latest = run is model.runs[-1]
        text = "By {by} on {time:day}: {reason}"
        if not latest:
            text = "The run as of {as_of:day}, by {by} on {time:day}: {reason}"
        said = sentence(words.say(text, **dict(decline), as_of=run.past.data_time))
        yield Reason("declined", said, "" if latest else run.link)
    if model.latest and _awaits_signature(model.runs[-1]):
        yield Reason("unsigned")


def _awaits_signature(run: ListedRun) -> bool:
    return not (run.sign_offs or run.sign_offs_unreadable)
