"""Deleting the ticks that nobody needs. There are over 400 a day, and Prefect keeps every run for ever."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound

from decision_flows.deployments import SCHEDULE, TAG, WATCH

_KEPT_FOR = timedelta(days=7)
_SUPERSEDED_AFTER = timedelta(minutes=10)  # the longest time between two ticks
_UNEVENTFUL = ("Completed", "Cancelled")
_MOST_AT_ONCE = 600  # so that no tick spends long on a backlog


def prune_ticks(client: SyncPrefectClient) -> None:
    """Delete old ticks, but keep the first of each day for each failure or finding."""
    ended = {"state": {"type": {"any_": ["COMPLETED", "CANCELLED", "FAILED", "CRASHED"]}}}
    for deployment in (SCHEDULE, WATCH):
        old = _ticks(client, deployment, _KEPT_FOR, ended)
        firsts = {_news(tick): tick for tick in old}  # the newest come first, and are overwritten
        _delete(client, (tick for tick in old if tick.state_name in _UNEVENTFUL or tick is not firsts[_news(tick)]))


def drop_missed_ticks(client: SyncPrefectClient) -> None:
    """Ticks that piled up while no worker ran would all find the same, and hold up the reviews."""
    waiting = {"state": {"type": {"any_": ["SCHEDULED"]}}}
    missed = chain.from_iterable(_ticks(client, name, _SUPERSEDED_AFTER, waiting) for name in (SCHEDULE, WATCH))
    _delete(client, (tick for tick in missed if "auto-scheduled" in tick.tags))


def _ticks(client: SyncPrefectClient, deployment: str, age: timedelta, criteria: dict[str, Any]) -> list[FlowRun]:
    flow_name, name = deployment.split("/")
    older = {"tags": {"all_": [TAG]}, "expected_start_time": {"before_": datetime.now(UTC) - age}}
    ticks: list[FlowRun] = []
    while len(ticks) < _MOST_AT_ONCE and (
        page := client.read_flow_runs(
            flow_filter=FlowFilter.model_validate({"name": {"any_": [flow_name]}}),
            deployment_filter=DeploymentFilter.model_validate({"name": {"any_": [name]}}),
            flow_run_filter=FlowRunFilter.model_validate(older | criteria),
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
            offset=len(ticks),
        )
    ):
        ticks += page
    return list({tick.id: tick for tick in ticks}.values())  # pages overlap when runs change meanwhile


def _news(tick: FlowRun) -> tuple[object, ...]:
    return (
        tick.expected_start_time and tick.expected_start_time.date(),
        tick.state_name,
        tick.state and tick.state.message,
    )


def _delete(client: SyncPrefectClient, ticks: Iterable[FlowRun]) -> None:
    for tick in ticks:
        with suppress(ObjectNotFound):  # the other tick was quicker
            client.delete_flow_run(tick.id)
