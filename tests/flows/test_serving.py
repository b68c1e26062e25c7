"""`decision-audit serve` as an operator meets it. The tests share one service, and the last one stops it."""

import signal
import stat
import subprocess
from datetime import UTC, datetime
from unicodedata import normalize
from uuid import uuid4

import httpx
import psutil
import pytest
from prefect.settings import temporary_settings

from decision_flows.cli import main
from decision_flows.deployments import REVIEW, SCHEDULE, WATCH
from decision_flows.server.local import LocalServer
from decision_tasks.approval.alerts import Alert
from decision_tasks.approval.in_force import current_alarm
from decision_tasks.approval.signing import approve
from tests.deployed import ROOT, Api, behind_a_proxy, from_the_manual, hold_a_slot, wait_for
from tests.prefect_server import PATIENCE_SECONDS, free_port, isolated_environment
from tests.pumps import Pumps, pump_rows

pytestmark = pytest.mark.slow

PEERS = ROOT / ".venv-peers/bin/python"


class Service:
    def __init__(self, root):
        self.root, self.port, self.home = root, free_port(), root / "prefect"
        self.environment = isolated_environment(self.home)
        self.access_file, self.log = self.home / "decision-audit/server.env", root / "serve.log"

    def start(self, environment=None):
        with self.log.open("w") as log:
            command = ["decision-audit", "serve", "specs", "--port", str(self.port)]
            environment = environment or self.environment
            self.process = subprocess.Popen(command, cwd=self.root, env=environment, stdout=log, stderr=log)
        wait_for(lambda: "Serving " in self.log.read_text() or self.process.poll() is not None, "serve to start")
        assert self.process.poll() is None, self.log.read_text()
        with temporary_settings({"home": self.home}):
            self.local = LocalServer.last_started()
        self.api = Api(self.local.api_url, self.local.auth_string)
        for name in (SCHEDULE, WATCH):
            self.api.stop_the_clock(name)

    def stop(self, sign):
        """Return the exit status, and the processes that outlived it."""
        started = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(sign)
        status = self.process.wait(PATIENCE_SECONDS)
        return status, [child for child in started if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]

    def command(self, *arguments, **settings):
        with temporary_settings({"home": self.home, "api.url": None} | settings), pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code or 0

    def shell(self, script, **options):
        subprocess.run(
            ["sh", "-ec", f'. "$0"\n{script}', self.access_file], env=self.environment, check=True, **options
        )


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("team")
    models = [Pumps(root, name).create(review={"schedule": "0 0 1 1 *"}) for name in ("pump-faults", "2024")]
    approve(models[0].audit(kind="schedule"), by="reviewer-a")
    return models


@pytest.fixture(scope="module")
def service(models):
    service = Service(models[0].root)
    try:
        with behind_a_proxy(service.environment, "HTTP_PROXY") as environment:
            service.start(environment)
            yield service
    finally:
        if service.process.poll() is None:
            service.stop(signal.SIGTERM)
        for log in (service.log, *service.home.glob("decision-audit/*.log")):
            print(log.read_text())


def triggers(pumps):
    return [run.record().provenance.trigger for run in pumps.archive.runs()]


def test_only_the_model_that_is_due_is_reviewed_at_the_start(service, models):
    [review] = service.api.ended("scheduled-review", 1)
    assert (review["parameters"]["name"], review["state_name"]) == ("2024", "Completed")
    assert [[trigger.kind for trigger in triggers(pumps)] for pumps in models] == [["schedule"], ["schedule"]]


def test_the_server_is_private(service):
    assert stat.S_IMODE(service.access_file.stat().st_mode) == 0o600
    assert service.local.auth_string.partition(":")[2] not in service.log.read_text()
    processes = psutil.Process(service.process.pid).children()
    addresses = {link.laddr for child in processes for link in child.net_connections() if link.status == "LISTEN"}
    assert ("127.0.0.1", service.port) in addresses and {address.ip for address in addresses} == {"127.0.0.1"}
    with httpx.Client(base_url=service.api.url, trust_env=False, timeout=120) as client:
        assert client.post("/flow_runs/filter").status_code == 401
        for origin, allowed in ((service.local.origin, service.local.origin), ("http://example.org", None)):
            answer = client.get("/health", headers={"Origin": origin})
            assert answer.headers.get("access-control-allow-origin") == allowed


def test_a_second_serve_and_an_alert_that_is_not_taken_fail_loudly(service, capsys):
    assert (
        service.command("serve", service.root / "specs", "--port", free_port(), "--out", service.root / "audits") == 2
    )
    assert "Another `serve`" in capsys.readouterr().err
    assert service.command("alert", "pump-fault") == 2
    assert "The names there are: 2024, pump-faults" in capsys.readouterr().err
    assert service.command("alert", "pump-faults", **{"api.url": service.api.url, "api.auth_string": "old:one"}) == 2
    assert "HTTP 401" in capsys.readouterr().err


def test_a_burst_of_alerts_gives_each_model_one_reaudit(service, models):
    steering = Alert("2024", "7").as_event()
    steering["payload"] = {"id": 7, "note": "{{ 1 + 1 }}", "out": str(service.root / "elsewhere")}
    bare = {"id": str(uuid4()), "occurred": datetime.now(UTC).isoformat(), "event": "decision-audit.drift"}
    service.api.call(
        "POST", "/events", [steering, bare | {"resource": {"prefect.resource.id": "decision-audit.model.x"}}]
    )
    service.shell(from_the_manual("curl"))
    assert service.command("alert", "pump-faults", "--id", "batch-0413") == 0
    endings = sorted((run["parameters"]["name"], run["state_name"]) for run in service.api.ended("re-audit", 4))
    assert endings == [
        ("2024", "Completed"),
        ("pump-faults", "AlreadyAudited"),
        ("pump-faults", "Completed"),
        ("x", "UnknownModel"),
    ]
    [_, first], [_, second] = map(triggers, models)
    assert first.alert_id == current_alarm(models[0].archive).alert_id
    assert (second.alert_id, second.note) == ("7", "{{ 1 + 1 }}") and not (service.root / "elsewhere").exists()


@pytest.mark.skipif(not PEERS.exists(), reason="Evidently lives in .venv-peers, which is not built")
def test_the_manual_s_evidently_lines_send_an_alert(service, models):
    before, today = len(service.api.runs("re-audit")), models[0].write("today.csv", pump_rows(7, heat=5))
    service.shell(f"'{PEERS}' -", input=from_the_manual("DriftedColumnsCount").encode(), cwd=today.parent)
    parameters = service.api.ended("re-audit", before + 1)[-1]["parameters"]
    assert (parameters["name"], parameters["note"]) == ("pump-faults", "Evidently: 1 of 2 features drifted")


def test_a_name_in_hangul_is_one_model_however_it_is_typed(service, models):
    pumps = Pumps(models[0].root, "펌프-고장").create(review={"schedule": "0 0 1 1 *"})
    before, decomposed = len(service.api.runs("re-audit")), normalize("NFD", pumps.name)
    by_hand = {"parameters": {"name": decomposed}}
    service.api.call("POST", f"/deployments/{service.api.deployment(REVIEW)['id']}/create_flow_run", by_hand)
    assert service.api.ended("scheduled-review", 2)[-1]["state_name"] == "Completed"
    approve(pumps.archive.runs()[0], by="reviewer-a")
    assert service.command("alert", decomposed) == 0
    reaudit = service.api.ended("re-audit", before + 1)[-1]
    assert (reaudit["name"], reaudit["state_name"]) == ("re-audit of 펌프-고장", "Completed")
    assert [trigger.kind for trigger in triggers(pumps)] == ["schedule", "alert"]
    assert current_alarm(pumps.archive) and not (pumps.archive.out / decomposed).exists()
    wait_for(lambda: "re-audit of 펌프-고장: Completed." in service.log.read_text(), "its line")


def test_the_terminal_gets_one_line_for_each_run(service):
    wait_for(lambda: "re-audit of x: UnknownModel." in service.log.read_text(), "the line of a failed run")
    assert "review of 2024: Completed. Run " in service.log.read_text()
    assert "Traceback" not in service.log.read_text()


def test_it_stops_cleanly_and_takes_up_the_work_again_without_auditing_the_same_twice(service, models):
    before, password = len(service.api.runs("re-audit")), service.local.auth_string
    runs = models[1].archive.runs()
    reviews = len(service.api.ended("scheduled-review", 1))
    hold_a_slot(service.api, SCHEDULE)
    with models[1].archive.lock():  # the next audits wait for it, so Ctrl-C finds them under way
        assert service.command("alert", "2024") == 0
        by_hand = {"parameters": {"name": "2024"}}
        service.api.call("POST", f"/deployments/{service.api.deployment(REVIEW)['id']}/create_flow_run", by_hand)
        for flow in ("re-audit", "scheduled-review"):
            wait_for(lambda flow=flow: service.api.runs(flow)[-1]["state_type"] == "RUNNING", flow)
        assert service.stop(signal.SIGINT) == (0, [])
    [last_words] = [line for line in service.log.read_text().splitlines() if line.startswith("Cut short: ")]
    assert "review of 2024" in last_words and "re-audit of 2024" in last_words

    service.start()
    assert service.local.auth_string == password
    killed, again = service.api.ended("re-audit", before + 2)[before:]
    assert (killed["state_type"], killed["parameters"]) == ("CRASHED", again["parameters"])
    assert "the same spec, policy and rows" in again["state"]["message"]
    endings = [run["state_name"] for run in service.api.ended("scheduled-review", reviews + 2)[reviews:]]
    *earlier, review = models[1].archive.runs()
    assert endings == ["Crashed", "Completed"]
    assert earlier == runs and review.record().provenance.trigger.kind == "schedule"
    assert service.stop(signal.SIGTERM) == (0, [])
    assert service.log.read_text().endswith("Stopped.\n")
    assert (service.home / "decision-audit/worker.log").read_text().count(" stopped!") == 2, "a worker was killed"
