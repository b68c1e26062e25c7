import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

from tests.deployed import behind_a_proxy
from tests.prefect_server import isolated_environment
from tests.small_audit import left_in, spoil, write_audit

pytestmark = pytest.mark.slow


@pytest.fixture
def proxied(tmp_path):
    plain = isolated_environment(tmp_path / "home")
    with behind_a_proxy(plain, "http_proxy") as one, behind_a_proxy(plain, "ALL_PROXY", "socks5") as other:
        yield one, other


def test_first_runs_at_once_on_the_temporary_server_are_quiet_and_record_every_task(tmp_path, proxied):
    good, bad = write_audit(tmp_path / "good"), write_audit(tmp_path / "bad")
    spoil(tmp_path / "bad" / "validation.csv")
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", "from decision_flows.cli import main; main()", "run", "audit.yaml", "--json"],
            cwd=spec.parent,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for spec, environment in zip((good, bad), proxied, strict=True)
    ]
    (record, progress), (nothing, refusal) = (process.communicate(timeout=400) for process in processes)

    assert [process.returncode for process in processes] == [0, 2], progress + refusal
    assert json.loads(record)["name"] == "pumps" and nothing == ""
    assert "Traceback" not in progress + refusal and " | " not in progress + refusal
    assert refusal.count("is not a probability") == 1
    assert left_in(bad.parent / "audits") == []
    with closing(sqlite3.connect(tmp_path / "home" / "prefect.db")) as database:
        states = database.execute("select state_type, count(*) from task_run group by 1").fetchall()
        logged = [message for (message,) in database.execute("select message from log")]
    assert dict(states) == {"COMPLETED": 7, "FAILED": 1}
    assert {"Finished in state Completed", "Finished in state BadInput"} <= {line.partition("(")[0] for line in logged}


def test_a_configured_server_that_is_down_gets_one_message(tmp_path, command):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{silent.getsockname()[1]}/api"
        with temporary_settings({PREFECT_API_URL: f"http://me:hunter2@{place}"}):
            status, _, message = command("run", write_audit(tmp_path))

    assert status == 2
    assert f"{place} cannot be reached" in message and "--direct" in message and "hunter2" not in message
