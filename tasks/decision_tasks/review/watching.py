"""The life of an alarm: an alert or the watch opens it, one re-audit answers it, and the watch clears it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple
from uuid import uuid4

from decision_lib.core.errors import InputError
from decision_lib.core.language import speaking
from decision_lib.methods.drift.repeated import Signs
from decision_lib.policy import Policy
from decision_lib.record.alarm import OpenAlarm
from decision_lib.spec import Spec
from decision_lib.tables import EmptyWindow
from decision_lib.text.drift import watch_note
from decision_lib.watch import RecentDays, look, recent_rows
from decision_tasks.approval.alarms import (
    Alarm,
    clear_alarm,
    is_closed,
    open_alarm,
    read_alarm,
    review_lock,
    save_alarm,
)
from decision_tasks.approval.alerts import Alert
from decision_tasks.approval.in_force import adoption_in_force, policy_path, read_in_force
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.looks import TimedLook, last_live_look, note_blindness, note_live_look
from decision_tasks.archive.runs import ModelArchive
from decision_tasks.delivery.publishing import refresh_indexes
from decision_tasks.review.reaudits import answer_to

_REMINDER = timedelta(hours=1)
_LATE_START = timedelta(hours=1)  # a review starts a little after the time that it is for
_RECENT_DAYS = ".recent-days.json"

log = logging.getLogger(__name__)


class Sighting(NamedTuple):
    seen: Literal["no policy in force", "no rows", "no drift", "drift"]
    alarm: Alarm | None = None  # the one that is open afterwards
    rows: int = 0
    note: str = ""


def watch(
    spec: Spec, archive: ModelArchive, send: Callable[[Alert], None] | None, as_of: datetime | None = None
) -> Sighting:
    """Check the newest rows against the policy in force, and open or clear its alarm. `send` asks for a re-audit."""
    with review_lock(archive):
        in_force, began = read_in_force(archive), datetime.now(UTC)
    if in_force is None:
        return Sighting("no policy in force", note="No policy is in force, so there is nothing to compare with.")
    policy, now = Policy.from_json(in_force.content, str(policy_path(archive))), as_of or began
    try:
        signs = _noted_look(spec, archive, policy, now)
    except EmptyWindow as error:  # which is no reason to clear an alarm
        return Sighting("no rows", open_alarm(archive, policy.sha256, now), note=str(error))
    with speaking(spec.report.language):
        note = watch_note(signs.drifting, signs.rows)
    with review_lock(archive):
        before = open_alarm(archive, policy.sha256, now)
        if adoption_in_force(archive) == in_force.adoption:  # or else the finding is about a policy since replaced
            _settle(archive, policy.sha256, signs, note, began, as_of)
        if (after := open_alarm(archive, policy.sha256, now)) and send and signs.causes:
            _announce(archive, after, send)
    if bool(before) != bool(after):
        refresh_indexes(archive.out, spec.review.publish)
    return Sighting("drift" if signs.causes else "no drift", after, signs.rows, note)


def alarm_on(archive: ModelArchive, policy: Policy, as_of: datetime) -> OpenAlarm | None:
    """Return the alarm that an audit of this policy should lead with."""
    alarm = open_alarm(archive, policy.sha256)
    if alarm is None or as_of + _LATE_START < alarm.since:
        return None
    return OpenAlarm(opened=alarm.since, note=alarm.note)


def alarm_to_show(
    spec: Spec, archive: ModelArchive, policy: Policy, as_of: datetime, scratch: Path
) -> OpenAlarm | None:
    """Return that alarm with the rows that the audit's lag would hide."""
    if (shown := alarm_on(archive, policy, as_of)) is None:
        return None
    try:
        return shown.replace(recent=recent_rows(spec, policy, as_of, scratch))
    except InputError as error:
        log.warning("The report does not show the newest rows. %s", error)
        return shown


def _noted_look(spec: Spec, archive: ModelArchive, policy: Policy, as_of: datetime) -> Signs:
    """A watch that sees nothing looks like one that sees no drift, unless the index says so."""
    signs = None
    try:
        return (signs := _look(spec, archive, policy, as_of))
    finally:
        if not _looks_back(archive, policy.sha256, as_of):
            this = TimedLook(policy_sha256=policy.sha256, time=as_of)
            if note_blindness(archive, this, blind=signs is None):
                refresh_indexes(archive.out, spec.review.publish)


def _looks_back(archive: ModelArchive, sha256: str, as_of: datetime) -> bool:
    return as_of < (last_live_look(archive, sha256) or as_of)


def _look(spec: Spec, archive: ModelArchive, policy: Policy, as_of: datetime) -> Signs:
    known, path = RecentDays(), archive.folder / _RECENT_DAYS
    with suppress(InputError):
        known = RecentDays.load(path)
    with TemporaryDirectory() as scratch:
        signs, days = look(spec, policy, as_of, known, Path(scratch))
    if days != known:
        write_whole(path, days.content)
    return signs


def _settle(
    archive: ModelArchive, sha256: str, signs: Signs, note: str, began: datetime, as_of: datetime | None
) -> None:
    alarm, now = read_alarm(archive, sha256), as_of or began
    earlier = as_of and alarm and as_of < (alarm.last_look or alarm.since)
    if earlier or _looks_back(archive, sha256, now) or (alarm and alarm.opened > began):
        return  # a look at older rows says nothing of today
    if as_of is None:
        note_live_look(archive, TimedLook(policy_sha256=sha256, time=now))
    if signs.causes and (alarm is None or (is_closed(archive, alarm) and signs.causes.keys() - alarm.causes.keys())):
        alert = Alert.checked(archive.name, f"watch-{uuid4().hex[:12]}", note)
        alarm = Alarm.opened_by(alert, sha256).replace(as_of=as_of, causes=alarm.causes if alarm else {})
    if alarm is None:
        return
    if signs.have_ended(alarm.causes, alarm.rows):
        clear_alarm(archive)
    else:
        rows = alarm.rows or (signs.rows if signs.causes else 0)
        save_alarm(archive, alarm.replace(causes=signs.causes | alarm.causes, rows=rows, last_look=now))


def _announce(archive: ModelArchive, alarm: Alarm, send: Callable[[Alert], None]) -> None:
    """Send the alarm's alert; again each hour while no re-audit has finished, since events get lost and runs break."""
    now = datetime.now(UTC)
    if (alarm.announced is None or now - alarm.announced > _REMINDER) and not answer_to(archive, alarm):
        send(Alert(archive.name, alarm.alert_id, alarm.note))
        save_alarm(archive, alarm.replace(announced=now))
