"""What the archive knows of a model, for the index."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, time
from zoneinfo import ZoneInfo

from cronsim import CronSim

from decision_lib.core.errors import InputError
from decision_lib.record import Record
from decision_lib.record.provenance import PastRun
from decision_lib.spec.cron import cron_expression
from decision_lib.spec.loading import load_spec
from decision_lib.spec.model import About
from decision_reports.index import ListedAlarm, ListedModel, ListedRun
from decision_tasks.approval.alarms import read_alarm, silenced_by
from decision_tasks.approval.in_force import Adoption, InForce, adoption_in_force, policy_of, policy_path
from decision_tasks.approval.sign_offs import read_sign_offs
from decision_tasks.archive.breakages import last_breakage
from decision_tasks.archive.checksums import read_if_unchanged
from decision_tasks.archive.looks import blind_since
from decision_tasks.archive.runs import REPORT, SPEC, ModelArchive, Run, run_id_at
from decision_tasks.archive.timeline import HISTORY_LENGTH, Timeline


def describe_model(archive: ModelArchive, run_ids: Sequence[str], read: Callable[[str], Record]) -> ListedModel:
    """Describe some of a model's runs, wherever their records are; all else comes from the archive."""
    timeline = Timeline.of(run_ids, read)
    latest = timeline.record(timeline.latest_id) if timeline.latest_id else None
    readable = next(filter(None, (timeline.record(past.run_id) for past in reversed(timeline.runs))), None)
    listed = ListedModel(
        name=archive.name,
        runs=tuple(_list_run(archive, past) for past in timeline.runs[-HISTORY_LENGTH:]),
        latest=latest,
        about=readable.about if readable else About(),
        language=readable.report.language if readable else None,
        latest_unreadable=bool(run_ids) and latest is None,
        broke=_unmended_breakage(archive, timeline),
    )
    reviewed = timeline.runs[-1].data_time if timeline.runs else None
    try:
        if adoption := adoption_in_force(archive):
            listed = _with_policy_in_force(listed, archive, adoption, timeline)
            reviewed = _last_reviewed(timeline, adoption) if listed.is_trial else reviewed
    except InputError:
        listed = replace(listed, in_force_unknown=True)
    return replace(listed, next_review=reviewed and _next_review(Run(archive.folder / max(run_ids)), reviewed))


def _list_run(archive: ModelArchive, past: PastRun) -> ListedRun:
    link = f"{archive.name}/{past.run_id}/{REPORT}"
    try:
        sign_offs = read_sign_offs(Run(archive.folder / past.run_id))
    except InputError:
        return ListedRun(past, link, sign_offs_unreadable=True)
    return ListedRun(past, link, tuple({sign_off.proposal: sign_off for sign_off in sign_offs}.values()))


def _unmended_breakage(archive: ModelArchive, timeline: Timeline) -> tuple[datetime, str] | None:
    """Only a new latest run mends one. A back-fill does not."""
    breakage = last_breakage(archive)
    if breakage is None or run_id_at(breakage.time) < (timeline.latest_id or ""):
        return None
    return breakage.time, breakage.cause


def _with_policy_in_force(
    listed: ListedModel, archive: ModelArchive, adoption: Adoption, timeline: Timeline
) -> ListedModel:
    past = timeline.last_review_of(adoption.sha256)
    record = past and past.run_id != timeline.latest_id and timeline.record(past.run_id)
    return replace(
        listed,
        in_force_since=adoption.sign_off.time,
        in_force_unknown=read_if_unchanged(policy_path(archive), adoption.sha256) is None,
        is_trial=listed.latest is not None and _is_trial(listed.latest, archive, adoption),
        last_review=(_list_run(archive, past), record) if past and record else None,
        alarm=_list_alarm(archive, adoption),
        unwatched_since=blind_since(archive, adoption.sha256),
    )


def _is_trial(record: Record, archive: ModelArchive, adoption: Adoption) -> bool:
    """Just after a cut-over, a review judges the approved policy of the version before, which is in force too."""
    judged = record.provenance
    if judged.policy_sha256 == adoption.sha256:
        return False
    content = adoption.approved_content()
    earlier = policy_of(archive, InForce(adoption, content)).earlier if content else ()
    return all(judged.policy_sha256 != own.sha256 for own in earlier)


def _last_reviewed(timeline: Timeline, adoption: Adoption) -> datetime:
    """A trial is no review of the policy in force. The run that proposed that policy is one."""
    own = [
        past for past in timeline.runs if adoption.sha256 == past.policy_sha256 or adoption.run.run_id == past.run_id
    ]
    return (own or timeline.runs)[-1].data_time


def _list_alarm(archive: ModelArchive, adoption: Adoption) -> ListedAlarm | None:
    if (alarm := read_alarm(archive, adoption.sha256)) is None:
        return None
    if (sign_off := silenced_by(archive, alarm)) is None:
        return ListedAlarm(alarm.since)
    return ListedAlarm(alarm.since, sign_off.until, sign_off.by, sign_off.reason) if sign_off.until else None


def _next_review(run: Run, reviewed: datetime) -> datetime | None:
    """Go by the schedule in a run's spec. A run stands for its whole day, since `--as-of` is often a bare date."""
    try:
        review = load_spec(run.folder / SPEC).review
    except InputError:  # another archive published the run
        return None
    zone = ZoneInfo(review.timezone)
    end_of_day = datetime.combine(reviewed.astimezone(zone), time.max, zone)
    return next(CronSim(cron_expression(review.schedule), end_of_day), None)
