"""One line for each deployed run that ends, for the terminal of `serve`."""

from dataclasses import dataclass, field
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from decision_flows.deployments import TAG

_ENDED = FlowRunFilter.model_validate(
    {
        "tags": {"all_": [TAG]},
        "deployment_id": {"is_null_": False},
        "state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}},
    }
)
_NEWEST_FIRST = FlowRunSort.START_TIME_DESC  # a run that crashes as it starts gets no end time


@dataclass
class Journal:
    client: SyncPrefectClient
    _seen: set[UUID] = field(default_factory=set)
    _last: dict[str, str] = field(default_factory=dict)

    def news(self) -> list[str]:
        """Describe the runs that ended since the last call. A tick that finds the same as before is no news."""
        return self._lines(self._newly_ended())

    def last_news(self) -> list[str]:
        """Describe the runs that ended as the worker stopped, and what becomes of the audits among them."""
        ended = self._newly_ended()
        audits = [run for run in ended if "name" in run.parameters]
        killed = ", ".join(run.name for run in audits if run.state_type is StateType.CRASHED)
        notice = f"Cut short: {killed}. The next `serve` starts each again, unless this was its last attempt."
        return self._lines(ended) + ([notice] if killed else [])

    def _newly_ended(self) -> list[FlowRun]:
        try:
            with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}):  # its pauses would hold up Ctrl-C
                runs = self.client.read_flow_runs(flow_run_filter=_ENDED, sort=_NEWEST_FIRST, limit=50)
        except httpx.HTTPError:  # a server that is away for a while is no reason to stop serving
            return []
        new = [run for run in reversed(runs) if run.id not in self._seen]
        self._seen = {run.id for run in runs}
        return new

    def _lines(self, runs: list[FlowRun]) -> list[str]:
        return [line for run in runs if run.state and (line := self._line(run.name, run.state))]

    def _line(self, name: str, state: State[object]) -> str | None:
        outcome = f"{name}: {state.name}. {state.message or ''}".strip()
        repeated, self._last[name] = self._last.get(name) == outcome, outcome
        return None if repeated else f"{state.timestamp.astimezone():%Y-%m-%d %H:%M:%S} {outcome}"
