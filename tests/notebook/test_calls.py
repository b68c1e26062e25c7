"""The ways to call `audit`, and the kinds of frame that it takes."""

import copy
import pickle
import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal
from importlib.resources import files

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import decision_lib
from decision_lib import AuditResult, InputError, Spec, audit
from decision_lib.spec.loading import load_spec
from decision_lib.tables.frames import as_pandas
from tests.simple import SPEC, calibrated_rows

ROWS = calibrated_rows(1200)
KEYS = {key: value for key, value in SPEC.items() if key != "name"}
DEARER = SPEC["decision"] | {"false_negative": 30}


def figures(result):
    return result.record.replace(provenance=None, name=None)


@pytest.fixture(scope="module")
def result():
    return audit(SPEC, table=ROWS)


@pytest.mark.parametrize(
    "call",
    [
        lambda: audit(ROWS, **KEYS),
        lambda: audit(table=ROWS, **KEYS),
        lambda: audit(data=ROWS, **KEYS),
        lambda: audit(KEYS | {"data": ROWS}),
        lambda: audit(KEYS | {"data": {"table": ROWS}}),
        lambda: audit(KEYS | {"data": {"path": ROWS}}),
        lambda: audit(SPEC | {"decision": DEARER}, table=ROWS, decision=SPEC["decision"]),
        lambda: audit(Spec(**SPEC | {"decision": DEARER}), table=ROWS, decision=SPEC["decision"]),
    ],
)
def test_every_way_to_give_one_table_is_the_same_audit(call, result):
    assert figures(call()) == figures(result)


def test_what_data_says_of_a_frame_applies_to_it():
    north = {"where": {"site": "north"}}
    assert audit(ROWS, data=north | {"cross_fit": True}, **KEYS).record.rows.test == (ROWS.site == "north").sum()
    rows = audit(data={"validation": ROWS[:500], "test": {"path": ROWS[500:], **north}}, **KEYS).record.rows
    assert (rows.validation, rows.test) == (500, (ROWS.site[500:] == "north").sum())


def test_late_outcomes_may_be_a_frame():
    rows = ROWS.assign(id=ROWS.index)
    late = {"columns": {"outcome": "y", "id": "id"}, "data": {"outcomes": rows[["id", "y"]][:700]}}
    assert audit(test=rows.drop(columns="y"), **KEYS | late).record.rows.unlabelled == 500


def test_a_keyword_replaces_a_key_of_a_file_and_its_paths_start_here(tmp_path, monkeypatch):
    (tmp_path / "specs").mkdir()
    (tmp_path / "specs/audit.yaml").write_text(yaml.safe_dump(SPEC | {"data": {"test": "rows.csv"}}))
    ROWS.to_csv(tmp_path / "specs/rows.csv")
    ROWS[:100].to_csv(tmp_path / "rows.csv")
    monkeypatch.chdir(tmp_path)
    record = audit("specs/audit.yaml", decision=DEARER).record
    assert (record.rows.test, record.policies["audited"].threshold) == (1200, pytest.approx(1 / 31))
    assert audit("specs/audit.yaml", data={"test": "rows.csv"}).record.rows.test == 100
    with pytest.raises(InputError, match=r"audit.yaml with its keywords, `decision`: `kind` is missing"):
        audit("specs/audit.yaml", decision={"error": 1})


@pytest.mark.parametrize("name", ["hospital", "wine", "bikes"])
def test_a_keyword_leaves_the_rest_of_a_checked_spec_as_it_was(name):
    spec = load_spec(str(files("decision_flows") / "examples" / name / "audit.yaml"))
    assert load_spec(spec, {"seed": 4}) == spec.replace(seed=4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: audit(ROWS, **KEYS, abstian={"cost": 1}), "`abstian`: unknown key; did you mean `abstain`"),
        (lambda: audit(test=ROWS, validaton=ROWS, **KEYS), "no keyword `validaton`; did you mean `validation`"),
        (lambda: audit(ROWS, **KEYS, groups=["site"]), "`groups`: this key belongs under `columns`"),
        (lambda: audit(ROWS, table=ROWS, **KEYS), "the table frame is given twice"),
        (lambda: audit(ROWS.to_numpy(), **KEYS), "a spec, its path, or a frame, and got ndarray"),
        (lambda: audit(test=ROWS.y, **KEYS), "the test frame: expected a pandas DataFrame, .* got Series"),
        (lambda: audit(test=pl.Series([1]), **KEYS), "got Series"),
        (lambda: audit(ROWS), "`columns` is missing"),
    ],
)
def test_a_wrong_call_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_result_is_still_a_named_tuple_of_three(result):
    record, policy, decisions = result
    assert isinstance(result, tuple) and (result[0], result[1]) == (record, policy) and result[2] is result.decisions
    assert result._fields == tuple(result._asdict()) == ("record", "policy", "decisions")
    assert list(decisions)[:3] == ["file", "row", "action"] and decisions.index.equals(pd.RangeIndex(len(decisions)))
    for made in (AuditResult(*result), result._replace(policy=policy)):
        assert type(made) is AuditResult and repr(made) == repr(result)
        assert made.table("policies").equals(result.table("policies"))
        with pytest.raises(InputError, match="put together from its parts"):
            made.save()


@pytest.mark.parametrize("copied", [lambda result: pickle.loads(pickle.dumps(result)), copy.deepcopy])
def test_a_copy_can_do_all_that_the_result_can(copied, result, tmp_path):
    twin = copied(result)
    assert twin.record == result.record and twin.table("decisions").equals(result.table("decisions"))
    assert (twin.save(tmp_path) / "policy.json").read_bytes() == result.policy.content


def typed_table():
    n, rng = len(ROWS), np.random.default_rng(0)
    chance = ROWS.p.to_numpy(np.float32)
    return pa.table({
        "id": [None, *(2**62 + k for k in range(1, n))],
        "y": pa.array(ROWS.y == 1, mask=rng.random(n) < 0.05),
        "scores": pa.array(np.column_stack([1 - chance, chance]).tolist(), pa.list_(pa.float32())),
        "site": pa.array(ROWS.site, pa.string()).dictionary_encode(),
        "shop": pa.array(rng.integers(3, size=n), mask=rng.random(n) < 0.1),
        "shift": rng.choice(["day", "night", None], n).tolist(),
        "heat": pa.array(ROWS.heat, pa.float32()),
        "bill": [Decimal(int(cents)) / 100 for cents in rng.integers(100, 900, n)],
        "day": [date(2025, 1, 1) + timedelta(int(days)) for days in rng.integers(60, size=n)],
        "seen": pa.array(pd.date_range("2025-01-01", periods=n, freq="h", tz="Asia/Seoul")),
    })  # fmt: skip


@pytest.mark.parametrize(
    "converted",
    [
        lambda table: table,
        lambda table: table.to_batches()[0],
        pl.from_arrow,
        lambda table: pl.from_arrow(table).lazy(),
        lambda table: pa.table(pl.from_arrow(table)),  # its text is laid out as views
    ],
)
def test_polars_and_arrow_read_as_parquet_does(converted, tmp_path):
    pq.write_table(table := typed_table(), tmp_path / "rows.parquet")
    columns = {"outcome": "y", "id": "id", "time": "day", "groups": ["site", "shop", "shift"]}
    keys = {
        "columns": columns | {"features": ["heat", "site", "seen"]},
        "prediction": {"probabilities": "scores", "classes": [0, 1]},
        "decision": SPEC["decision"] | {"false_negative": "bill"},
        "calibration": "platt",
    }
    expected, found = audit(data=tmp_path / "rows.parquet", **keys), audit(converted(table), **keys)
    assert figures(found) == figures(expected)
    pd.testing.assert_frame_equal(found.decisions.drop(columns="file"), expected.decisions.drop(columns="file"))
    assert found.decisions["id"].nunique() >= len(found.decisions) - 1
    judged = found.table("decisions")
    assert found.decide(converted(table))["action"][judged.index].tolist() == judged["action"].tolist()


def test_a_pandas_frame_is_not_copied():
    assert as_pandas(ROWS) is ROWS


def test_completion_lists_the_public_names():
    assert set(dir(decision_lib)) == {*decision_lib.__all__, "__version__"} >= {"audit", "audit_model", "compare"}
    assert all(getattr(decision_lib, name) for name in dir(decision_lib))


def test_the_version_is_that_of_the_record(result):
    assert decision_lib.__version__ == result.record.provenance.versions["decision-audit"]


@pytest.mark.slow
def test_the_import_is_light_and_a_notebook_needs_no_prefect(tmp_path):
    program = f"""
import sys, decision_lib
dir(decision_lib), decision_lib.__version__
assert "numpy" not in sys.modules
import pyarrow as pa
result = decision_lib.audit({SPEC}, test=pa.table(dict(p=[0.1, 0.6], y=[0, 1])))
assert "jinja2" not in sys.modules
repr(result), result._repr_html_(), result.charts, result.table("policies"), result.save()
assert not sys.modules.keys() & {{"prefect", "sklearn", "polars"}}
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
