"""The re-audit that a drift alert starts."""

from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Completed

from decision_flows.audit import refused
from decision_flows.running.sharing import tell_of_any_alarm
from decision_flows.server.liveness import show_life
from decision_flows.unattended import (
    audit_policy_in_force,
    tell_of_crash,
    telling_of_breakage,
    unknown_model,
)
from decision_lib.core.errors import InputError
from decision_tasks.approval.alerts import Alert
from decision_tasks.archive.runs import ModelArchive
from decision_tasks.prefect_tasks import call_as_task
from decision_tasks.review.reaudits import take_alert
from decision_tasks.review.schedule import local_time
from decision_tasks.review.spec_folder import Model, SpecFolder


@flow(name="re-audit", flow_run_name="re-audit of {name}", persist_result=False, on_crashed=[tell_of_crash])
def reaudit_flow(name: str, alert_id: str = "", note: str = "", folder: str = ".", out: str = "audits") -> State[Any]:
    """Audit the model that an alert names, unless that has been done. The name is only looked up among the specs."""
    show_life(out)
    try:
        model = SpecFolder.read(folder).model(name)
    except InputError as error:
        return unknown_model(name, error)
    try:
        return _answer(Alert.checked(name, alert_id, note), model, ModelArchive(Path(out).resolve(), model.name))
    except InputError as error:
        return refused(error)


def _answer(alert: Alert, model: Model, archive: ModelArchive) -> State[Any]:
    as_of = local_time(model.spec.review, flow_run.scheduled_start_time)
    with archive.lock():
        with telling_of_breakage(model, archive):
            needless = call_as_task(take_alert, model.spec, archive, alert, as_of)
        for failure in tell_of_any_alarm(model.spec, archive):
            get_run_logger().warning("%s", failure)
        if needless:
            return Completed(name="AlreadyAudited", message=needless)
        return audit_policy_in_force(model, archive, as_of, alert.as_trigger())
