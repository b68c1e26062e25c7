import errno
import fcntl
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from filelock import Timeout

from decision_lib.core.errors import InputError
from decision_tasks.archive.files import replacing, write_whole
from decision_tasks.archive.runs import ModelArchive, Run, run_id_at
from decision_tasks.archive.staging import staging
from tests.small_audit import left_in

RUN_ID = "20260302T060005Z-000120"


def test_run_ids_sort_by_time_whatever_the_zone():
    start = datetime(2026, 9, 30, 23, 59, 59, 999_999, tzinfo=UTC)
    west = timezone(timedelta(hours=-9))
    moments = [start, (start + timedelta(microseconds=1)).astimezone(west), start + timedelta(days=100)]
    assert sorted(moments, key=run_id_at) == moments


def test_only_finished_runs_are_listed(tmp_path):
    archive = ModelArchive(tmp_path, "pumps")
    for name in (RUN_ID, f"{RUN_ID} copy"):
        (archive.folder / name).mkdir(parents=True)
        (archive.folder / name / "audit.json").touch()
    (archive.folder / "20270101T000000Z-000000").mkdir()

    assert [run.run_id for run in archive.runs()] == [RUN_ID]
    with pytest.raises(InputError, match="not a run"):
        Run.at(archive.folder)


def test_the_lock_is_re_entrant_for_its_thread_alone(tmp_path):
    archive = ModelArchive(tmp_path, "pumps")
    with archive.lock(), archive.lock().acquire(timeout=0), ThreadPoolExecutor() as pool, pytest.raises(Timeout):
        pool.submit(lambda: archive.lock().acquire(timeout=0)).result()


def test_the_lock_dies_with_its_process(tmp_path):
    archive = ModelArchive(tmp_path, "pumps")
    holding = "import sys, filelock; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    command = [sys.executable, "-c", holding, archive.lock().lock_file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(Timeout):
            archive.lock().acquire(timeout=0)
        holder.kill()
    with archive.lock().acquire(timeout=0) as lock:
        assert lock.is_locked


def test_an_abandoned_draft_is_removed_and_a_live_one_is_not(tmp_path):
    archive = ModelArchive(tmp_path, "pumps")
    with staging(archive, RUN_ID) as live:
        (tmp_path / ".staging-dead" / "parts").mkdir(parents=True)
        with staging(archive, RUN_ID):
            assert not (tmp_path / ".staging-dead").exists()
            assert live.folder.is_dir()
    assert left_in(tmp_path) == []


def test_the_draft_of_a_killed_writer_goes_with_the_next_file_in_its_folder(tmp_path):
    writing = (
        "import sys, pathlib; from decision_tasks.archive.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as draft: draft.touch(); print(flush=True); input()"
    )
    command = [sys.executable, "-c", writing, tmp_path / "monday.csv"]
    (tmp_path / ".notes.decision-audit-todo").touch()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        alive = left_in(tmp_path)
        write_whole(tmp_path / "tuesday.csv", b"")
        assert len(alive) == 3 and left_in(tmp_path) == [*alive, "tuesday.csv"]
        writer.kill()
    write_whole(tmp_path / "tuesday.csv", b"")

    assert left_in(tmp_path) == [".notes.decision-audit-todo", "tuesday.csv"]


def test_without_file_locks_no_marker_stands_in_and_plain_files_are_still_written(tmp_path, monkeypatch):
    def missing(*arguments):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", missing)
    with replacing(tmp_path / "first.csv") as draft:
        draft.touch()
        write_whole(tmp_path / "second.csv", b"")
    assert left_in(tmp_path) == ["first.csv", "second.csv"]
    with pytest.raises(OSError, match="not implemented"):
        ModelArchive(tmp_path, "pumps").lock().acquire()


def test_a_half_written_part_stays_out_of_the_run(tmp_path):
    with staging(ModelArchive(tmp_path, "pumps"), RUN_ID) as draft:
        for part in (draft.part(0), draft.part(1), draft.part(1).with_suffix(".tmp")):
            part.touch()
        draft.gather_decisions(2)
        run = draft.commit()
    assert left_in(run.folder / "decisions.parquet") == ["part-000000.parquet", "part-000001.parquet"]


def test_a_disk_that_reports_being_full_late_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write_whole(tmp_path / "index.html", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_whole(tmp_path / "index.html", b"new")
    assert left_in(tmp_path) == ["index.html"]
    assert (tmp_path / "index.html").read_bytes() == b"old"
