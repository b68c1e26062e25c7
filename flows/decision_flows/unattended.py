"""What a scheduled review and a re-audit share: the policy they judge, and how they end."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from prefect import Flow, get_run_logger, tags
from prefect.client.schemas.objects import FlowRun, State
from prefect.states import Completed, Failed

from decision_flows.audit import audit_flow
from decision_flows.deployments import TAG
from decision_flows.running.sharing import tell_of_breakage
from decision_lib.core.errors import InputError
from decision_lib.record.provenance import Trigger
from decision_tasks.approval.alarms import review_lock
from decision_tasks.approval.in_force import policy_path, read_in_force
from decision_tasks.archive.runs import ModelArchive
from decision_tasks.review.spec_folder import Model, SpecFolder


def audit_policy_in_force(model: Model, archive: ModelArchive, as_of: datetime, trigger: Trigger) -> State[Any]:
    """Audit the policy in force, frozen; with none approved, fit one. End as the audit ended."""
    with telling_of_breakage(model, archive), review_lock(archive):
        policy = str(policy_path(archive)) if read_in_force(archive) else None
    with tags(TAG):
        ended = audit_flow(str(model.path), str(archive.out), policy, as_of, trigger, return_state=True)
    if ended.is_completed():
        return Completed(name=ended.name, message=ended.message)
    return Failed(name=ended.name if ended.is_failed() else "Failed", message=ended.message)


@contextmanager
def telling_of_breakage(model: Model, archive: ModelArchive) -> Iterator[None]:
    """Tell the reviewers of a failure outside the audit, which tells of its own."""
    try:
        yield
    except Exception as error:
        tell_of_breakage(model.spec, archive.out, error)
        raise


def unknown_model(name: str, error: InputError) -> State[Any]:
    get_run_logger().error("%s", error)
    return Failed(name="UnknownModel", message=f"No usable spec is named {name[:100]!r}. The log has the details.")


def tell_of_crash(flow: Flow[..., Any] | None, flow_run: FlowRun, state: State[Any] | None) -> None:
    """Tell the reviewers that a review or a re-audit was killed. This has the form of a Prefect state hook."""
    parameters = flow_run.parameters
    with suppress(InputError):
        model = SpecFolder.read(parameters.get("folder", ".")).model(parameters.get("name", ""))
        tell_of_breakage(model.spec, Path(parameters.get("out", "audits")), SystemExit())
