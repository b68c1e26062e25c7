"""Starting a deployed run once, however often it is asked for, and again if it is killed."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort

from decision_flows.deployments import REAUDIT, REVIEW, REVIEW_QUEUE

REVIEW_ATTEMPTS = 3
_REVIEWS_AT_ONCE = 2  # those that are due together leave room for a re-audit
_REQUEST_LASTS = timedelta(days=7)


def start_review(client: SyncPrefectClient, parameters: dict[str, Any], attempts: Iterable[str]) -> None:
    """Start a review for the first of these attempts that has not been killed, unless that one has been started."""
    deployment, name = client.read_deployment_by_name(REVIEW), f"review of {parameters['name']}"
    _limit_queue(client, deployment)
    for attempt in attempts:
        run = client.create_flow_run_from_deployment(
            deployment.id, parameters=parameters, name=name, idempotency_key=_key(attempt)
        )
        if not (run.state and run.state.is_crashed()):
            return


def restart_killed(client: SyncPrefectClient) -> None:
    """Start again what nobody will ask for again: a killed re-audit, or a killed review that was started by hand."""
    reaudit = client.read_deployment_by_name(REAUDIT)
    for run in _killed(client, reaudit):
        name, alert_id = run.parameters.get("name"), run.parameters.get("alert_id")
        client.create_flow_run_from_deployment(
            reaudit.id,
            parameters=run.parameters,
            name=f"re-audit of {name}",
            idempotency_key=_key(f"again {name} {alert_id}"),
        )
    for run in _killed(client, client.read_deployment_by_name(REVIEW)):
        if _is_by_hand(run):
            due = run.parameters.get("due") or (run.expected_start_time or datetime.now(UTC)).isoformat()
            attempts = (f"again {run.id} {attempt}" for attempt in range(1, REVIEW_ATTEMPTS))
            start_review(client, run.parameters | {"due": due}, attempts)


def _is_by_hand(review: FlowRun) -> bool:
    """Each review that is started here has a key and a time."""
    return "name" in review.parameters and not (review.idempotency_key and review.parameters.get("due"))


def _limit_queue(client: SyncPrefectClient, review: DeploymentResponse) -> None:
    """A queue's limit counts the runs under way, so it has no slots to lose. But prefect.yaml cannot set it."""
    if review.work_queue_name == REVIEW_QUEUE:
        queue = client.read_work_queue_by_name(REVIEW_QUEUE, review.work_pool_name)
        if queue.concurrency_limit is None:
            client.update_work_queue(queue.id, concurrency_limit=_REVIEWS_AT_ONCE)


def _killed(client: SyncPrefectClient, deployment: DeploymentResponse) -> list[FlowRun]:
    killed = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [deployment.id]},
            "state": {"type": {"any_": ["CRASHED"]}},
            "expected_start_time": {"after_": datetime.now(UTC) - _REQUEST_LASTS},
        }
    )
    return client.read_flow_runs(flow_run_filter=killed, sort=FlowRunSort.EXPECTED_START_TIME_DESC)


def _key(attempt: str) -> str:
    return sha256(attempt.encode()).hexdigest()
