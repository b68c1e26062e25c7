"""Proof that a run lives, which needs no network: its process holds a lock, and a lock dies with its process.

Heartbeats alone will not do. They travel over a websocket, which many proxies do not forward.
"""

from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, Timeout
from prefect.client.schemas.objects import FlowRun
from prefect.runtime import flow_run

from decision_flows.deployments import TAG
from decision_tasks.archive.locks import lock_on

_FOLDER = ".running"
_held: list[BaseFileLock] = []  # until the process ends, since a run is still Running for a moment after it returns


def show_life(out: str) -> None:
    """Take the lock of the current run, if it is one that could be marked as Crashed."""
    if TAG in flow_run.tags:
        lock = lock_on(Path(out).resolve() / _FOLDER / f"{flow_run.id}.lock")
        with suppress(OSError):  # the run itself says better what is wrong with its folder
            lock.acquire()
            _held.append(lock)


def shows_life(run: FlowRun) -> bool:
    path = Path(str(run.parameters.get("out", "audits"))) / _FOLDER / f"{run.id}.lock"
    return _remove_unless_held(path)


def remove_dead_locks(out: Path) -> None:
    for path in (out / _FOLDER).glob("*.lock"):
        _remove_unless_held(path)


def _remove_unless_held(path: Path) -> bool:
    """Return whether a process holds the lock."""
    with suppress(OSError):
        try:
            if path.exists():
                with lock_on(path).acquire(blocking=False):
                    path.unlink()
        except Timeout:
            return True
    return False
