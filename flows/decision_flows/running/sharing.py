"""Publishing a run and telling people of it, as Prefect tasks. One failed delivery stops no other."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from decision_lib.core.errors import InputError
from decision_lib.core.language import speaking
from decision_lib.spec import Spec
from decision_tasks.archive.breakages import note_breakage
from decision_tasks.archive.runs import REPORT, ModelArchive, Run
from decision_tasks.delivery.alarm_notices import tell_of_alarm
from decision_tasks.delivery.errors import DeliveryError
from decision_tasks.delivery.notices import (
    Notice,
    Standing,
    address_of,
    cause_in_words,
    is_back_fill,
    last_standing,
    notice_of_breakage,
    notice_of_run,
    remember,
)
from decision_tasks.delivery.notifying import notify
from decision_tasks.delivery.publishing import publish, refresh_indexes
from decision_tasks.prefect_tasks import call_as_task

log = logging.getLogger(__name__)


def share(run: Run, spec: Spec) -> list[str]:
    """Publish and notify as the spec says, and return what failed."""
    failures = []
    if url := spec.review.publish:
        log.info("Publishing to %s", url)
        failures = _attempt(publish, run, url)
    return failures + _tell_of_run(run, spec, publication_failed=bool(failures))


def tell_of_any_alarm(spec: Spec, archive: ModelArchive) -> list[str]:
    """Tell those who asked that an alarm has opened or closed, if one has, and return what failed."""
    return tell_of_alarm(spec, archive, lambda *notice: call_as_task(notify, *notice), spec.review.notify)


def tell_of_breakage(spec: Spec, out: Path, error: BaseException, *, unattended: bool = True) -> None:
    """Tell those who asked that the model was not audited. A failure here must not hide `error`."""
    with suppress(OSError):
        remember(ModelArchive(out, spec.name), None)
        if unattended:
            note_breakage(ModelArchive(out, spec.name), cause_in_words(error), spec.review.publish)
            refresh_indexes(out, spec.review.publish)
    with speaking(spec.report.language):
        notice = notice_of_breakage(spec.name, error)
    for failure in _send(spec, notice):
        log.warning(failure)


def _tell_of_run(run: Run, spec: Spec, *, publication_failed: bool) -> list[str]:
    if not spec.review.notify:
        return []
    model = ModelArchive(run.folder.parents[1], spec.name)
    address = (
        str(run.report)
        if publication_failed
        else address_of(spec.review, model.out, f"{spec.name}/{run.run_id}/{REPORT}")
    )
    record, last = run.record(), last_standing(model)
    with speaking(spec.report.language):
        notice = notice_of_run(run, last, address=address, publication_failed=publication_failed)
    failures = _send(spec, notice)
    if not (failures or is_back_fill(record, last)):
        remember(model, Standing.of(record))
    return failures


def _send(spec: Spec, notice: Notice) -> list[str]:
    channels = [channel for channel in spec.review.notify if notice.reasons.intersection(channel.when)]
    for channel in channels:
        log.info("Notifying %s", channel.block or ", ".join(channel.email or ()))
    return [failure for channel in channels for failure in _attempt(notify, channel, notice)]


def _attempt(delivery: Callable[..., None], *arguments: Any) -> list[str]:
    try:
        call_as_task(delivery, *arguments)
    except (DeliveryError, InputError, OSError) as error:
        return [str(error)]
    return []
