"""`serve`: a server if none is configured, the deployments of prefect.yaml, and a worker, until stopped."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import httpx
from filelock import Timeout
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists
from prefect.workers import ProcessWorker

from decision_flows.deployments import PREFECT_FILE, SCHEDULE, WORK_POOL
from decision_flows.server.access import connected
from decision_flows.server.crashes import mark_crashed
from decision_flows.server.journal import Journal
from decision_flows.server.local import DEFAULT_PORT, LocalServer, access_file, configured_url, state_folder
from decision_flows.server.processes import Child, stop_requests
from decision_flows.server.proxies import bypass_proxy_for_loopback
from decision_flows.server.pruning import drop_missed_ticks
from decision_lib.core.errors import InputError
from decision_tasks.archive.locks import lock_on
from decision_tasks.review.spec_folder import SpecFolder

_MOST_RUNS_AT_ONCE = 6
_JOURNAL_SECONDS = 4
_WORKER_DEFAULTS = {"PREFECT_WORKER_QUERY_SECONDS": "3", "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING"}


class _Stopped(Exception):
    """The operator asked to stop."""


class _Broken(Exception):
    """A child ended that should not have."""


def serve_folder(folder: Path, out: Path, port: int | None, say: Callable[[str], None]) -> int:
    """Serve until a signal asks to stop, and return the exit status."""
    specs = _usable_specs(folder, say)
    if port and configured_url():
        raise InputError("--port is for the server that `serve` starts, but PREFECT_API_URL names one. Drop either.")
    out = _made(out)
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    bypass_proxy_for_loopback()
    environment = {"DECISION_AUDIT_FOLDER": str(specs.folder), "DECISION_AUDIT_OUT": str(out)}
    try:
        with stop_requests() as requested, ExitStack() as cleanup:
            service = _Service(requested, cleanup, {**os.environ, **environment})
            local = None if configured_url() else service.start_server(port or DEFAULT_PORT, specs.folder, say)
            client = cleanup.enter_context(connected(local))
            if local:  # No run outlives its server, and those that were cut short still fill their queue.
                mark_crashed(client, silent_since=datetime.now(UTC))
            journal = Journal(client)
            journal.news()
            service.deploy(client)
            cleanup.callback(_say_last_words, journal, local, say)  # between the worker's end and the server's
            worker_log = service.start_worker()
            say(f"Serving {', '.join(model.name for model in specs.models)}. Runs go to {out}. Stop with Ctrl-C.")
            say(f"Each run's log is in Prefect's UI, and errors are also in {worker_log}.")
            service.follow(journal, say)
    except _Broken as error:
        say(str(error))
        return 1
    except _Stopped:
        say("Stopped.")
    return 0


@dataclass
class _Service:
    stop_requested: threading.Event
    cleanup: ExitStack
    """It stops the children in reverse order, so the server still hears how the worker's runs ended."""
    environment: dict[str, str]
    vital: dict[str, Child] = field(default_factory=dict)
    """The children that must keep running, by what to say if they do not."""

    def start_server(self, port: int, folder: Path, say: Callable[[str], None]) -> LocalServer:
        self._claim_state_folder()
        local = LocalServer.on_port(port, folder)
        local.save()
        self.environment |= local.client_environment()
        log = self._log("server.log")
        say(f"Starting a Prefect server at {local.origin}. Its password is in {access_file()}.")
        server = self._prefect("server", "start", extra=local.server_environment(), log=log)
        self.vital[f"The Prefect server ended; see {log.name}."] = server
        self.wait_until(lambda: _is_healthy(local))
        return local

    def deploy(self, client: SyncPrefectClient) -> None:
        template = ProcessWorker.get_default_base_job_template()
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(WorkPoolCreate(name=WORK_POOL, type="process", base_job_template=template))
        self._run_to_end("deploy", "--all", "--prefect-file", str(PREFECT_FILE))
        drop_missed_ticks(client)
        # Catch up now, not at the next tick.
        client.create_flow_run_from_deployment(client.read_deployment_by_name(SCHEDULE).id, name="schedule")

    def start_worker(self) -> str:
        """Return the path of its log."""
        log, arguments = self._log("worker.log"), ("--pool", WORK_POOL, "--limit", str(_MOST_RUNS_AT_ONCE))
        worker = self._prefect("worker", "start", *arguments, extra=_WORKER_DEFAULTS | self.environment, log=log)
        self.vital[f"The Prefect worker ended; see {log.name}."] = worker
        return log.name

    def follow(self, journal: Journal, say: Callable[[str], None]) -> None:
        """Report each run that ends, for as long as the service lasts."""

        def report() -> bool:
            for line in journal.news():
                say(line)
            return False

        self.wait_until(report, pause=_JOURNAL_SECONDS)

    def wait_until(self, done: Callable[[], bool], pause: float = 0.5) -> None:
        while not done():
            if self.stop_requested.wait(pause):
                raise _Stopped
            for message, child in self.vital.items():
                if child.status() is not None:
                    raise _Broken(message)

    def _run_to_end(self, *arguments: str) -> None:
        with tempfile.TemporaryFile() as log:
            child = self._prefect(*arguments, log=log)
            self.wait_until(lambda: child.status() is not None)
            if child.status():
                log.seek(0)
                raise _Broken(f"{log.read().decode(errors='replace')}\n`prefect {arguments[0]}` failed.")

    def _prefect(self, *arguments: str, log: IO[bytes], extra: Mapping[str, str] = {}) -> Child:
        child = Child([sys.executable, "-P", "-m", "prefect", *arguments], {**self.environment, **extra}, log)
        self.cleanup.callback(child.stop)
        return child

    def _log(self, name: str) -> IO[bytes]:
        return self.cleanup.enter_context((state_folder() / name).open("ab"))

    def _claim_state_folder(self) -> None:
        try:
            self.cleanup.enter_context(lock_on(state_folder() / "serve.lock").acquire(blocking=False))
        except Timeout:
            raise InputError(
                f"Another `serve` is using {state_folder()}. Stop it, or give this one its own PREFECT_HOME and --port."
            ) from None


def _say_last_words(journal: Journal, local: LocalServer | None, say: Callable[[str], None]) -> None:
    if local and _is_healthy(local):  # A worker that died, or had to be killed, has not marked its runs.
        with suppress(httpx.HTTPError):
            mark_crashed(journal.client, silent_since=datetime.now(UTC))
    for line in journal.last_news():
        say(line)


def _usable_specs(folder: Path, say: Callable[[str], None]) -> SpecFolder:
    specs = SpecFolder.read(folder)
    if not specs.models:
        raise InputError("\n".join(specs.problems))
    for problem in specs.problems:
        say(f"Left out until mended: {problem}")
    for warning in specs.warnings:
        say(warning)
    return specs


def _made(out: Path) -> Path:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot keep runs here ({error.strerror}). Name another folder with --out.") from None
    return out.resolve()


def _is_healthy(local: LocalServer) -> bool:
    try:
        return httpx.get(f"{local.api_url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False
