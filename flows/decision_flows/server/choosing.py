"""The Prefect server that a command runs its flow on: the configured one, or else a temporary one."""

import atexit
import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from decision_flows.imports import quick_imports
from decision_flows.server.access import connected
from decision_flows.server.proxies import bypass_proxy_for_loopback
from decision_flows.server.temporary import temporary_server
from decision_lib.core.errors import InputError
from decision_tasks.archive.locks import lock_on
from decision_tasks.prefect_tasks import noting_task_runs

START_SECONDS = 300  # a first start migrates the database
SETTLE_SECONDS = 30

_WITHOUT = "Or audit without a server: add --direct."

log = logging.getLogger(__name__)


@contextmanager
def prefect_server() -> Iterator[None]:
    if get_current_settings().api.url:
        with connected(None, otherwise=_WITHOUT) as client:
            client.hello()
        _import_flow()
        yield
        return
    cleanup = ExitStack()
    atexit.register(cleanup.close)  # Prefect sends its last logs and events as Python exits, just before this runs.
    with temporary_settings({PREFECT_API_URL: _start_temporary(cleanup)}), noting_task_runs() as ended:
        try:
            yield
        finally:
            _settle(ended)


def _import_flow() -> None:
    with quick_imports():
        import_module("decision_flows.audit")


def _start_temporary(cleanup: ExitStack) -> str:
    log.info("Starting Prefect's temporary server; --direct is quicker")
    bypass_proxy_for_loopback()
    settings = get_current_settings()
    settings.home.mkdir(parents=True, exist_ok=True)
    server_log = settings.home / "decision-audit-temporary.log"
    environment = {**os.environ, **settings.to_environment_variables(exclude_unset=True)}
    with lock_on(settings.home / "decision-audit-start.lock"):  # Servers that start together race to migrate.
        url = cleanup.enter_context(temporary_server(environment, server_log))
        _import_flow()
        try:
            httpx.get(f"{url}/health", timeout=START_SECONDS, trust_env=False).raise_for_status()
        except httpx.HTTPError:
            raise InputError(f"Prefect's temporary server did not start; see {server_log}. {_WITHOUT}") from None
    return url


def _settle(ended: list[UUID]) -> None:
    """Task runs reach the database some time after they end, and a server that is stopped drops the rest."""
    deadline = time.monotonic() + SETTLE_SECONDS
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        while _recorded(client, ended) < len(ended):
            if time.monotonic() > deadline:
                log.warning("Prefect's temporary server did not record every task. The audit is not affected.")
                return
            time.sleep(0.1)


def _recorded(client: SyncPrefectClient, ended: list[UUID]) -> int:
    final = {"id": {"any_": list(map(str, ended))}, "state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
    return int(client.request("POST", "/task_runs/count", json={"task_runs": final}).text)
