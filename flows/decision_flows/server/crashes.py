"""Marking killed runs as Crashed.

A worker does that for a flow that dies under it. When the worker dies too, nobody is left to say so, and the run would
stay Running for ever. An automation on missing heartbeats would do it as well, but one made by prefect.yaml forgets
its timers whenever the file is deployed again, which `serve` does at each start: just when they are needed.
"""

from datetime import datetime, timedelta

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import SetStateStatus
from prefect.events.filters import EventFilter
from prefect.states import Crashed

from decision_flows.deployments import TAG
from decision_flows.server.liveness import shows_life

LONGEST_SILENCE = timedelta(minutes=5)  # ten heartbeats


def mark_crashed(client: SyncPrefectClient, silent_since: datetime) -> list[FlowRun]:
    """Mark our runs that give no sign of life, and return them."""
    under_way = FlowRunFilter.model_validate(
        {"tags": {"all_": [TAG]}, "state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    )
    runs = client.read_flow_runs(flow_run_filter=under_way)
    dead = [run for run in runs if _is_silent(client, run, silent_since) and not shows_life(run)]
    return [run for run in dead if _mark(client, run)]


def _mark(client: SyncPrefectClient, run: FlowRun) -> bool:
    """The server refuses this for a run that has ended meanwhile, or that another tick has marked."""
    return client.set_flow_run_state(run.id, Crashed(message="Its process is gone.")).status is SetStateStatus.ACCEPT


def _is_silent(client: SyncPrefectClient, run: FlowRun, since: datetime) -> bool:
    heartbeats = EventFilter.model_validate(
        {
            "occurred": {"since": since},
            "event": {"name": ["prefect.flow-run.heartbeat"]},
            "resource": {"id": [f"prefect.flow-run.{run.id}"]},
        }
    )
    return bool(run.state and run.state.timestamp < since) and not client.read_events(heartbeats, limit=1).events
