"""One real Prefect server on loopback, started by the first test that asks for it and shared by the rest."""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import httpx
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment_without_server(home):
    """Return the environment of a process that has its own Prefect home, and no server configured."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
    return inherited | {"PREFECT_HOME": str(home), "PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}


@cache
def _start():
    home, port = Path(tempfile.mkdtemp(prefix="prefect-")), free_port()
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    command = [sys.executable, "-m", "uvicorn", "--factory", "prefect.server.api.server:create_app"]
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port), "--log-level", "error"],
            env=environment_without_server(home) | {"PREFECT_UI_ENABLED": "false"},
            stdout=log,
            stderr=log,
        )
    atexit.register(lambda: (server.kill(), server.wait()))
    url = f"http://127.0.0.1:{port}/api"
    wait_until(lambda: server.poll() is not None or _answers(url), seconds=240)
    assert server.poll() is None, (home / "server.log").read_text()
    return url, home


def _answers(url):
    try:
        return httpx.get(f"{url}/health").is_success
    except httpx.TransportError:
        return False


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


@pytest.fixture
def prefect_api(monkeypatch):
    """Point this process at the server, make retries immediate, and yield a client."""
    from prefect.client.orchestration import get_client
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import PREFECT_API_URL, PREFECT_HOME, PREFECT_LOCAL_STORAGE_PATH, temporary_settings

    url, home = _start()
    monkeypatch.setattr("decision_tasks.prefect_tasks.RETRY_DELAYS", [0.0, 0.0, 0.0])
    settings = {PREFECT_API_URL: url, PREFECT_HOME: home, PREFECT_LOCAL_STORAGE_PATH: home / "storage"}
    with temporary_settings(settings), get_client(sync_client=True) as client:
        yield client
        APILogWorker.drain_all()
        EventsWorker.drain_all()


def task_runs(client, state, count):
    """Return the task runs of the flow run that ended in `state`, once the server has `count` of them, all final."""
    from prefect.client.schemas.filters import FlowRunFilter

    def recorded():
        runs = client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [state.state_details.flow_run_id]}))
        return len(runs) >= count and all(run.state.is_final() for run in runs) and runs

    return sorted(wait_until(recorded), key=lambda run: run.start_time)


def logs(client, state):
    from prefect.client.schemas.filters import LogFilter
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    found = client.read_logs(LogFilter(flow_run_id={"any_": [state.state_details.flow_run_id]}))
    return "\n".join(log.message for log in found)
