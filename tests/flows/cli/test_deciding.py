import sqlite3

import pandas as pd
import pytest

from decision_lib import Policy
from decision_lib.text.numerals import number
from tests.small_audit import pumps, run_directly, spoil, write_audit


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    return run_directly(write_audit(folder), folder / "audits")


@pytest.fixture
def decide(run, command, tmp_path):
    pumps(300, seed=1).drop(columns="failed").to_csv(tmp_path / "new.csv", index=False)
    return lambda *arguments: command("decide", run.folder / "policy.json", *arguments)


def audited_actions(run):
    return list(pd.read_parquet(run.folder / "decisions.parquet")["action"])


@pytest.mark.parametrize(("name", "read"), [("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)])
def test_the_audited_rows_get_the_audited_actions(run, decide, name, read):
    status, summary, _ = decide("new.csv", "-o", name)
    actions = audited_actions(run)

    assert status == 0 and list(read(name)["action"]) == actions
    assert summary.startswith("300 rows: ") and f"{actions.count('act')} act" in summary


def test_the_expected_gain_is_that_of_the_rows_acted_on(decide):
    summary = decide("new.csv", "-o", "out.csv", "--top", 10).out
    acted = pd.read_csv("out.csv").query("action == 'act'")
    gain = (5 * acted["probability"] - 1 * (1 - acted["probability"])).sum()
    assert f"290 leave, 10 act. Expected gain on the rows acted on: {number(gain)}." in summary


def test_quantities_are_summed(tmp_path, command):
    pd.DataFrame({"demand": [3, 5, 4, 6] * 10, "mean": [3.5, 4, 5, 6] * 10, "sd": 1}).to_csv("past.csv", index=False)
    pd.DataFrame({"day": [1, 2, 4], "mean": [1000, 234.5, None], "sd": 1}).to_csv("new.csv", index=False)
    spec = write_audit(
        tmp_path,
        data={"test": "past.csv"},
        columns={"outcome": "demand"},
        prediction={"mean": "mean", "sd": "sd"},
        decision={"kind": "quantity", "shortfall": 1, "excess": 1},
        calibration="none",
    )
    summary = command("decide", run_directly(spec, tmp_path / "out").folder / "policy.json", "new.csv", "-o", "out.csv")
    assert summary.out.startswith("3 rows: 2 answered, 1 without a prediction. Total quantity: 1,234.5.\n")


def test_flags_say_how_an_export_was_saved(run, decide):
    rows = pumps(300, seed=1).assign(site="Zürich")
    rows.to_csv("export.csv", index=False, sep=";", decimal=",", encoding="cp1252")

    refused = decide("export.csv", "-o", "out.csv")
    assert refused.status == 2 and "encoding" in refused.err
    assert decide("export.csv", "-o", "out.csv", "--encoding", "cp1252", "--decimal", ",").status == 0
    assert list(pd.read_csv("out.csv")["action"]) == audited_actions(run)


def test_a_flag_says_whether_the_last_row_is_a_total(decide, tmp_path):
    (tmp_path / "sum.csv").write_text("pump,heat,p_fail\na,60,0.1\nb,61,0.2\nTotal,121,0.3\n")
    assert "row of totals" in decide("sum.csv", "-o", "out.csv").err
    assert decide("sum.csv", "-o", "out.csv", "--skip-rows", "-1").out.startswith("2 rows")
    assert decide("sum.csv", "-o", "out.csv", "--skip-rows", "[]").out.startswith("3 rows")
    assert "not a list of rows" in decide("sum.csv", "-o", "out.csv", "--skip-rows", "last").err


def test_no_identifier_becomes_a_formula(decide, tmp_path):
    pumps(1, seed=1).assign(pump="=1+1").to_csv("one.csv", index=False)
    assert decide("one.csv", "-o", "out.csv").out.startswith("1 row: ")
    assert "'=1+1" in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_a_refusal_leaves_the_earlier_output_as_it_was(decide, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    rows = pd.read_csv("new.csv")
    rows.assign(p_fail=rows["p_fail"] * 100).to_csv("new.csv", index=False)
    status, _, message = decide("new.csv", "-o", "out.csv")

    assert status == 2 and "is not a probability" in message and "leave the others in doubt" in message
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"new.csv", "out.csv"}


@pytest.mark.parametrize(
    ("table", "output", "words"),
    [
        ("new.csv", "./new.csv", "is an input"),
        ("*.csv", "new.csv", "is an input"),
        (".", "new.csv", "is an input"),
        ("new.csv", "out.xlsx", ".csv or .parquet"),
        ("new.csv", "absent/out.csv", "no folder"),
        ("new.csv", ".", "is a folder"),
    ],
)
def test_a_wrong_output_is_refused(decide, tmp_path, table, output, words):
    before = (tmp_path / "new.csv").read_bytes()
    status, _, message = decide(table, "-o", output)

    assert status == 2 and words in message
    assert (tmp_path / "new.csv").read_bytes() == before


def test_a_run_is_never_written_over(run, decide):
    assert "a run never changes" in decide("new.csv", "-o", run.folder / "decisions.parquet").err


def test_a_table_without_rows_is_named_as_such(decide, tmp_path):
    pumps(0, seed=1).to_csv("empty.csv", index=False)
    status, _, message = decide("empty.csv", "-o", "out.csv")
    assert status == 2 and "empty.csv" in message and not (tmp_path / "out.csv").exists()


def test_the_policy_in_force_is_checked_against_its_hash(tmp_path, command):
    run = run_directly(write_audit(tmp_path), tmp_path / "audits")
    command("approve", run.folder, "--by", "reviewer-a")
    policy = tmp_path / "audits" / "pumps" / "policy-in-force.json"
    assert command("decide", policy, "test", "-o", "out.csv").status == 0

    policy.chmod(0o644)
    policy.write_bytes(policy.read_bytes() + b"\n")
    for arguments in (
        ["decide", policy, "test", "-o", "out.csv"],
        ["run", "audit.yaml", "--direct", "--policy", policy],
    ):
        status, _, message = command(*arguments)
        assert status == 2 and "does not match the hash" in message


@pytest.mark.parametrize(("name", "read"), [("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)])
def test_a_bad_row_is_counted_and_stops_no_other(run, decide, tmp_path, name, read):
    spoil(tmp_path / "new.csv")
    status, summary, _ = decide("new.csv", "-o", name)
    decisions = read(name).set_index("row")

    assert status == 0 and " 1 bad." in summary and ": p_fail (1)." in summary
    assert decisions.index[decisions["status"] == "bad_row"].tolist() == [6] and pd.isna(decisions["action"][6])
    assert decisions["action"].drop(6).tolist() == audited_actions(run)[:4] + audited_actions(run)[5:]


def test_the_closing_line_says_that_the_domain_was_not_checked(tmp_path, command):
    spec = write_audit(tmp_path, columns={"outcome": "failed", "features": ["site"]})
    policy = run_directly(spec, tmp_path / "audits").folder / "policy.json"
    pumps(30, seed=2)[["p_fail"]].to_csv("bare.csv", index=False)
    pumps(30, seed=2).to_csv("whole.csv", index=False)

    assert "not checked: there is no column “site”." in command("decide", policy, "bare.csv", "-o", "out.csv").out
    assert "not checked" not in command("decide", policy, "whole.csv", "-o", "out.csv").out


@pytest.fixture
def database(decide, tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path / 'scores.db'}")
    with sqlite3.connect("scores.db") as connection:
        pd.read_csv("new.csv").to_sql("today", connection, index=False)
    return connection


def test_a_query_is_decided_like_a_file(run, decide, database):
    status, summary, _ = decide("--query", "select * from today", "--connection", "WAREHOUSE", "-o", "out.csv")
    assert status == 0 and summary.startswith("300 rows: ")
    assert pd.read_csv("out.csv")["action"].tolist() == audited_actions(run)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "give either TABLE"),
        (("new.csv", "--query", "select 1", "--connection", "WAREHOUSE"), "give either TABLE"),
        (("--query", "select 1"), "--connection"),
        (("--query", "select 1", "--connection", "postgresql://me:secret@127.0.0.1/x"), "name the variable"),
        (("--query", "select * from yesterday", "--connection", "WAREHOUSE"), "no such table"),
    ],
)
def test_a_query_that_cannot_be_read_is_refused(decide, database, arguments, words):
    status, _, message = decide(*arguments, "-o", "out.csv")
    assert status == 2 and words in message and "secret" not in message


def test_the_exported_file_decides_in_the_database(run, command, database, tmp_path):
    policy, flags = run.folder / "policy.json", ("--table", "today", "--column", "action=todo", "--column", "reason")
    assert command("export", policy, *flags, "-o", "policy.sql").status == 0
    sql = (tmp_path / "policy.sql").read_text()

    assert sql == command("export", policy, *flags).out and Policy.load(policy).sha256 in sql
    decided = pd.read_sql(sql, database)
    assert decided["todo"].tolist() == audited_actions(run) and set(decided["reason"]) == {"rule"}
    assert command("export", policy, "--dialect", "oracle").status == 2
