"""Folders and globs, here and in stores of files."""

import gzip
import hashlib
import json
import pickle
from contextlib import nullcontext
from zipfile import ZipFile

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from decision_lib.core.errors import InputError
from decision_lib.tables import Wanted
from decision_lib.tables.grid import BATCH_ROWS
from tests.servers import s3  # noqa: F401
from tests.tables.reading import CLEAN, EXPECTED, PUMPS, columns_of, read, table_at


@pytest.fixture(params=["folder", "memory", pytest.param("s3", marks=pytest.mark.slow)])
def logs(request, tmp_path):
    """Three files of one row each, which differ in format, column order and types, among leftovers."""
    places = {"folder": tmp_path / "[logs]", "memory": f"memory://{tmp_path.name}"}
    url = f"{places.get(request.param) or request.getfixturevalue('s3')}/logs"
    parquet = pa.BufferOutputStream()
    pq.write_table(pa.table({"failed": ["no"], "p": pa.array([0.5], "float32"), "site": ["NA"], "id": [8]}), parquet)
    put(f"{url}/part-1.csv.gz", gzip.compress("\n".join(CLEAN.splitlines()[:2]).encode()))
    put(f"{url}/part-2.parquet", parquet.getvalue().to_pybytes())
    put(f"{url}/part-3/more.csv", b"P;ID;Site;Failed\n0,07;9,0;None;\n")
    put(f"{url}/part-4.csv", b"id,site,p,failed\n")
    put(f"{url}/_SUCCESS", b"")
    return url


def put(url, content):
    files, path = fsspec.url_to_fs(url)
    files.makedirs(path.rpartition("/")[0], exist_ok=True)
    files.pipe_file(path, content)


@pytest.mark.parametrize("pattern", ["", "/", "/part-*"])
def test_the_files_of_a_source_are_one_table(logs, pattern):
    table = table_at(logs + pattern)
    assert columns_of(table) == EXPECTED
    assert [each.name for each in table.inputs] == ["part-1.csv.gz", "part-2.parquet", "part-3/more.csv", "part-4.csv"]
    assert table.inputs[3].sha256 == hashlib.sha256(b"id,site,p,failed\n").hexdigest()


def test_a_file_that_changes_or_goes_fails_the_run(logs):
    table = table_at(logs)
    batches = table.partitions[2].batches(PUMPS)
    next(batches)
    put(f"{logs}/part-3/more.csv", b"P;ID;Site;Failed\n0,08;9,0;None;\n")
    for reading in (lambda: list(batches), lambda: columns_of(table), table.check_unchanged):
        with pytest.raises(InputError, match=r"part-3/more\.csv changed while it was being read"):
            reading()
    files, path = fsspec.url_to_fs(logs)
    files.rm_file(f"{path}/part-1.csv.gz")
    with pytest.raises(InputError, match=r"part-1\.csv\.gz changed"):
        table.check_unchanged()


def test_what_is_missing_or_corrupt_is_named(logs):
    for pattern in ("/nothing.csv", "/*.xlsx"):
        with pytest.raises(InputError, match=r"no (such )?file.*\nCheck the source's `path`"):
            table_at(logs + pattern)
    put(f"{logs}/part-2.parquet", b"PAR1 and no more")
    with pytest.raises(InputError, match=r"part-2\.parquet: cannot be read"):
        read(logs)


@pytest.mark.parametrize(
    ("marker", "kind"),
    [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_a_table_with_a_log_of_its_files_is_refused_by_name(logs, marker, kind):
    put(f"{logs}/metadata/notes.csv", b"id,site,p,failed\n")
    assert read(logs) == EXPECTED
    put(f"{logs}/{marker}", b"{}")
    for within in ("", "/*.parquet", "/part-3"):
        with pytest.raises(InputError, match=f'"logs" is an? {kind} table.*\nRead its current rows'):
            table_at(logs + within)
    with pytest.raises(InputError, match=kind):
        table_at(logs.removesuffix("/logs"))
    assert read(f"{logs}/part-2.parquet")["p"] == [0.5]


@pytest.mark.parametrize(
    ("last", "sound"),
    [
        ([{"add": {"path": "a%20b/1.parquet"}}], True),
        ([{"add": {"path": "a%20b/1.parquet"}}, {"remove": {"path": "0.parquet"}}], False),
        ([{"add": {"path": "a%20b/1.parquet"}}, {"protocol": {"minReaderVersion": 3}}], False),
        ([{"commitInfo": {}}], False),  # the second file was never committed
    ],
)
def test_a_delta_table_that_only_grew_is_read(tmp_path, last, sound):
    for folder in ("_delta_log", "a b"):
        (tmp_path / folder).mkdir()
    for number, (file, changes) in enumerate(
        {"0.parquet": [{"add": {"path": "0.parquet"}}], "a b/1.parquet": last}.items()
    ):
        pd.DataFrame({"p": [0.5]}).to_parquet(tmp_path / file)
        (tmp_path / "_delta_log" / f"{number:020}.json").write_text("\n".join(map(json.dumps, changes)))
    with nullcontext() if sound else pytest.raises(InputError, match="Delta"):
        assert len(table_at(str(tmp_path)).partitions) == 2


def test_the_empty_parts_that_spark_leaves_are_passed_over(logs):
    put(f"{logs}/part-00000-a-c000.csv", b"")
    put(f"{logs}/part-00001-a-c000.json.gz", gzip.compress(b""))
    put(f"{logs}/part-00002-a-c000.csv", b"id,site,p,failed\n")
    assert read(logs) == EXPECTED
    assert table_at(logs).preview(1)["id"] == ["007"]


@pytest.mark.parametrize("name", ["march.csv", "part-00000.parquet"])
def test_another_empty_file_is_a_failed_copy(logs, name):
    put(f"{logs}/{name}", b"")
    with pytest.raises(InputError, match=f"{name}: the file is empty"):
        read(logs)


@pytest.mark.parametrize("scheme", ["postgresql", "mysql+pymysql", "jdbc:postgresql", "sqlite"])
def test_a_database_is_not_taken_for_a_damaged_file(scheme):
    with pytest.raises(InputError, match=r"may be a database.\nExport its rows.*`query`") as refusal:
        table_at(f"{scheme}://auditor:s3cret@127.0.0.1/scores")
    assert "s3cret" not in str(refusal.value)


def test_files_within_an_archive(tmp_path):
    with ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr("2025/scores.csv", CLEAN)
    for within in ("2025/*.csv", "2025/scores.csv"):
        assert read(f"zip://{within}::file://{tmp_path}/logs.zip") == EXPECTED


@pytest.mark.parametrize("group_rows", [50, 1_000])
def test_a_wide_table_comes_in_fewer_rows_at_a_time(tmp_path, monkeypatch, group_rows):
    monkeypatch.setattr("decision_lib.tables.partition.BATCH_CELLS", 1_000)
    columns = dict.fromkeys("abcdefghij", numbers := np.arange(1_000.0))
    pq.write_table(pa.table(columns), tmp_path / "wide.parquet", row_group_size=group_rows)
    batches = list(table_at(tmp_path / "wide.parquet").batches(Wanted(numbers=tuple(columns))))
    assert max(map(len, batches)) <= 100
    assert np.array_equal(np.concatenate([batch.numbers["j"] for batch in batches]), numbers)


def test_a_file_is_not_opened_for_each_column_that_its_schema_calls_a_number(tmp_path, monkeypatch):
    pq.write_table(pa.table({"text": ["a"], "n": [1.0]}), tmp_path / "typed.parquet")
    table = table_at(tmp_path / "typed.parquet")
    assert table.holds_text("text")
    monkeypatch.setattr(pq, "ParquetFile", None)
    assert not table.holds_text("N")


def test_a_large_row_group_streams_from_a_small_pickle(tmp_path):
    numbers = np.arange(3 * BATCH_ROWS, dtype=float)
    pq.write_table(pa.table({"n": numbers}), tmp_path / "large.parquet", row_group_size=len(numbers))
    table = table_at(tmp_path / "large.parquet")
    table.preview(5)
    assert len(pickle.dumps(table)) < 2000
    batches = list(pickle.loads(pickle.dumps(table.partitions[0])).batches(Wanted(numbers=("n",))))
    assert max(map(len, batches)) == BATCH_ROWS
    assert np.array_equal(np.concatenate([batch.numbers["n"] for batch in batches]), numbers)
