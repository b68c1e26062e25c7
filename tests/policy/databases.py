"""Real databases that hold a frame as the table `scores`, and run a policy's SQL on it."""

import sqlite3

import duckdb
import pandas as pd
import psycopg

_POSTGRES_TYPES = {"f": "double precision", "i": "bigint", "b": "boolean", "M": "timestamp"}


def _cells(rows):
    return rows.astype(object).where(rows.notna(), None).to_numpy().tolist()


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _frame(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)


def on_sqlite(rows, sql):
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("scores", database, index=False)
        return _frame(database.execute(sql))


def on_duckdb(rows, sql):
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as database:
        database.from_df(rows).create("scores")
        return _frame(database.execute(sql))


def on_postgres(url, rows, sql):
    columns = ", ".join(
        f"{_quoted(name)} {_POSTGRES_TYPES.get(kind.kind, 'text')}" for name, kind in rows.dtypes.items()
    )
    with psycopg.connect(url) as database:
        database.execute(f"create temporary table scores ({columns})")
        with database.cursor().copy("copy scores from stdin") as copy:
            for row in _cells(rows):
                copy.write_row(row)
        return _frame(database.execute(sql))
