"""A model's drift alarm. It belongs to one policy, so a new policy in force starts without one."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, Self

from filelock import BaseFileLock

from decision_lib.core.errors import InputError, NewerFormat
from decision_lib.core.value import Stored
from decision_tasks.approval.alerts import Alert
from decision_tasks.approval.register import SignOffFolder, update_register
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.locks import lock_on
from decision_tasks.archive.runs import ModelArchive


class Alarm(Stored):
    """It is kept until its drift has ended, even once someone has closed it, so that one drift opens one alarm."""

    NOUN: ClassVar[str] = "drift alarm"
    NEWEST_FORMAT: ClassVar[int] = 2

    format: int = NEWEST_FORMAT
    alert_id: str
    """The alert that opened it."""
    note: str
    policy_sha256: str
    opened: datetime
    announced: datetime | None = None
    """When the server last took its alert."""
    as_of: datetime | None = None
    """The time of the look that opened it, where that was given."""
    last_look: datetime | None = None
    causes: dict[str, float] = {}
    rows: int = 0
    """What the watch saw to drift, by how much, and on how many rows."""

    @classmethod
    def migrated(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"format": cls.NEWEST_FORMAT}

    @property
    def since(self) -> datetime:
        return self.as_of or self.opened

    @classmethod
    def opened_by(cls, alert: Alert, policy_sha256: str) -> Self:
        return cls(alert_id=alert.alert_id, note=alert.note, policy_sha256=policy_sha256, opened=datetime.now(UTC))


class AlarmSignOff(Stored):
    """Someone closed an alarm, or snoozed it `until` some time. The name is self-declared."""

    NOUN: ClassVar[str] = "sign-off on an alarm"

    by: str
    time: datetime
    reason: str
    until: datetime | None = None
    alert_id: str
    opened: datetime


def review_lock(archive: ModelArchive) -> BaseFileLock:
    """Guard a model's sign-offs, policy in force and alarm. It is held for moments, never for a whole audit."""
    archive.folder.mkdir(parents=True, exist_ok=True)
    return lock_on(archive.folder / ".review.lock")


def read_alarm(archive: ModelArchive, policy_sha256: str) -> Alarm | None:
    """Return this policy's alarm, even if someone has closed or snoozed it."""
    path = _path(archive)
    try:
        alarm = Alarm.from_json(path.read_bytes(), str(path))
    except FileNotFoundError:
        return None
    except NewerFormat:
        raise
    except InputError as error:
        mend = "Restore it from a backup. Or delete it: the watch opens the alarm again if the drift lasts."
        raise InputError(f"{error}\n{mend}") from None
    return alarm if alarm.policy_sha256 == policy_sha256 else None


def open_alarm(archive: ModelArchive, policy_sha256: str, at: datetime | None = None) -> Alarm | None:
    alarm = read_alarm(archive, policy_sha256)
    return None if alarm is None or silenced_by(archive, alarm, at) else alarm


def silenced_by(archive: ModelArchive, alarm: Alarm, at: datetime | None = None) -> AlarmSignOff | None:
    own = [sign_off for sign_off in alarm_sign_offs(archive).read() if sign_off.opened == alarm.opened]
    return own[-1] if own and (own[-1].until is None or (at or datetime.now(UTC)) < own[-1].until) else None


def is_closed(archive: ModelArchive, alarm: Alarm) -> bool:
    return (sign_off := silenced_by(archive, alarm)) is not None and sign_off.until is None


def alarm_sign_offs(archive: ModelArchive) -> SignOffFolder[AlarmSignOff]:
    return SignOffFolder(archive, archive.folder / "alarm", AlarmSignOff)


def silence_alarm(archive: ModelArchive, policy_sha256: str, by: str, reason: str, snooze: timedelta | None) -> None:
    """Close the alarm until its drift has ended or another begins; or only for the length of a `snooze`."""
    by, reason = by.strip(), reason.strip()
    if not (by and reason):
        raise InputError('Say who does this, and why: add --by NAME and --reason "…".')
    if snooze is not None and not snooze:
        raise InputError('A snooze of no length does nothing. Give one such as "7 days".')
    with review_lock(archive):
        alarm, now = read_alarm(archive, policy_sha256), datetime.now(UTC)
        if alarm is None or is_closed(archive, alarm):
            raise InputError(f"{archive.name}: no alarm is open.")
        until = None if snooze is None else now + snooze
        entry = AlarmSignOff(by=by, time=now, reason=reason, until=until, alert_id=alarm.alert_id, opened=alarm.opened)
        alarm_sign_offs(archive).append(entry)
        update_register(archive)


def save_alarm(archive: ModelArchive, alarm: Alarm) -> None:
    write_whole(_path(archive), alarm.content)


def clear_alarm(archive: ModelArchive) -> None:
    _path(archive).unlink(missing_ok=True)


def _path(archive: ModelArchive) -> Path:
    return archive.folder / "alarm.json"
