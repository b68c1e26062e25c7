"""The Prefect server that a command runs its flow on: the configured one, or else a temporary one."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

import httpx
from filelock import FileLock
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from decision_lib.errors import InputError
from decision_tasks.prefect_tasks import noting_task_runs

# A first start migrates the database, which can outlast Prefect's own limit.
START_SECONDS = 180
SETTLE_SECONDS = 15

log = logging.getLogger(__name__)


@contextmanager
def prefect_server() -> Iterator[None]:
    if url := get_current_settings().api.url:
        _check_reachable(url)
        yield
        return
    with _temporary_server():
        yield


def _check_reachable(url: str) -> None:
    place = httpx.URL(url).copy_with(username=None, password=None)
    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except httpx.HTTPStatusError as error:
        raise InputError(
            f"The Prefect server at {place} answered {error.response.status_code}. Check PREFECT_API_URL, and "
            "PREFECT_API_AUTH_STRING or PREFECT_API_KEY; or audit without it, with --direct."
        ) from None
    except httpx.TransportError:
        raise InputError(
            f"No Prefect server answers at {place}. Start it, or unset PREFECT_API_URL to use a temporary one, "
            "or audit without one, with --direct."
        ) from None


@contextmanager
def _temporary_server() -> Iterator[None]:
    log.info("Starting Prefect's temporary server; --direct is quicker")
    from prefect.server.api.server import SubprocessASGIServer

    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    server = SubprocessASGIServer()
    try:
        with FileLock(home / "decision-audit-start.lock"):  # Servers that start together race to migrate.
            server.start(timeout=START_SECONDS)
        with temporary_settings({PREFECT_API_URL: server.api_url}), noting_task_runs() as ended:
            try:
                yield
            finally:
                _settle(ended)
    finally:
        server.stop()


def _settle(ended: list[UUID]) -> None:
    """Task runs reach the database some time after they end, and a server that is stopped drops the rest."""
    deadline = time.monotonic() + SETTLE_SECONDS
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:  # Ctrl-C stops the server too.
        client.hello()
        APILogWorker.drain_all(timeout=SETTLE_SECONDS)
        EventsWorker.drain_all(timeout=SETTLE_SECONDS)
        for task_run_id in ended:
            while not _is_recorded(client, task_run_id):
                if time.monotonic() > deadline:
                    log.warning("Prefect's temporary server did not record every task. The audit is not affected.")
                    return
                time.sleep(0.05)


def _is_recorded(client: SyncPrefectClient, task_run_id: UUID) -> bool:
    try:
        state = client.read_task_run(task_run_id).state
    except ObjectNotFound:
        return False
    return state is not None and state.is_final()
