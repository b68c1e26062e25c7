"""Keeping requests to this machine away from a proxy, which Prefect's client would use for 127.0.0.1 too."""

import os
from urllib.request import getproxies_environment

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def bypass_proxy_for_loopback() -> None:
    """Add to the user's exceptions, for this process and those that it starts. Programs differ in which they read."""
    if not getproxies_environment().keys() - {"no"}:
        return
    lower, upper = os.environ.get("no_proxy", ""), os.environ.get("NO_PROXY", "")
    os.environ.update(no_proxy=_with_loopback(lower or upper), NO_PROXY=_with_loopback(upper or lower))


def _with_loopback(exceptions: str) -> str:
    if exceptions.strip() == "*":  # which means every host only when it stands alone
        return "*"
    hosts = [host.strip() for host in exceptions.split(",") if host.strip()]
    return ",".join(dict.fromkeys([*hosts, *_LOOPBACK]))
