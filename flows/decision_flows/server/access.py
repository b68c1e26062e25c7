"""Talking to a Prefect server from a command, so that a refusal is one plain message."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.settings import get_current_settings, temporary_settings

from decision_flows.server.local import LocalServer
from decision_flows.server.proxies import bypass_proxy_for_loopback
from decision_lib.core.credentials import without_credentials
from decision_lib.core.errors import InputError


@contextmanager
def connected(local: LocalServer | None, otherwise: str = "") -> Iterator[SyncPrefectClient]:
    """Yield a client of the local server; given None, of the configured one."""
    bypass_proxy_for_loopback()
    settings = {"api.url": local.api_url, "api.auth_string": local.auth_string} if local else {}
    with temporary_settings(settings):  # type: ignore[arg-type]
        address = without_credentials(str(get_current_settings().api.url))
        try:
            with get_client(sync_client=True) as client:
                yield client
        except (httpx.HTTPStatusError, httpx.TransportError) as error:
            raise InputError(f"The Prefect server at {address} {_trouble(error, local)} {otherwise}".strip()) from None


def _trouble(error: httpx.HTTPError, local: LocalServer | None) -> str:
    if isinstance(error, httpx.HTTPStatusError):
        status = error.response.status_code
        check = "PREFECT_API_AUTH_STRING or PREFECT_API_KEY" if status in (401, 403) else "PREFECT_API_URL and its log"
        return f"refused the request (HTTP {status}). Check {check}."
    mend = "Is `decision-audit serve` running?" if local else "Check PREFECT_API_URL, and that the server runs."
    return f"cannot be reached ({type(error).__name__}). {mend}"
