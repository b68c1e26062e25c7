"""Marking killed runs as Crashed.

A worker does that for a flow that dies under it. When the worker dies too, nobody is left to say so, and the run would
stay Running for ever. An automation on missing heartbeats would do it as well, but one made by prefect.yaml forgets
its timers whenever the file is deployed again, which `serve` does at each start: just when they are needed.
"""

from datetime import datetime, timedelta

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.events.filters import EventFilter
from prefect.states import Crashed

from decision_flows.deployments import TAG

LONGEST_SILENCE = timedelta(minutes=5)  # ten heartbeats


def mark_crashed(client: SyncPrefectClient, silent_since: datetime) -> list[FlowRun]:
    """Mark our runs that give no sign of life, and return them."""
    under_way = FlowRunFilter.model_validate(
        {"tags": {"all_": [TAG]}, "state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    )
    dead = [run for run in client.read_flow_runs(flow_run_filter=under_way) if _is_silent(client, run, silent_since)]
    for run in dead:
        client.set_flow_run_state(run.id, Crashed(message="Its heartbeats stopped."))
    return dead


def _is_silent(client: SyncPrefectClient, run: FlowRun, since: datetime) -> bool:
    heartbeats = EventFilter.model_validate(
        {
            "occurred": {"since": since},
            "event": {"name": ["prefect.flow-run.heartbeat"]},
            "resource": {"id": [f"prefect.flow-run.{run.id}"]},
        }
    )
    return bool(run.state and run.state.timestamp < since) and not client.read_events(heartbeats, limit=1).events
