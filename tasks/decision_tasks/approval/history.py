"""A model's runs, sign-offs and policy in force, as text for a terminal."""

from datetime import UTC, datetime
from pathlib import Path

from decision_lib.core.errors import InputError
from decision_lib.record import Record
from decision_lib.record.provenance import SignOff
from decision_lib.text.words import Words
from decision_reports import running
from decision_reports.words import PageWords
from decision_tasks.approval.alarms import AlarmSignOff, read_alarm, silenced_by
from decision_tasks.approval.alerts import one_line
from decision_tasks.approval.in_force import adoption_in_force, policy_of, policy_path, read_in_force
from decision_tasks.approval.sign_offs import read_sign_offs
from decision_tasks.archive.checksums import unchanged_record
from decision_tasks.archive.runs import ModelArchive, Run, archives_in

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
# By whether the sign-off is of the proposal, and its decision: in a table, as a sentence, and with a reason.
_SIGNED = {
    (False, "approved"): ("approved by {by}", "Approved by {by} on {time}.", "Approved by {by} on {time}: {reason}"),
    (False, "declined"): ("declined by {by}", "Declined by {by} on {time}.", "Declined by {by} on {time}: {reason}"),
    (True, "approved"): (
        "proposal approved by {by}",
        "Proposal approved by {by} on {time}.",
        "Proposal approved by {by} on {time}: {reason}",
    ),
    (True, "declined"): (
        "proposal declined by {by}",
        "Proposal declined by {by} on {time}.",
        "Proposal declined by {by} on {time}: {reason}",
    ),
}

_say = Words({}).say


def find_archives(out: Path, name: str | None) -> list[ModelArchive]:
    """Return the model that a name or a folder stands for; with no name, every model in `out`."""
    every = archives_in(out)
    if found := [archive for archive in every if name in (None, archive.name)]:
        return found
    if name and (folder := Path(name).resolve()).is_dir() and (own := ModelArchive(folder.parent, folder.name)).runs():
        return [own]
    others = f" It holds runs of {', '.join(archive.name for archive in every)}." if every else ""
    raise InputError(f"{out}: no runs{f' of {name}' if name else ''} here.{others} Name another folder with --out.")


def history_lines(archive: ModelArchive) -> list[str]:
    runs = archive.runs()
    columns = zip(_HEADINGS, *map(_row, runs), strict=True)
    shown = [column for column in columns if column[0] != "across reviews" or any(column[1:])]
    widths = [max(map(len, column)) for column in shown]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*shown, strict=True)]
    return [archive.name, *table, *(_added_up(runs[-1]) if runs else []), *standing_lines(archive)]


def standing_lines(archive: ModelArchive) -> list[str]:
    """Say which policy is in force, whether its file is sound, and whether an alarm is open."""
    try:
        in_force = read_in_force(archive)
    except InputError as error:
        return [str(error)]
    if in_force is None:
        return ["No policy is in force; reviews fit one."]
    standing = (
        "In force: the proposal of run {run}, at {path}"
        if in_force.adoption.sign_off.proposal
        else "In force: the policy of run {run}, at {path}"
    )
    lines = [_say(standing, run=in_force.adoption.run.run_id, path=policy_path(archive))]
    policy = policy_of(archive, in_force)
    if others := [own.model_version for own in policy.earlier]:
        also = "It is for model version “{version}”. Rows of {others:quoted_list} go by their own approved policy."
        lines.append(one_line(_say(also, version=policy.model_version, others=others)))
    return [*lines, *alarm_lines(archive)]


def alarm_lines(archive: ModelArchive) -> list[str]:
    """Say nothing where the policy in force has no alarm."""
    if (adoption := adoption_in_force(archive)) is None or (alarm := read_alarm(archive, adoption.sha256)) is None:
        return []
    silenced = silenced_by(archive, alarm)
    text = "A drift alarm opened on {time} ({alert})." if silenced else "A drift alarm is open since {time} ({alert})."
    opened = one_line(f"{_say(text, time=_when(alarm.since), alert=alarm.alert_id)} {alarm.note}")
    return [opened, *([describe_alarm_sign_off(silenced)] if silenced else [])]


def describe_alarm_sign_off(sign_off: AlarmSignOff) -> str:
    closed, snoozed = "Closed by {by} on {time}: {reason}", "Snoozed until {until} by {by} on {time}: {reason}"
    values = {"by": sign_off.by, "time": _when(sign_off.time), "reason": sign_off.reason}
    return one_line(_say(snoozed, until=_when(sign_off.until), **values) if sign_off.until else _say(closed, **values))


def describe_sign_off(sign_off: SignOff) -> str:
    _, bare, reasoned = _SIGNED[sign_off.proposal, sign_off.decision]
    sentence = reasoned if sign_off.reason else bare
    return one_line(_say(sentence, by=sign_off.by, time=_when(sign_off.time), reason=sign_off.reason))


def _row(run: Run) -> tuple[str, ...]:
    try:
        record = unchanged_record(run)
    except InputError:
        return (run.run_id, "", "", "", "changed or unreadable", "", "", "", "")
    cost = record.policies["audited"].cost
    estimate = "{value:number}" if cost.low is None else "{value:number} ({low:number} to {high:number})"
    if cost.bounds_only:
        estimate = "{cost:value} (bounds)"
    signed = "; ".join(_say(_SIGNED[each.proposal, each.decision][0], by=each.by) for each in read_sign_offs(run))
    return (
        run.run_id,
        f"{record.provenance.as_of:%Y-%m-%d}",
        record.provenance.trigger.kind,
        "frozen" if record.provenance.frozen_policy else "fitted",
        record.verdict.replace("_", " "),
        f"{record.rows.test:,}",
        _say(estimate, cost=cost, value=cost.value, low=cost.low, high=cost.high),
        _across_reviews(record),
        one_line(signed) or "none",
    )


def _across_reviews(record: Record) -> str:
    """Give the oldest breach, or else the least reassuring of the gates' standings."""
    if not (record.running and record.running.gates):
        return ""
    pairs = running.breached(record) or sorted(
        zip(record.gates, record.running.gates, strict=True), key=lambda pair: pair[1].status == "no_breach"
    )
    return running.standing(*pairs[0], PageWords.of(record))


def _added_up(run: Run) -> list[str]:
    try:
        record = unchanged_record(run)
    except InputError:
        return []
    words = PageWords.of(record)
    told = [running.why_not_added_up(record, words), *running.breaches(record, words)]
    lines = [f"  {one_line(line)}" for line in (*told, running.saving_to_date(record, words)) if line]
    return [_say("As of the last run, for the policy that it judged:"), *lines] if lines else []


def _when(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
