"""A model's sign-offs, policy in force and alarm, in sentences for a terminal."""

from decision_lib.core.errors import InputError
from decision_lib.record.provenance import SignOff
from decision_lib.text.dates import moment
from decision_lib.text.words import Words
from decision_tasks.approval.alarms import AlarmSignOff, read_alarm, silenced_by
from decision_tasks.approval.alerts import one_line
from decision_tasks.approval.in_force import adoption_in_force, policy_of, policy_path, read_in_force
from decision_tasks.archive.runs import ModelArchive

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
    opened = one_line(f"{_say(text, time=moment(alarm.since), alert=alarm.alert_id)} {alarm.note}")
    return [opened, *([describe_alarm_sign_off(silenced)] if silenced else [])]


def describe_alarm_sign_off(sign_off: AlarmSignOff) -> str:
    closed, snoozed = "Closed by {by} on {time}: {reason}", "Snoozed until {until} by {by} on {time}: {reason}"
    values = {"by": sign_off.by, "time": moment(sign_off.time), "reason": sign_off.reason}
    return one_line(_say(snoozed, until=moment(sign_off.until), **values) if sign_off.until else _say(closed, **values))


def describe_sign_off(sign_off: SignOff) -> str:
    _, bare, reasoned = _SIGNED[sign_off.proposal, sign_off.decision]
    sentence = reasoned if sign_off.reason else bare
    return one_line(_say(sentence, by=sign_off.by, time=moment(sign_off.time), reason=sign_off.reason))


def sign_off_in_brief(sign_off: SignOff) -> str:
    return one_line(_say(_SIGNED[sign_off.proposal, sign_off.decision][0], by=sign_off.by))
