"""What the two frequent flows share: one of each at a time, and the upkeep of the server's runs."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import Timeout
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Cancelled

from decision_flows.server.crashes import LONGEST_SILENCE, mark_crashed
from decision_flows.server.liveness import remove_dead_locks, show_life
from decision_flows.server.pruning import drop_missed_ticks, prune_ticks
from decision_flows.unattended import tell_of_crash
from decision_tasks.archive.locks import lock_on


def tick(work: Callable[[SyncPrefectClient, str, Path], State[Any]], folder: str, out: str) -> State[Any]:
    """Do a tick's work, unless the last one is still at it.

    A deployment's concurrency limit would do that too, but a server that restarts never frees the slots that were held.
    """
    show_life(out)
    runs = Path(out).resolve()
    try:
        turn = lock_on(runs / f".{flow_run.flow_name}.lock").acquire(blocking=False)
    except Timeout:
        return Cancelled(message="The last tick is still running.")
    with turn, get_client(sync_client=True) as client:
        drop_missed_ticks(client)
        for run in mark_crashed(client, silent_since=datetime.now(UTC) - LONGEST_SILENCE):
            tell_of_crash(None, run, None)
        ended = work(client, folder, runs)
        remove_dead_locks(runs)
        prune_ticks(client)
    return ended
