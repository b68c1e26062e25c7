import sqlite3
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sqlglot
from scipy import special

from decision_lib import InputError, audit
from decision_lib.formulas import operations as op
from decision_lib.formulas.sql.dialects import DIALECTS
from decision_lib.formulas.sql.statement import select
from decision_lib.formulas.terms import Term
from tests.policy.databases import on_duckdb, on_postgres, on_sqlite
from tests.scenarios import TIERS
from tests.servers import postgres
from tests.simple import SPEC, calibrated_rows, run

__all__ = ["postgres"]
COSTS = SPEC["decision"]


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.slow)])
def database(request):
    if request.param == "postgres":
        return "postgres", partial(on_postgres, request.getfixturevalue("postgres"))
    return request.param, {"sqlite": on_sqlite, "duckdb": on_duckdb}[request.param]


def assert_agrees(policy, rows, database):
    (dialect, run_sql), rows = database, rows.assign(n=range(len(rows)))
    found = run_sql(rows, policy.to_sql("scores", dialect)).sort_values("n")["action"].tolist()
    expected = policy.decide(rows)["action"].astype(object)
    assert found == expected.where(expected.notna(), None).tolist() and len(set(found)) > 1


def by_site(levels, seed):
    """Each level is off by its own amount, so that one taken for another is decided wrongly."""
    rows = calibrated_rows(500 * len(levels), seed)
    place = np.arange(len(rows)) % len(levels)
    return rows.assign(site=np.array(levels, object)[place], p=special.expit(rows["z"] + 1.5 * place - len(levels)))


def test_a_plain_policy_is_one_short_select_that_names_its_hash():
    policy = run(calibrated_rows(50)).policy
    sql = policy.to_sql("risk.scores", "PostgreSQL")
    assert f"-- SHA-256 of its policy.json: {policy.sha256}\n" in sql and sql.count("SELECT") == 1 and len(sql) < 700
    assert 'FROM "risk"."scores"' in sql and 'FROM "a.b"' in policy.to_sql(["a.b"])


def test_names_and_labels_stay_text(database):
    column, actions = 'p"; DROP TABLE scores; --', ["it's {0} \\", "*/ '); --\n  x"]
    levels = ["o'c", 'say "a"', "back\\", "100%"]
    sides = [by_site(levels, seed).rename(columns={"p": column, "site": "select {}"}) for seed in (0, 1)]
    decision = {"kind": "matrix", "costs": dict(zip(actions, [{0: 0, 1: 4}, {0: 1, 1: 0}], strict=True))}
    calibration = {"method": "platt", "by": "select {}"}
    policy = run(*sides, prediction={"probability": column}, decision=decision, calibration=calibration).policy
    assert_agrees(policy, sides[0], database)
    for dialect in ("bigquery", "snowflake"):
        [parsed] = sqlglot.parse(policy.to_sql("a`b", dialect), dialect)
        assert {*actions, *levels} <= {own.this for own in parsed.find_all(sqlglot.exp.Literal)}
        assert {column, "a`b"} <= {own.this for own in parsed.find_all(sqlglot.exp.Identifier)}


@pytest.mark.parametrize(
    "levels", [["Ärzte", "STRAßE", "Москва", "서울", None], [1, 2, None], [1.0, 2.5], [True, False]]
)
def test_a_group_is_known_in_any_script_and_type(levels, database):
    sides = [by_site(levels, seed).infer_objects() for seed in (0, 1)]
    policy = run(*sides, calibration={"method": "platt", "by": "site"}).policy
    assert len(policy.calibration.groups) == len(levels)
    assert_agrees(policy, sides[0], database)


def test_codes_for_empty_and_text_in_a_number_column_get_no_action():
    rows = calibrated_rows(50).assign(amount=5.0)
    spec = SPEC | {
        "data": {"test": {"path": "x.csv", "missing": [-999]}},
        "decision": COSTS | {"false_negative": "amount"},
    }
    with sqlite3.connect(":memory:") as database:
        database.execute("create table imported (p text, amount text)")
        database.execute(
            "insert into imported values ('0.9', '5'), ('', '5'), ('0.9', '-999'), ('0.9', 'n/a'), ('0.1', '5')"
        )
        database.execute("create view scores as select * from imported")
        decided = database.execute(audit(spec, test=rows).policy.to_sql("scores")).fetchall()
    assert [row[-1] for row in decided] == ["act", None, None, None, "leave"]


def test_a_missing_column_is_an_error_and_no_string():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        on_sqlite(pd.DataFrame({"score": [0.5]}), run(calibrated_rows(50)).policy.to_sql("scores"))


@pytest.mark.parametrize("bare_dates", [False, True])
@pytest.mark.parametrize("per", ["day", "week", "month"])
def test_a_capacity_goes_by_the_policy_s_calendar(per, bare_dates, database):
    times = pd.Series(pd.date_range("2025-02-20", periods=900, freq="2h"))
    rows = calibrated_rows(900).assign(at=times.dt.floor("D") if bare_dates else times)
    policy = run(rows, columns={"time": "at"}, decision=COSTS | {"capacity": f"3 per {per}"}).policy
    western = policy.replace(timezone="America/Los_Angeles")
    assert_agrees(policy, rows, database)
    if database[0] == "sqlite":
        with pytest.raises(InputError, match="SQLite has no time zones"):
            western.to_sql("scores")
    else:
        assert_agrees(western, rows, database)


def test_thresholds_by_group_and_a_range_of_dates_are_exported(database):
    def rows(seed):
        both = [calibrated_rows(1500, seed + n, -2 * n).assign(site=site) for n, site in enumerate("ab")]
        return pd.concat(both, ignore_index=True).assign(
            built=pd.date_range("2020-01-01", periods=3000) + pd.Timedelta(days=50 * seed)
        )

    gates = [{"metric": "false_negative_rate", "by": "site", "compare": "gap", "max": 0.02}]
    domain = {"action": {"measure": 1}, "distances": False}
    result = run(rows(4), rows(0), rule="parity", gates=gates, columns={"features": ["built"]}, domain=domain)
    assert result.policy.rule.groups and "measure" in set(result.decisions["action"])
    assert "the distances are switched off" in result.record.to_json()
    assert_agrees(result.policy, rows(4), database)


@pytest.mark.parametrize(
    ("operation", "values"),
    [
        (op.NDTR, np.linspace(-9, 9, 999)),
        (op.NDTRI, special.expit(np.linspace(-30, 30, 999))),
        (op.EXPIT, [-1e9, 0, 1e9]),
    ],
)
def test_the_functions_that_databases_lack_are_scipy_s(operation, values, database):
    (dialect, run_sql), formula = database, Term.of(operation, Term.of(op.NUMBER, table=("x", ())))
    found = run_sql(
        pd.DataFrame({"x": values}), select(["scores"], {"f": formula}, DIALECTS[dialect], meanings={}, required={"x"})
    )
    np.testing.assert_allclose(
        found["f"].astype(float), operation.compute(found["x"].astype(float)), rtol=1e-12, atol=1e-13
    )


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"columns": {"features": ["heat", "z"]}, "domain": {"action": {"default": "act"}}}, "distance rules"),
        ({"columns": {"id": "id"}, "holdout": {"share": 0.1}}, "holdout"),
        ({"current": {"column": "y"}, "rule": "current"}, 'the column "y"'),
        ({"decision": {"kind": "matrix", "costs": TIERS, "capacity": {"visit": 5, "phone": 9}}}, "caps compete"),
    ],
)
def test_what_sql_cannot_express_is_refused_with_the_reason(settings, reason):
    policy = run(*(calibrated_rows(300, n).assign(id=300 * n + np.arange(300)) for n in (0, 1)), **settings).policy
    with pytest.raises(InputError, match=f"cannot be written as SQL: .*{reason}"):
        policy.to_sql("scores")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"table": "a..b"}, "not the name of a table"),
        ({"dialect": "mysql"}, '"duckdb"'),
        ({"columns": ["chance"]}, '"probability"'),
    ],
)
def test_a_wrong_argument_is_told_the_right_ones(arguments, words):
    with pytest.raises(InputError, match=words):
        run(calibrated_rows(50)).policy.to_sql(**{"table": "scores"} | arguments)


@pytest.mark.parametrize("method", ["isotonic", "platt"])
def test_rows_whose_own_cost_cancels_out_are_tied_at_a_cap(method, database):
    """Acting and deferring both avoid the miss, so what one saves over the other is the same for any amount."""

    def rows(seed):
        own = calibrated_rows(3000, seed)
        return own.assign(p=own["p"].round(1).clip(0.1, 0.9), amount=np.random.default_rng(seed).uniform(20, 200, 3000))

    decision = {"kind": "threshold", "false_positive": 3, "false_negative": "amount", "max_action_rate": 0.08}
    policy = run(rows(0), rows(1), decision=decision, calibration=method, abstain={"cost": 2}).policy
    assert policy.cutoffs and policy.decide(rows(2))["action"].groupby(rows(2)["p"]).nunique()[0.5:].max() == 1
    assert_agrees(policy, rows(2), database)


def test_the_table_s_own_columns_are_not_taken_for_steps(database):
    rows = calibrated_rows(300).assign(amount=4.0, _probability=0.0, _p=0.0, _rank=0, t=1)
    assert_agrees(run(rows, decision=COSTS | {"false_negative": "amount", "capacity": 30}).policy, rows, database)


@pytest.mark.parametrize(
    ("levels", "stored_as", "typed"),
    [
        (["north side", "south"], ["north   side\r", "\tsouth\N{NO-BREAK SPACE}"], "site"),
        ([2, 2.5], [2, 2.5], "cast(site as numeric(5, 2))"),
        ([1, None], [1, None], "case when site is null then cast('NaN' as double precision) else site end"),
        (["2025-01-01", "2025-02-01"], ["2025-01-01", "2025-02-01"], "cast(site as timestamp)"),
    ],
)
def test_a_label_is_known_however_the_database_spells_it(levels, stored_as, typed, database):
    dialect, run_sql = database
    typed = "site" if dialect == "sqlite" else typed  # it has none of these types
    policy = run(by_site(levels, 0), by_site(levels, 1), calibration={"method": "platt", "by": "site"}).policy
    sql = policy.to_sql("typed", dialect)
    view = f"with typed as (select p, {typed} as site, n from scores) select * from ({sql}) as d"
    found = run_sql(by_site(stored_as, 0).infer_objects().assign(n=range(1000)), view).sort_values("n")
    assert found["action"].tolist() == policy.decide(by_site(levels, 0))["action"].tolist()


def test_hundreds_of_ranges_are_exported():
    def rows(seed):
        return calibrated_rows(200, seed).join(
            pd.DataFrame(np.random.default_rng(seed).normal(size=(200, 400))).add_prefix("x")
        )

    domain = {"action": {"measure": 1}, "distances": False}
    policy = run(
        rows(0), rows(1), columns={"features": [f"x{n}" for n in range(400)]}, domain=domain, blind_spots=False
    ).policy
    assert_agrees(policy, rows(0).assign(x399=[99, 0] * 100), ("sqlite", on_sqlite))


def test_a_feature_that_may_be_empty_is_then_inside_the_domain(database):
    def rows(seed):
        return calibrated_rows(400, seed).assign(heat=lambda own: own["heat"].mask(own.index % 4 == 0))

    settings = {"columns": {"features": ["heat"]}, "decision": COSTS | {"capacity": 40}, "abstain": {"cost": 0.7}}
    policy = run(rows(0), rows(1), domain={"action": {"default": "act"}, "distances": False}, **settings).policy
    assert_agrees(policy, rows(2), database)


def test_rows_on_a_cutoff_stay_there_though_the_last_digit_of_a_logarithm_differs():
    chance = Term.of(op.EXPIT, Term.of(op.LOGIT, Term.of(op.NUMBER, table=("p", ()))))
    rows = pd.DataFrame({"p": np.arange(0.31, 0.65, 0.01)})
    above = {
        f"above {n}": Term.of(op.GREATER, chance, float(special.expit(special.logit(p)))) for n, p in rows["p"].items()
    }
    found = on_sqlite(rows, select(["scores"], above, DIALECTS["sqlite"], meanings={}, required={"p"}))
    assert found[list(above)].to_numpy().tolist() == np.tri(len(rows), k=-1).tolist()


def test_a_comparison_with_an_empty_number_is_false_as_in_numpy(database):
    (dialect, run_sql), rows = database, pd.DataFrame({"x": [0, 2, np.nan]})
    not_high = Term.of(op.NOT, Term.of(op.GREATER, Term.of(op.NUMBER, table=("x", ())), 1.0))
    found = run_sql(rows, select(["scores"], {"f": not_high}, DIALECTS[dialect], meanings={}, required=()))
    assert found["f"].tolist() == (~(rows["x"] > 1)).tolist()
