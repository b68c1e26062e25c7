import json
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from decision_tasks.archive.runs import ModelArchive
from tests.small_audit import FAILING_GATE, PASSING_GATE, left_in, run_directly, spoil, write_audit


def only_run(out, name="pumps"):
    (run,) = ModelArchive(out, name).runs()
    return run


def test_progress_goes_to_standard_error_and_the_summary_ends_with_the_report(tmp_path, command):
    status, summary, progress = command("run", write_audit(tmp_path), "--direct")

    assert status == 0
    assert progress.splitlines()[0] == "Loading pumps"
    assert summary.splitlines()[-1] == f"Report: audits/pumps/{only_run(tmp_path / 'audits').run_id}/report.html"


def test_json_prints_the_stored_record_alone(tmp_path, command):
    _, printed, messages = command("run", write_audit(tmp_path), "--direct", "--json", "--out", "kept")
    assert printed == (only_run(tmp_path / "kept").folder / "audit.json").read_text(encoding="utf-8")
    assert "Report: kept/pumps/" in messages


def test_the_exit_status_follows_the_verdict(tmp_path, command):
    def outcome(gates, *flags):
        status, record, _ = command("run", write_audit(tmp_path, gates=gates), "--direct", "--json", *flags)
        return json.loads(record)["verdict"], status

    cost = run_directly(write_audit(tmp_path), tmp_path / "out").record().policies["audited"].cost.value
    too_close = [{"metric": "cost", "max": cost}]
    assert outcome(PASSING_GATE, "--strict") == ("pass", 0)
    assert outcome(FAILING_GATE) == ("fail", 3)
    assert outcome(too_close) == ("inconclusive", 0)
    assert outcome(too_close, "--strict") == ("inconclusive", 4)


def test_a_cell_cannot_drive_the_terminal(tmp_path, command):
    spec = write_audit(tmp_path)
    spoil(tmp_path / "validation.csv", "[bold]x\x1b[2J")
    status, printed, message = command("run", spec, "--direct")

    assert (status, printed) == (2, "")
    assert "[bold]x" in message and "\x1b" not in message
    assert left_in(tmp_path / "audits") == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--out", "s3://audits"], "review.publish"),
        (["--out", "audit.yaml"], "cannot keep runs here"),
        (["--policy", "absent.json"], "absent.json"),
        (["--policy", "validation.csv"], "not a policy"),
        (["--as-of", "yesterday"], "2026-03-01"),
        (["--scheduler", "tcp://127.0.0.1:0"], "leave out --direct"),
    ],
)
def test_bad_usage_gets_one_message(tmp_path, command, flags, words):
    status, printed, message = command("run", write_audit(tmp_path), "--direct", *flags)
    assert (status, printed) == (2, "")
    assert words in message


def test_a_fault_of_the_program_is_not_passed_off_as_bad_input(tmp_path, command, monkeypatch):
    monkeypatch.setattr("decision_tasks.stages.render_report", lambda record, index: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        command("run", write_audit(tmp_path), "--direct")
    assert left_in(tmp_path / "audits") == []


def test_a_terminated_run_clears_up(tmp_path, command, monkeypatch):
    def terminate(record, index):
        assert callable(signal.getsignal(signal.SIGTERM))  # Or the signal would end the tests.
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("decision_tasks.stages.render_report", terminate)
    assert command("run", write_audit(tmp_path), "--direct").status == 143
    assert left_in(tmp_path / "audits") == []


def test_the_demo_is_a_run_like_any_other(tmp_path, command):
    assert command("demo", "--direct").status == 0
    assert only_run(tmp_path / "audits", "hospital").record().provenance.command == "decision-audit demo hospital"


def test_an_example_is_copied_out_but_never_over_a_file(tmp_path, command):
    assert "decision-audit run 'my wine/audit.yaml'" in command("demo", "wine", "--copy", "my wine").out
    assert command("check", "my wine/audit.yaml").status == 0

    (tmp_path / "my wine" / "audit.yaml").write_text("mine")
    assert command("demo", "wine", "--copy", "my wine").status == 2
    assert (tmp_path / "my wine" / "audit.yaml").read_text() == "mine"
    assert "bikes, hospital, wine" in command("demo", "beer").err


def test_version(command):
    assert command("--version")[:2] == (0, f"decision-audit {version('decision-audit')}\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "status", "unwanted"),
    [
        (["--help"], 0, {"numpy", "pandas", "pydantic", "prefect"}),
        (["run", "audit.yaml", "--direct"], 0, {"prefect", "dask", "sqlalchemy", "matplotlib", "scipy.stats"}),
        (["run", "validation.csv"], 2, {"prefect"}),
    ],
)
def test_a_command_imports_only_what_it_needs(tmp_path, arguments, status, unwanted):
    write_audit(tmp_path)
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from decision_flows.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, capture_output=True, text=True)
    imported = set(done.stdout.splitlines()[-1].split())

    assert done.returncode == status and "typer" in imported
    assert not unwanted & imported
