"""Whether an alert calls for an audit. The caller holds the model's lock, so the answer stays true while it audits."""

from datetime import datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from decision_lib.loading import Loaded, load
from decision_lib.policy import Policy
from decision_lib.record.provenance import Input, Provenance
from decision_lib.spec import Spec
from decision_lib.spec.loading import dump_spec
from decision_lib.tables import Wanted
from decision_tasks.approval.alarms import Alarm, is_closed, read_alarm, review_lock, save_alarm, silenced_by
from decision_tasks.approval.alerts import Alert
from decision_tasks.approval.in_force import policy_path, read_in_force
from decision_tasks.archive.provenances import provenances
from decision_tasks.archive.runs import SPEC, ModelArchive, Run
from decision_tasks.delivery.publishing import refresh_indexes


def take_alert(spec: Spec, archive: ModelArchive, alert: Alert, as_of: datetime) -> str | None:
    """Open the alarm for an alert. Return why no audit is needed, or None if one is."""
    earlier = provenances(archive, "alert")
    for run, provenance in earlier.items():
        if provenance.trigger.alert_id == alert.alert_id:
            return f"Run {run.run_id} answered this alert."
    with review_lock(archive):
        in_force = read_in_force(archive)
        before = in_force and read_alarm(archive, in_force.adoption.sha256)
        alarm = _open_alarm(archive, in_force.adoption.sha256, alert) if in_force else None
    if alarm != before:  # a re-audit may take long, or prove needless
        refresh_indexes(archive.out, spec.review.publish)
    if alarm and silenced_by(archive, alarm):
        return "The alarm has been closed or snoozed."
    if alarm and (answer := answer_to(archive, alarm)):
        return f"The alarm is still open, and run {answer.run_id} answered it."
    policy = Policy.from_json(in_force.content, str(policy_path(archive))) if in_force else None
    alike = {run: past for run, past in earlier.items() if _same_policy(past, policy) and _same_spec(run, spec)}
    twin = _twin(alike, spec, policy, as_of) if alike else None
    return f"Run {twin.run_id} audited the same spec, policy and rows." if twin else None


def answer_to(archive: ModelArchive, alarm: Alarm) -> Run | None:
    """Return the re-audit that has finished since an alarm opened."""
    return next(iter(provenances(archive, "alert", since=alarm.opened)), None)


def _open_alarm(archive: ModelArchive, policy_sha256: str, alert: Alert) -> Alarm:
    alarm = read_alarm(archive, policy_sha256)
    if alarm is None or (is_closed(archive, alarm) and alert.alert_id != alarm.alert_id):
        alarm = Alarm.opened_by(alert, policy_sha256)
        save_alarm(archive, alarm.replace(announced=alarm.opened))
    return alarm


def _same_policy(past: Provenance, policy: Policy | None) -> bool:
    if policy is None:
        return not past.frozen_policy  # the same spec and rows fit the same policy
    return past.frozen_policy and past.policy_sha256 == policy.sha256


def _same_spec(run: Run, spec: Spec) -> bool:
    stored = run.folder / SPEC
    return stored.is_file() and stored.read_bytes() == dump_spec(spec).encode()


def _twin(alike: dict[Run, Provenance], spec: Spec, policy: Policy | None, as_of: datetime) -> Run | None:
    """Return the run that read the same rows. A window moves with the clock, but may still hold just those."""
    with TemporaryDirectory() as scratch:
        load_rows = partial(load, spec, policy=policy, scratch=Path(scratch))
        now = load_rows(as_of=as_of)
        same_files = [(run, past) for run, past in alike.items() if _files(past.inputs) == _files(now.inputs)]
        if not same_files:
            return None
        run, past = same_files[-1]  # windows only move forwards, so if any holds the same rows, the latest does
        rows_now = _rows_chosen(now)
        return run if _rows_chosen(load_rows(as_of=past.as_of)) == rows_now else None


def _files(inputs: tuple[Input, ...]) -> list[tuple[str, str, str]]:
    return [(each.role, each.name, each.sha256) for each in inputs]


def _rows_chosen(loaded: Loaded) -> bytes:
    """Return a digest of which rows each source gives, and of their outcomes, which ripen with time."""
    digest = sha256()
    for role, table in loaded.tables.items():
        for batch in table.batches(Wanted()):
            digest.update(f"{role} {batch.origin}".encode() + batch.position.tobytes())
    for part in loaded.partitions:
        for rows in part.narrowed(Wanted()).rows():
            digest.update(rows.outcome.tobytes())
    if loaded.validation:
        digest.update(loaded.validation.rows.outcome.tobytes())
    return digest.digest()
