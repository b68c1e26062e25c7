"""The audit as a Prefect flow. The name of its final state says how it ended."""

import os
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any, cast

from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from decision_flows.deployments import SCHEDULER_VARIABLE
from decision_flows.running.cluster import dask_cluster
from decision_flows.running.request import Request
from decision_flows.running.sequence import conduct
from decision_flows.running.sharing import share, tell_of_breakage
from decision_flows.server.liveness import show_life
from decision_lib.core.errors import InputError
from decision_lib.core.names import as_key
from decision_lib.record import Record
from decision_lib.record.provenance import Trigger
from decision_lib.spec.loading import load_spec
from decision_lib.tables import EmptyWindow
from decision_reports import summary_markdown
from decision_tasks.archive.runs import Run
from decision_tasks.delivery.notices import cause_in_words, headline
from decision_tasks.prefect_tasks import call_as_task

STATE_NAMES = {"pass": "Passed", "fail": "GateFailed", "inconclusive": "Inconclusive", "no_gates": "Completed"}


class NotDelivered(Exception):
    """The audit is finished and kept in `folder`, but a publication or a notice failed."""

    def __init__(self, message: str, folder: str) -> None:
        super().__init__(message, folder)
        self.folder = folder

    def __str__(self) -> str:
        return str(self.args[0])


def _run_name() -> str:
    path = flow_run.parameters["spec_path"]
    try:
        return f"audit of {load_spec(path).name}"
    except InputError:  # which the run then reports
        return f"audit of {Path(path).name}"


@flow(name="audit", flow_run_name=_run_name, persist_result=False)
def audit_flow(
    spec_path: str,
    out: str = "audits",
    policy_path: str | None = None,
    as_of: datetime | None = None,
    trigger: Trigger | None = None,
    scheduler: str | None = None,
    command: str | None = None,
) -> str:
    """Audit one model, then publish and notify as its spec says. Return the run's folder."""
    show_life(out)
    try:
        policy = Path(policy_path) if policy_path else None
        spec = load_spec(spec_path)
        request = Request(spec, Path(spec_path), Path(out), policy, as_of, trigger or Trigger(), command)
        state = _conclude(request, _audit(request, scheduler or os.environ.get(SCHEDULER_VARIABLE)))
    except InputError as error:
        state = refused(error)
    # Prefect takes a returned state as the run's own, and hands the caller its data, or raises it.
    return cast(str, state)


def _audit(request: Request, scheduler: str | None) -> Run:
    try:
        with dask_cluster(scheduler, request.out) if scheduler else nullcontext() as spread:
            return conduct(request, call_as_task, spread)
    except Exception as error:
        tell_of_breakage(request.spec, request.out, error, unattended=request.trigger.kind != "manual")
        raise


def _conclude(request: Request, run: Run) -> State[Any]:
    record = run.record()
    failures = share(run, request.spec)
    _attach_summary(record)
    message = headline(run, record)
    if failures:
        message = " ".join([message, "It is kept, but was not delivered.", *failures])
        return Failed(name="NotDelivered", message=message, data=NotDelivered(message, str(run.folder)))
    return Completed(name=STATE_NAMES[record.verdict], message=message, data=str(run.folder))


def refused(error: InputError) -> State[Any]:
    """A refusal may quote cells, and automations forward a state's message: so the refusal goes to the log alone."""
    get_run_logger().error("%s", error)
    name = "EmptyWindow" if isinstance(error, EmptyWindow) else "BadInput"
    return Failed(name=name, message=f"{cause_in_words(error)} The log has the details.", data=error)


def _attach_summary(record: Record) -> None:
    key, description = f"audit-{as_key(record.name)}", f"Run {record.provenance.run_id} of {record.name}"
    create_markdown_artifact(summary_markdown(record), key=key, description=description)
