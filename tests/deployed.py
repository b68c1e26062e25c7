"""What the tests of real deployments share: the server's API, and the manual's own lines."""

import re
import socket
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from tests.prefect_server import wait_until

ROOT = Path(__file__).parents[1]

wait_for = partial(wait_until, pause=1)  # each look costs the server time


def from_the_manual(words):
    """Return the one block of code in the pages on running unattended that holds these words."""
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("operations.md", "alarms.md"))
    blocks = re.findall(r"^```\w+\n(.*?)^```", pages, re.DOTALL | re.MULTILINE)
    [block] = [block for block in blocks if words in block]
    return block


class Api:
    def __init__(self, url, auth_string=None):
        self.url, auth = url, auth_string and tuple(auth_string.split(":", 1))
        self.client = httpx.Client(auth=auth, timeout=120, trust_env=False, headers={"Connection": "close"})

    def call(self, method, path, body=None):
        for _ in range(20):  # 503 is how a busy SQLite shows
            response = self.client.request(method, self.url + path, json=body)
            if response.status_code != 503:
                break
            time.sleep(1)
        return response.raise_for_status().content and response.json()

    def is_up(self):
        try:
            return self.call("GET", "/health")
        except httpx.TransportError:
            return False

    def deployment(self, name):
        return self.call("GET", f"/deployments/name/{name}")

    def runs(self, flow):
        return self.call(
            "POST", "/flow_runs/filter", {"flows": {"name": {"any_": [flow]}}, "sort": "EXPECTED_START_TIME_ASC"}
        )

    def ended(self, flow, count):
        """Wait until at least so many runs of a flow have ended, and return those."""

        def look():
            runs = [run for run in self.runs(flow) if run["state_type"] in ("COMPLETED", "FAILED", "CRASHED")]
            return len(runs) >= count and runs

        return wait_for(look, f"{count} runs of {flow} to end")

    def stop_the_clock(self, name):
        """Keep the real time of day from starting a run in the middle of a test."""
        deployment = self.deployment(name)
        for schedule in deployment["schedules"]:
            self.call("PATCH", f"/deployments/{deployment['id']}/schedules/{schedule['id']}", {"active": False})


def hold_a_slot(api, name):
    """Give a deployment the limit that the first release had, and its slot as a restart of the server left it."""
    limit = {"concurrency_limit": 1, "concurrency_options": {"collision_strategy": "CANCEL_NEW"}}
    api.call("PATCH", f"/deployments/{api.deployment(name)['id']}", limit)
    slots = api.deployment(name)["global_concurrency_limit"]
    api.call("PATCH", f"/v2/concurrency_limits/{slots['id']}", {"active_slots": 1})


@contextmanager
def behind_a_proxy(environment, variable, scheme="http"):
    """Yield the environment with a proxy that takes no connection, and an exception for another host only."""
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        others = {key: value for key, value in environment.items() if not key.lower().endswith("_proxy")}
        yield others | {variable: f"{scheme}://127.0.0.1:{proxy.getsockname()[1]}", "NO_PROXY": "intranet.example.org"}
