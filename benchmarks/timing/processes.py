"""Timing whole processes. This imports nothing heavy, since a child's peak memory starts at its parent's."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from typing import NamedTuple

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "DECISION_AUDIT_"))},
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "NO_PROXY": "127.0.0.1",
    "PYTHONDONTWRITEBYTECODE": "",  # an installer may have left the compiling to the first run
}


class Timing(NamedTuple):
    seconds: float
    cpu: float  # seconds, over all threads
    gigabytes: float
    policy_megabytes: float = 0


def timed(command, **environment):
    """Return the wall time, the CPU time and the peak resident memory of a command that must succeed."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(command, env=ENVIRONMENT | environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if child.returncode:
            log.seek(0)
            sys.exit(f"{log.read().decode()}\n{command} ended with status {child.returncode}.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Timing(seconds, usage.ru_utime + usage.ru_stime, peak / 1e9)


@contextmanager
def prefect_server():
    """Yield the settings that point a client at a new server on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        settings = {"PREFECT_HOME": home, "PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
        command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui", "--port", str(port)]
        with subprocess.Popen(command, env=ENVIRONMENT | settings, stdout=subprocess.DEVNULL) as server:
            try:
                while not _answers(settings["PREFECT_API_URL"]):
                    if server.poll() is not None:
                        sys.exit("The Prefect server did not start.")
                    time.sleep(0.5)
                yield settings
            finally:
                server.terminate()


def _answers(api):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{api}/health").close()
    except OSError:
        return False
    return True
