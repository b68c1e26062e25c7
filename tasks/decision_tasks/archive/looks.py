"""What the drift watch has to remember of its looks, whether or not an alarm is open."""

from contextlib import suppress
from datetime import datetime
from typing import ClassVar

from decision_lib.core.errors import InputError
from decision_lib.core.value import Stored
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.runs import ModelArchive

_LAST_LOOK, _BLIND = ".last-look.json", "not-watched.json"


class TimedLook(Stored):
    NOUN: ClassVar[str] = "note of a look by the watch"

    policy_sha256: str
    time: datetime


def last_live_look(archive: ModelArchive, policy_sha256: str) -> datetime | None:
    return _time_in(archive, _LAST_LOOK, policy_sha256)


def note_live_look(archive: ModelArchive, look: TimedLook) -> None:
    write_whole(archive.folder / _LAST_LOOK, look.content)


def blind_since(archive: ModelArchive, policy_sha256: str) -> datetime | None:
    """Return since when the watch has found no rows, or could not read them."""
    return _time_in(archive, _BLIND, policy_sha256)


def note_blindness(archive: ModelArchive, look: TimedLook, *, blind: bool) -> bool:
    """Return whether that is a change."""
    if blind == bool(blind_since(archive, look.policy_sha256)):
        return False
    if blind:
        write_whole(archive.folder / _BLIND, look.content)
    else:
        (archive.folder / _BLIND).unlink(missing_ok=True)
    return True


def _time_in(archive: ModelArchive, name: str, policy_sha256: str) -> datetime | None:
    with suppress(InputError):
        look = TimedLook.load(archive.folder / name)
        return look.time if look.policy_sha256 == policy_sha256 else None
    return None
