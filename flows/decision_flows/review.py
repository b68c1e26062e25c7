"""Scheduled reviews: a frequent tick finds the models that are due, and starts a run for each."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from decision_flows.audit import refused
from decision_flows.server.liveness import show_life
from decision_flows.server.starting import REVIEW_ATTEMPTS, restart_killed, start_review
from decision_flows.ticking import tick
from decision_flows.unattended import audit_policy_in_force, tell_of_crash, unknown_model
from decision_lib.core.errors import InputError
from decision_lib.record.provenance import Trigger
from decision_lib.spec.loading import dump_spec
from decision_tasks.archive.runs import ModelArchive
from decision_tasks.review.schedule import is_reviewed, last_scheduled, local_time
from decision_tasks.review.spec_folder import Model, SpecFolder


@flow(name="review-schedule", flow_run_name="schedule", persist_result=False)
def schedule_flow(folder: str = ".", out: str = "audits") -> State[Any]:
    """Start a review of each model that is due, and see to killed runs."""
    return tick(_start_reviews, folder, out)


def _start_reviews(client: SyncPrefectClient, folder: str, out: Path) -> State[Any]:
    restart_killed(client)
    specs = SpecFolder.read(folder)
    due = [model.name for model in specs.models if start_if_due(client, model, specs.folder, out)]
    message = f"Due: {', '.join(due) or 'none'}."
    for warning in specs.warnings:
        get_run_logger().warning("%s", warning)
    for problem in specs.problems:
        get_run_logger().error("%s", problem)
    if specs.problems:
        return Failed(name="BadSpec", message=f"{message} Some specs cannot be used; the log names them.")
    return Completed(message=message)


@flow(name="scheduled-review", flow_run_name="review of {name}", persist_result=False, on_crashed=[tell_of_crash])
def review_flow(name: str, due: datetime | None = None, folder: str = ".", out: str = "audits") -> State[Any]:
    """Review one model. Windows count from `due`, however late the run starts."""
    show_life(out)
    try:
        model = SpecFolder.read(folder).model(name)
    except InputError as error:
        return unknown_model(name, error)
    archive, due = ModelArchive(Path(out).resolve(), model.name), due or flow_run.scheduled_start_time
    due = due if due.tzinfo else due.replace(tzinfo=UTC)
    try:
        with archive.lock():
            if is_reviewed(archive, due):
                return Completed(name="AlreadyAudited", message=f"The review due at {due} has been done.")
            return audit_policy_in_force(model, archive, local_time(model.spec.review, due), Trigger(kind="schedule"))
    except InputError as error:
        return refused(error)


def start_if_due(client: SyncPrefectClient, model: Model, folder: Path, out: Path) -> bool:
    """Start the review that is due, once however often this is called. Only a killed one is started again.

    One that failed would fail again, and mail the reviewers at every tick; so it waits until the spec is edited.
    """
    due = last_scheduled(model.spec.review, datetime.now(UTC))
    if due is None or is_reviewed(ModelArchive(out, model.name), due):
        return False
    parameters = {"name": model.name, "due": due.isoformat(), "folder": str(folder), "out": str(out)}
    spec = dump_spec(model.spec)
    start_review(client, parameters, (f"{parameters} {attempt} {spec}" for attempt in range(REVIEW_ATTEMPTS)))
    return True
