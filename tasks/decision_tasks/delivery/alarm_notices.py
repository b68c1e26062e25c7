"""Telling people that an alarm opened or closed. Each channel is told once, by whoever first finds it untold."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ClassVar

from decision_lib.core.errors import InputError
from decision_lib.core.language import speaking
from decision_lib.core.said import tr
from decision_lib.core.value import Stored
from decision_lib.methods.drift.repeated import kind_and_name_in
from decision_lib.spec import Spec
from decision_lib.spec.review import Notify, Reason, Review
from decision_lib.text.words import Words
from decision_tasks.approval.alarms import Alarm, read_alarm, silenced_by
from decision_tasks.approval.in_force import adoption_in_force, current_alarm
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.locks import lock_on
from decision_tasks.archive.runs import ModelArchive
from decision_tasks.delivery.errors import DeliveryError
from decision_tasks.delivery.index import INDEX
from decision_tasks.delivery.mail import ACCEPTED
from decision_tasks.delivery.notices import Notice, address_of

_REASONS: frozenset[Reason] = frozenset({"every_run", "change", "alarm"})

_say = Words({}).say


class AlarmsTold(Stored):
    NOUN: ClassVar[str] = "note of the last alarm notices"

    open: dict[str, Alarm] = {}
    """By channel, the alarm that it last heard to be open."""


def tell_of_alarm(
    spec: Spec, archive: ModelArchive, send: Callable[[Notify, Notice], None], channels: Sequence[Notify]
) -> list[str]:
    """Tell the channels of what they have not heard yet, and return what failed. Those that nobody got are kept."""
    channels, failures = [channel for channel in channels if _REASONS.intersection(channel.when)], []
    if not (channels and archive.folder.exists()):
        return []
    with lock_on(archive.folder / ".alarm-notices.lock"):
        path, told, alarm = archive.folder / ".alarm-notices.json", {}, current_alarm(archive)
        with suppress(InputError):
            told = dict(AlarmsTold.load(path).open)
        for channel in channels:
            key = channel.block or " ".join(channel.email or ())
            if (alarm and alarm.opened) == (told[key].opened if key in told else None):
                continue
            with speaking(spec.report.language):
                notice = _opening(spec.review, archive, alarm) if alarm else _closing(spec.review, archive, told[key])
            try:
                send(channel, notice)
            except (DeliveryError, InputError, OSError) as error:
                failures.append(str(error))
                if ACCEPTED not in notice.replies.values():  # Else one bad address would mail the rest at every look.
                    continue
            told = told | {key: alarm} if alarm else {other: own for other, own in told.items() if other != key}
            write_whole(path, AlarmsTold(open=told).content)
    return failures


def _opening(review: Review, archive: ModelArchive, alarm: Alarm) -> Notice:
    """The alarm's note stays out: another monitor may have put anything in it."""
    since = "A drift alarm is open on {name} since {time:moment}."
    checks = ((kind, re.sub(r"[^\w -]", " ", name)) for kind, name in map(kind_and_name_in, alarm.causes))
    causes = list(dict.fromkeys(Words({}).checked_for_drift(*check) for check in checks))
    lines = [
        _say(since, name=archive.name, time=alarm.since),
        _say("The watch saw a shift in {causes:list}.", causes=causes) if causes else tr("An alert opened it."),
        _say("To see it, or to close or snooze it: decision-audit alarm {name}", name=archive.name),
    ]
    return _notice(review, archive, _say("Drift alarm on {name}: open", name=archive.name), lines)


def _closing(review: Review, archive: ModelArchive, told: Alarm) -> Notice:
    adoption, why, state = adoption_in_force(archive), tr("The watch no longer sees drift."), tr("closed")
    if adoption is None or adoption.sha256 != told.policy_sha256:
        why = tr("The policy that it was about is no longer in force.")
    elif (alarm := read_alarm(archive, adoption.sha256)) and (sign_off := silenced_by(archive, alarm)):
        why = tr("Someone closed it by hand.")
        if sign_off.until:
            why, state = _say("It opens again on {time:day} if the drift lasts.", time=sign_off.until), tr("snoozed")
    first = _say("The drift alarm on {name} is {state}. {why}", name=archive.name, state=state, why=why)
    return _notice(review, archive, _say("Drift alarm on {name}: {state}", name=archive.name, state=state), [first])


def _notice(review: Review, archive: ModelArchive, subject: str, lines: list[str]) -> Notice:
    index = _say("All models: {place}", place=address_of(review, archive.out, INDEX))
    return Notice(subject, "\n".join([*lines, index]), _REASONS)
