"""What keeps a server's runs in order, on prefect.yaml's deployments. There is no worker: tests move the runs."""

import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx
import pytest
from prefect.client.schemas.objects import State
from prefect.states import Pending, Running, Scheduled

from decision_flows.deployments import PREFECT_FILE, REAUDIT, REVIEW, SCHEDULE, TAG, WATCH, WORK_POOL
from decision_flows.review import schedule_flow
from decision_flows.server.crashes import mark_crashed
from decision_flows.server.starting import restart_killed
from decision_flows.watch import watch_flow
from decision_tasks.archive.locks import lock_on
from tests.deployed import Api, hold_a_slot
from tests.prefect_server import _start, isolated_environment, wait_until
from tests.pumps import Pumps

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_api")]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Deploy over what an earlier release left when its server restarted."""
    root, api = tmp_path_factory.mktemp("deployed"), Api(_start()[0])
    api.call("POST", "/work_pools/", {"name": WORK_POOL, "type": "process"})
    for name in (SCHEDULE, WATCH, REVIEW):
        flow = api.call("POST", "/flows/", {"name": name.partition("/")[0]})
        api.call("POST", "/deployments/", {"flow_id": flow["id"], "name": name.partition("/")[2]})
        hold_a_slot(api, name)
    settings = {"PREFECT_API_URL": api.url, "DECISION_AUDIT_FOLDER": str(root), "DECISION_AUDIT_OUT": str(root)}
    command = [sys.executable, "-m", "prefect", "deploy", "--all", "--prefect-file", PREFECT_FILE]
    subprocess.run(command, env=isolated_environment(root) | settings, stdin=subprocess.DEVNULL, check=True)
    return api


@pytest.fixture
def client(api, prefect_api):
    yield prefect_api
    for name in (SCHEDULE, WATCH, REVIEW, REAUDIT):
        for run in api.runs(name.partition("/")[0]):
            prefect_api.delete_flow_run(run["id"])


@pytest.fixture
def pumps(tmp_path):
    return Pumps(tmp_path).create(review={"schedule": "0 0 1 1 *"})


def run_of(client, name, state, /, **options):
    return client.create_flow_run_from_deployment(client.read_deployment_by_name(name).id, state=state, **options)


def tick(flow, pumps):
    return flow(str(pumps.folder), str(pumps.archive.out), return_state=True)


@pytest.mark.parametrize("name", [SCHEDULE, WATCH, REVIEW])
def test_deploying_again_frees_the_slots_and_no_dead_run_can_hold_one(client, name):
    runs = [run_of(client, name, Scheduled(), parameters={"name": "fans"} if name == REVIEW else {}) for _ in range(3)]
    assert [client.set_flow_run_state(run.id, Pending()).state.name for run in runs] == ["Pending"] * 3


@pytest.mark.parametrize("flow", [schedule_flow, watch_flow])
def test_a_tick_gives_way_to_one_that_is_still_running(client, pumps, flow):
    with lock_on(pumps.archive.out / f".{flow.name}.lock"):
        assert tick(flow, pumps).name == "Cancelled"
    assert tick(flow, pumps).name == "Completed"


def test_a_worker_gets_two_reviews_at_a_time_and_dead_ones_make_room(api, client, pumps):
    def offered():
        return [each["flow_run"] for each in api.call("POST", f"/work_pools/{WORK_POOL}/get_scheduled_flow_runs", {})]

    for name in ("fans", "valves"):
        Pumps(pumps.root, name).create(review={"schedule": "0 0 1 1 *"})
    tick(schedule_flow, pumps)
    assert [run["name"] for run in offered()] == ["review of fans", "review of pump-faults"]
    for run in offered():
        client.set_flow_run_state(run["id"], Running())
    run_of(client, REAUDIT, Scheduled(), name="an alert", parameters={"name": "fans"})
    assert [run["name"] for run in offered()] == ["an alert"]
    mark_crashed(client, datetime.now(UTC))
    assert {run["name"] for run in offered()} == {"an alert", "review of valves"}


def test_a_review_started_by_hand_has_three_attempts_for_the_same_time(api, client):
    first = run_of(client, REVIEW, Scheduled(), parameters={"name": "fans"})

    def kill_all_and_restart():
        for run in api.runs("scheduled-review"):
            client.set_flow_run_state(run["id"], State(type="CRASHED"))
        restart_killed(client)
        restart_killed(client)
        return len(api.runs("scheduled-review"))

    assert [kill_all_and_restart() for _ in range(3)] == [2, 3, 3]
    dues = {datetime.fromisoformat(run["parameters"]["due"]) for run in api.runs("scheduled-review")[1:]}
    assert dues == {first.expected_start_time}


def test_a_tick_deletes_only_those_of_our_ticks_that_nobody_needs(api, client, pumps):
    def ended(name, kind, state_name=None, *, days=30, hour=0, message=None):
        time = (datetime.now(UTC) - timedelta(days=days)).replace(hour=hour)
        parameters = {"name": "fans"} if name in (REVIEW, REAUDIT) else {}
        run = run_of(client, name, Scheduled(scheduled_time=time), parameters=parameters, tags=[TAG])
        client.set_flow_run_state(run.id, State(type=kind, name=state_name, message=message), force=True)
        return str(run.id)

    def waiting(name, minutes, by_schedule=True):
        time = datetime.now(UTC) - timedelta(minutes=minutes)
        run = run_of(client, name, Scheduled(scheduled_time=time), tags=["auto-scheduled"] if by_schedule else [])
        return str(run.id)

    api.call("POST", "/deployments/", {"flow_id": api.deployment(WATCH)["flow_id"], "name": "theirs"})
    api.call("POST", "/deployments/", {"flow_id": api.call("POST", "/flows/", {"name": "etl"})["id"], "name": TAG})
    needless = [
        ended(SCHEDULE, "COMPLETED"),
        ended(WATCH, "COMPLETED"),
        ended(WATCH, "CANCELLED"),
        ended(WATCH, "FAILED", hour=2, message="Not checked: fans."),
        waiting(SCHEDULE, 60),
        waiting(WATCH, 60),
    ]
    needed = [
        ended(WATCH, "FAILED", hour=1, message="Not checked: fans."),
        ended(WATCH, "FAILED", hour=3, message="Not checked: valves."),
        ended(WATCH, "FAILED", days=29, message="Not checked: fans."),
        ended(WATCH, "COMPLETED", "Drift"),
        ended(SCHEDULE, "CRASHED"),
        ended(SCHEDULE, "COMPLETED", days=5),
        ended(REVIEW, "COMPLETED"),
        ended(REAUDIT, "COMPLETED"),
        ended("drift-watch/theirs", "COMPLETED"),
        ended(f"etl/{TAG}", "COMPLETED"),
        waiting(WATCH, 1),
        waiting(WATCH, 60, by_schedule=False),
    ]
    assert tick(schedule_flow, pumps).is_completed()
    left = api.call("POST", "/flow_runs/filter", {"flow_runs": {"id": {"any_": needless + needed}}})
    assert {run["id"] for run in left} == set(needed)


@contextmanager
def proxy_without_websockets(url):
    """Yield the API's address behind a proxy that passes plain requests on, and the requests that it refused."""
    target, refused = httpx.URL(url), []

    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            start = self.request.recv(65536)
            if b"upgrade: websocket" in start.lower():
                refused.append(start)
                self.request.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                return
            with socket.create_connection((target.host, target.port)) as server:
                server.sendall(start)
                threading.Thread(target=copy, args=(self.request, server), daemon=True).start()
                copy(server, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield str(target.copy_with(port=proxy.server_address[1])), refused
        finally:
            proxy.shutdown()


A_REVIEW_THAT_NEVER_ENDS = """
import sys
from pathlib import Path
from prefect import tags
from decision_flows import audit, review

audit.conduct = lambda *_: (Path("auditing").touch(), sys.stdin.read())
with tags("decision-audit"):
    review.review_flow("pump-faults", folder="specs", out=str(Path("audits").resolve()))
"""


def test_a_run_whose_heartbeats_do_not_get_through_is_crashed_only_once_it_is_dead(api, client, pumps):
    with proxy_without_websockets(api.url) as (url, refused):
        environment = isolated_environment(pumps.root / "prefect") | {"PREFECT_API_URL": url}
        command = [sys.executable, "-c", A_REVIEW_THAT_NEVER_ENDS]
        with subprocess.Popen(command, cwd=pumps.root, env=environment, stdin=subprocess.PIPE) as review:
            try:
                wait_until(lambda: (refused and (pumps.root / "auditing").exists()) or review.poll() is not None)
                assert mark_crashed(client, datetime.now(UTC)) == []
            finally:
                review.kill()
    dead = mark_crashed(client, datetime.now(UTC))
    assert {run.name for run in dead} == {"review of pump-faults", "audit of pump-faults"}


def test_a_tick_clears_away_the_locks_of_runs_that_have_ended(client, pumps):
    ended, living = (pumps.archive.out / ".running" / f"{uuid4()}.lock" for _ in range(2))
    with lock_on(living):
        ended.touch()
        tick(watch_flow, pumps)
    assert list(ended.parent.iterdir()) == [living]
