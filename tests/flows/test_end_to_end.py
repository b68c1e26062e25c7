"""prefect.yaml on a real server with a process worker, from a model's first review to its retraining."""

import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from types import SimpleNamespace

import pandas as pd
import pytest
from aiosmtpd.controller import Controller

from decision_flows.cli import main
from decision_flows.deployments import REVIEW, SCHEDULE, TAG, WATCH, WORK_POOL
from decision_flows.server.processes import Child
from decision_tasks.approval.alarms import review_lock
from decision_tasks.approval.in_force import current_alarm
from tests.deployed import ROOT, Api, wait_for
from tests.listeners import Mailbox
from tests.prefect_server import free_port, isolated_environment
from tests.pumps import Pumps, pump_rows

pytestmark = pytest.mark.slow

ENDED = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root, inbox, port = tmp_path_factory.mktemp("site"), Mailbox(), free_port()
    mail = Controller(inbox, hostname="127.0.0.1", port=free_port(), ready_timeout=60)
    api = Api(f"http://127.0.0.1:{port}/api")
    environment = isolated_environment(root / "prefect") | {
        "PREFECT_API_URL": api.url,
        "PREFECT_SERVER_UI_ENABLED": "false",
        "DECISION_AUDIT_FOLDER": str(root / "specs"),
        "DECISION_AUDIT_OUT": str(root / "audits"),
        "DECISION_AUDIT_SMTP_HOST": "127.0.0.1",
        "DECISION_AUDIT_SMTP_PORT": str(mail.port),
        "DECISION_AUDIT_SMTP_FROM": "audits@example.org",
        "DECISION_AUDIT_SMTP_SECURITY": "none",
    }
    # Due once a year, yesterday: so the review starts late, and no second one falls due during the test.
    due = (pd.Timestamp.now("Asia/Tokyo") - pd.Timedelta(days=1)).replace(hour=6).floor("h")
    review = {
        "schedule": f"0 6 {due.day} {due.month} *",
        "timezone": "Asia/Tokyo",
        "publish": str(root / "www"),
        "base_url": "https://audits.example.org",
        "notify": [{"email": ["reviewer-a@example.org"]}],
    }
    columns = {"outcome": "failed", "time": "time", "model_version": "version", "features": ["temperature", "pressure"]}
    pumps = Pumps(root).create(window={"last": "30 days", "lag": "2 days"}, columns=columns, review=review)
    (pumps.folder / "broken.yaml").write_text("name: [")
    prefect = [sys.executable, "-m", "prefect"]
    with ExitStack() as cleanup:
        mail.start()
        cleanup.callback(mail.stop)
        server = cleanup.enter_context(ExitStack())

        def start_server():
            server.close()
            server.callback(Child([*prefect, "server", "start", "--port", str(port)], environment).stop)
            wait_for(api.is_up, "the server")

        start_server()
        for command in (["work-pool", "create", WORK_POOL, "--type", "process"], ["deploy", "--all"]):
            subprocess.run([*prefect, *command], env=environment, cwd=ROOT, stdin=subprocess.DEVNULL, check=True)
        api.stop_the_clock(WATCH)
        worker = Child([*prefect, "worker", "start", "--pool", WORK_POOL], environment)
        cleanup.callback(worker.stop)
        yield SimpleNamespace(
            api=api, pumps=pumps, inbox=inbox.messages, www=root / "www", due=due, restart=start_server
        )
    assert worker.status() == 0, "the worker had to be killed"


def command(*arguments):
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    assert not ended.value.code


def start(api, name, /, until=ENDED, **parameters):
    """Run a deployment now, and return its state once it has ended."""
    run = api.call("POST", f"/deployments/{api.deployment(name)['id']}/create_flow_run", {"parameters": parameters})

    def look():
        state = api.call("GET", f"/flow_runs/{run['id']}")["state"]
        return state["type"] in until and state

    return wait_for(look, f"a run of {name}")


def bring_the_next_tick_forward(api):
    tick = wait_for(lambda: [run for run in api.runs("review-schedule") if run["auto_scheduled"]], "the scheduler")[0]
    if tick["state_type"] == "SCHEDULED":
        now = {"type": "SCHEDULED", "state_details": {"scheduled_time": datetime.now(UTC).isoformat()}}
        api.call("POST", f"/flow_runs/{tick['id']}/set_state", {"state": now, "force": True})


def decided(pumps, **rows):
    table = pumps.write("today.csv", pump_rows(9, **{"n": 20} | rows).drop(columns="failed"))
    command("decide", pumps.in_force, table, "-o", pumps.root / "decided.csv")
    return pd.read_csv(pumps.root / "decided.csv")["action"]


def subjects(site):
    return [message["Subject"] for message in site.inbox]


def test_a_models_life_through_approval_drift_refit_a_server_restart_and_retraining(site):
    api, pumps = site.api, site.pumps

    bring_the_next_tick_forward(api)
    assert api.ended("review-schedule", 1)[0]["state_name"] == "BadSpec"
    api.stop_the_clock(SCHEDULE)
    assert [run["state_name"] for run in api.ended("scheduled-review", 1)] == ["Completed"]
    [review] = pumps.archive.runs()
    provenance = review.record().provenance
    assert (provenance.trigger.kind, provenance.as_of, provenance.frozen_policy) == ("schedule", site.due, False)

    (pumps.folder / "broken.yaml").unlink()
    command("approve", review.folder, "--by", "reviewer-a")
    assert set(decided(pumps)) == {"act", "leave"}

    pumps.heat_up()
    assert start(api, WATCH)["name"] == "Drift"
    assert [run["state_name"] for run in api.ended("re-audit", 1)] == ["Completed"]
    pumps.heat_up(seed=4)
    assert start(api, WATCH)["name"] == "Drift"
    events = api.call("POST", "/events/filter", {"filter": {"event": {"name": ["decision-audit.drift"]}}})["events"]
    assert len(events) == len(api.runs("re-audit")) == 1

    _, reaudit = pumps.archive.runs()
    again, alert_id = reaudit.record().provenance, events[0]["payload"]["id"]
    assert again.frozen_policy and again.policy_sha256 == provenance.policy_sha256
    assert (again.trigger.kind, again.trigger.alert_id) == ("alert", alert_id)
    assert set(decided(pumps)) == {"measure"}

    published = site.www / pumps.name / reaudit.run_id
    assert {path.name for path in published.iterdir()} == {"report.html", "audit.json"}
    assert alert_id in (published / "report.html").read_text()
    _, opening, message = site.inbox
    assert opening["Subject"] == "Drift alarm on pump-faults: open" and message["Subject"].startswith("Drift alarm")
    assert f"https://audits.example.org/{pumps.name}/{reaudit.run_id}/report.html" in message.get_body().get_content()
    [attachment] = message.iter_attachments()
    assert message["To"] == "reviewer-a@example.org" and alert_id in attachment.get_payload(decode=True).decode()

    command("approve", reaudit.folder, "--by", "reviewer-b", "--proposal")
    assert pumps.in_force.read_bytes() == (reaudit.folder / "proposal.json").read_bytes()
    assert pumps.in_force.read_bytes() != (review.folder / "policy.json").read_bytes()
    assert current_alarm(pumps.archive) is None and "measure" not in set(decided(pumps))
    assert "reviewer-b" in (site.www / "index.html").read_text()

    with review_lock(pumps.archive):  # which keeps a look under way while the server goes
        assert start(api, WATCH, until=("RUNNING", *ENDED))["type"] == "RUNNING"
        site.restart()
    assert start(api, WATCH)["name"] == "Completed"
    assert subjects(site)[3:] == ["Drift alarm on pump-faults: closed"]

    by_version_1 = decided(pumps, heat=5, n=2000)
    pumps.write("validation.csv", pump_rows(5, heat=5, days_ago=(8, 10), version="v2"))
    logs = [pump_rows(6, heat=5), pump_rows(7, heat=5, days_ago=(3, 7), version="v2")]
    pumps.write("test.csv", pd.concat(logs))
    retrained = pumps.audit()
    command("approve", retrained.folder, "--by", "reviewer-a")
    assert start(api, WATCH)["name"] == start(api, REVIEW, name=pumps.name)["name"] == "Completed"
    record = pumps.archive.runs()[-1].record()
    assert record.provenance.frozen_policy and (record.rows.test, record.rows.other_version) == (1500, 1500)
    assert decided(pumps, heat=5, n=2000).equals(by_version_1)
    assert (decided(pumps, heat=5, n=2000, version="v2") == by_version_1).mean() > 0.95  # the same pumps, scored anew

    pumps.in_force.write_bytes((review.folder / "policy.json").read_bytes())
    assert start(api, REVIEW, name=pumps.name)["name"] == "BadInput"
    assert len(pumps.archive.runs()) == 4 and "the run broke" in subjects(site)[-1]


@pytest.fixture
def client(site):
    from prefect.client.orchestration import SyncPrefectClient

    with SyncPrefectClient(site.api.url) as client:
        yield client


def test_a_repeated_tick_starts_a_review_once_and_a_killed_one_again(site, client, tmp_path):
    from decision_flows.review import start_if_due
    from decision_tasks.review.spec_folder import SpecFolder

    api, pumps = site.api, Pumps(tmp_path, "ticked").create(review={"schedule": "0 0 1 1 *"})
    api.call("PATCH", f"/work_pools/{WORK_POOL}", {"is_paused": True})

    def tick_and_end_as(ending):
        start_if_due(client, SpecFolder.read(pumps.folder).model(pumps.name), pumps.folder, pumps.archive.out)
        runs = [run for run in api.runs("scheduled-review") if run["parameters"]["name"] == pumps.name]
        api.call("POST", f"/flow_runs/{runs[-1]['id']}/set_state", {"state": {"type": ending}, "force": True})
        return len(runs)

    assert [tick_and_end_as(ending) for ending in ("RUNNING", "FAILED", "CRASHED")] == [1, 1, 1]
    assert [tick_and_end_as("CRASHED") for _ in range(3)] == [2, 3, 3]
    pumps.create(review={"schedule": "0 0 1 1 *"}, seed=1)
    assert tick_and_end_as("FAILED") == 4
    api.call("PATCH", f"/work_pools/{WORK_POOL}", {"is_paused": False})


def test_only_our_runs_without_a_heartbeat_are_marked_crashed(site, client):
    from decision_flows.server.crashes import mark_crashed

    api = site.api
    flow = api.call("POST", "/flows/", {"name": "stand-in"})["id"]

    def running(*tags):
        return api.call("POST", "/flow_runs/", {"flow_id": flow, "tags": tags, "state": {"type": "RUNNING"}})["id"]

    silent, alive, foreign = running(TAG), running(TAG), running()
    time.sleep(0.1)
    since = datetime.now(UTC)
    new = running(TAG)
    beat = {"event": "prefect.flow-run.heartbeat", "resource": {"prefect.resource.id": f"prefect.flow-run.{alive}"}}
    api.call("POST", "/events", [beat | {"id": alive, "occurred": datetime.now(UTC).isoformat()}])
    wait_for(lambda: api.call("POST", "/events/filter", {"filter": {"id": {"id": [alive]}}})["events"], "the heartbeat")
    mark_crashed(client, since)
    states = {run["id"]: run["state_type"] for run in api.runs("stand-in")}
    assert states == {silent: "CRASHED", alive: "RUNNING", foreign: "RUNNING", new: "RUNNING"}
