import os
import signal
import socket
import sys
import threading
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster, SchedulerPlugin

from decision_flows.audit import audit_flow
from decision_lib.core.errors import InputError
from decision_lib.loading import sampling
from decision_lib.pipeline import evaluate
from decision_tasks.archive.runs import Run
from tests.feedback.worlds import CARE, HIDES, logged
from tests.prefect_server import task_runs, wait_until
from tests.small_audit import left_in, pumps, run_directly, timeless, write_audit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_api")]

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **LOOPBACK) as cluster:
        yield cluster


def close_to(expected):
    """Counts and text must be equal; sums may differ by 1e-9."""
    if isinstance(expected, dict):
        return {key: close_to(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [close_to(value) for value in expected]
    return pytest.approx(expected, rel=1e-9, abs=1e-12) if isinstance(expected, float) else expected


def assert_same_as_one_process(folder, spec):
    spread, single = Run.at(folder), run_directly(spec, spec.parent / "single")
    assert timeless(spread.record()) == close_to(timeless(single.record()))
    assert left_in(spread.folder) == left_in(single.folder)
    pd.testing.assert_frame_equal(*(pd.read_parquet(run.folder / "decisions.parquet") for run in (spread, single)))


def test_each_partition_is_a_task_and_the_record_is_that_of_one_process(tmp_path, cluster, prefect_api, monkeypatch):
    spec = write_audit(tmp_path, partitions=6)
    monkeypatch.setenv("DECISION_AUDIT_SCHEDULER", cluster.scheduler_address)
    state = audit_flow(str(spec), str(tmp_path / "out"), return_state=True)

    assert_same_as_one_process(state.result(), spec)
    names = [run.name.rpartition("-")[0] for run in task_runs(prefect_api, state, 6 + 12)]
    assert (names.count("survey-partition"), names.count("evaluate-partition")) == (6, 6)


@pytest.mark.parametrize("effect", ["hides", "prevents"])
def test_a_log_and_a_holdout_give_the_record_of_one_process(tmp_path, cluster, effect):
    spec = write_audit(tmp_path, partitions=3, decision=CARE, logged=HIDES | {"effect": effect}, holdout={"share": 0.1})
    for table in tmp_path.rglob("*.csv"):
        rows = logged(rows := pd.read_csv(table), rows["p_fail"] > 0.2, share=0.3 * (rows["p_fail"] < 0.5))
        rows["failed"] = rows["failed"].mask(rows["acted"] & (rows.index % 2 == 0), 0).mask(rows.index % 11 == 0)
        rows.to_csv(table, index=False)
    folder = audit_flow(str(spec), str(tmp_path / "out"), scheduler=cluster.scheduler_address)

    assert_same_as_one_process(folder, spec)
    feedback = Run.at(folder).record().feedback
    assert feedback.drawn_seen and feedback.unseen_share and feedback.holdout


def test_a_budget_is_shared_between_the_partitions(tmp_path, cluster):
    spec = write_audit(tmp_path, partitions=3, decision=CARE | {"capacity": 25}, abstain={"cost": 0.1, "capacity": 40})
    folder = audit_flow(str(spec), str(tmp_path / "out"), scheduler=cluster.scheduler_address)

    assert_same_as_one_process(folder, spec)
    assert pd.read_parquet(Run.at(folder).folder / "decisions.parquet")["action"].value_counts()["abstain"] == 40


def write_fleet(folder, change=None, **settings):
    """Deal every day's and every unit's rows out over three files. Days differ, and the model misses a hot slice."""
    spec = write_audit(folder, partitions=0, **settings)
    for seed, files in enumerate([["validation.csv"], [f"test/{number}.csv" for number in range(3)]]):
        rows, random = pumps(3000, seed), np.random.default_rng([seed, 1])
        day = random.integers(12, size=len(rows))
        rows["at"] = pd.Timestamp(2026, 1 + seed, 1) + pd.to_timedelta(day + random.random(len(rows)), "D").round("s")
        rows["unit"] = 1000 * seed + random.integers(600, size=len(rows))
        rows["p_fail"] = rows["p_fail"].round(2)  # so that a day's last place is tied across files
        rows["failed"] |= random.random(len(rows)) < 0.7 * (rows["heat"] > 65) + 0.4 * (day % 4 == 0)
        rows = change(rows) if change else rows
        for number, file in enumerate(files):
            rows[number :: len(files)].to_csv(folder / file, index=False)
    return spec


def record_on(cluster, spec):
    folder = audit_flow(str(spec), str(spec.parent / "out"), scheduler=cluster.scheduler_address)
    assert_same_as_one_process(folder, spec)
    return Run.at(folder).record()


FLEET = {"outcome": "failed", "id": "pump", "time": "at", "subject": "unit", "groups": ["site"], "features": ["heat"]}


def test_days_and_subjects_are_clusters_and_a_blind_spot_is_confirmed_across_files(tmp_path, cluster):
    record = record_on(cluster, write_fleet(tmp_path, columns=FLEET))
    assert record.policies["audited"].cost.clustered_by == "day" and "heat" in record.blind_spots[0].where


def test_each_day_s_capacity_is_shared_between_the_files(tmp_path, cluster):
    limits = {"decision": CARE | {"capacity": "20 per day"}, "abstain": {"cost": 0.1, "capacity": "30 per week"}}
    record = record_on(cluster, write_fleet(tmp_path, columns=FLEET, review={"timezone": "Asia/Tokyo"}, **limits))
    assert [(cap.most_used, cap.full_periods > 1) for cap in record.decision.capacities] == [(20, True), (30, True)]


def test_a_log_whose_last_days_wait_for_outcomes_is_corrected_across_files(tmp_path, cluster):
    def with_log(rows):
        rows = logged(rows, rows["p_fail"] > 0.3, share=0.3)
        return rows.assign(
            failed=rows["failed"].mask(rows["acted"] | ((rows["at"].dt.day > 9) & (rows.index % 2 == 0)))
        )

    record = record_on(cluster, write_fleet(tmp_path, with_log, columns=FLEET, logged=HIDES))
    assert record.feedback.drawn_seen and record.rows.unlabelled and record.blind_spots


def test_one_table_is_sampled_cross_fitted_and_searched_across_files(tmp_path, cluster, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 2000)
    record = record_on(cluster, write_fleet(tmp_path, columns=FLEET, data={"table": "test", "cross_fit": True}))
    assert record.rows.validation_unsampled and record.search.test_rows and record.blind_spots


def test_a_corrupt_partition_fails_the_audit_by_name(tmp_path, cluster):
    spec = write_audit(tmp_path, partitions=0)
    for number in range(4):
        pumps(300, number + 1).to_parquet(tmp_path / "test" / f"{number}.parquet")
    whole = (tmp_path / "test" / "2.parquet").read_bytes()
    (tmp_path / "test" / "2.parquet").write_bytes(whole[:4] + b"\xff" * 6000 + whole[6004:])

    with pytest.raises(InputError, match=r"2\.parquet"):
        audit_flow(str(spec), str(tmp_path / "out"), scheduler=cluster.scheduler_address)
    assert left_in(tmp_path / "out") == []


class KillOneWorker(SchedulerPlugin):
    """Kill the first worker that has written a part, while the scheduler has more partitions under way on it."""

    def __init__(self, cluster):
        self.pids = {nanny.worker_address: nanny.pid for nanny in cluster.workers.values()}
        self.killed = None

    def transition(self, key, start, finish, *args, worker=None, **details):
        if finish == "memory" and "evaluate" in key and worker and not self.killed:
            self.killed = worker
            os.kill(self.pids[worker], signal.SIGKILL)


def test_a_killed_worker_changes_nothing(tmp_path, cluster):
    spec, plugin = write_audit(tmp_path, partitions=6), KillOneWorker(cluster)
    cluster.scheduler.add_plugin(plugin)
    folder = audit_flow(str(spec), str(tmp_path / "out"), scheduler=cluster.scheduler_address)

    assert plugin.killed and plugin.killed not in cluster.scheduler.workers
    assert_same_as_one_process(folder, spec)


def test_a_worker_that_cannot_see_the_archive_gets_a_clear_message(tmp_path, cluster, monkeypatch):
    @contextmanager
    def on_another_disk(**settings):
        yield SimpleNamespace(name=str(tmp_path / "not-mounted" / "probe"))

    monkeypatch.setattr("decision_flows.running.cluster.NamedTemporaryFile", on_another_disk)
    with pytest.raises(InputError, match="cannot see"):
        audit_flow(str(write_audit(tmp_path)), str(tmp_path / "out"), scheduler=cluster.scheduler_address)


def test_a_worker_with_another_version_gets_a_clear_message(tmp_path, cluster, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr("decision_flows.running.cluster.version", lambda name: "2.0" if os.getpid() == here else "1.0")
    with pytest.raises(InputError, match=r"needs this version.*==2\.0"):
        audit_flow(str(write_audit(tmp_path)), str(tmp_path / "out"), scheduler=cluster.scheduler_address)


def test_a_scheduler_without_the_package_gets_a_clear_message(tmp_path, cluster, monkeypatch):
    here, flow_thread = os.getpid(), threading.get_ident()

    def version(name):
        if os.getpid() == here and threading.get_ident() != flow_thread:  # the scheduler is a thread of this process
            raise PackageNotFoundError(name)
        return "2.0"

    monkeypatch.setattr("decision_flows.running.cluster.version", version)
    with pytest.raises(
        InputError, match=rf"(?s)scheduler {cluster.scheduler_address} needs this version.*'\.\[dask\]'"
    ):
        audit_flow(str(write_audit(tmp_path)), str(tmp_path / "out"), scheduler=cluster.scheduler_address)


def test_an_unreachable_scheduler_gets_a_clear_message(tmp_path, monkeypatch):
    monkeypatch.setattr("decision_flows.running.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            audit_flow(str(write_audit(tmp_path)), str(tmp_path / "out"), scheduler=address)


def test_a_scheduler_without_workers_gets_a_clear_message(tmp_path, monkeypatch):
    monkeypatch.setattr("decision_flows.running.cluster.NO_WORKER_SECONDS", 0.2)
    with LocalCluster(n_workers=0, **LOOPBACK) as idle, pytest.raises(InputError, match="has no workers"):
        audit_flow(str(write_audit(tmp_path)), str(tmp_path / "out"), scheduler=idle.scheduler_address)


def test_losing_the_last_worker_fails_the_audit_instead_of_hanging(tmp_path, monkeypatch):
    monkeypatch.setattr("decision_flows.running.cluster.NO_WORKER_SECONDS", 0.2)
    monkeypatch.setattr("decision_flows.running.cluster.LOOK_SECONDS", 0.1)
    with LocalCluster(n_workers=1, processes=False, **LOOPBACK) as shrinking:

        def retire_then_evaluate(*work):
            shrinking.scale(0)
            wait_until(lambda: not shrinking.scheduler.workers)
            return evaluate(*work)

        monkeypatch.setattr("decision_lib.pipeline.evaluate", retire_then_evaluate)
        spec = write_audit(tmp_path, partitions=3)
        with pytest.raises(InputError, match="has no workers") as refusal:
            audit_flow(str(spec), str(tmp_path / "out"), scheduler=shrinking.scheduler_address)
    assert "_result" in [entry.name for entry in refusal.traceback] and left_in(tmp_path / "out") == []


def test_a_missing_extra_gets_a_clear_message(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask.task_runners", None)
    with pytest.raises(InputError, match=r"decision-audit\[dask\]"):
        audit_flow(str(write_audit(tmp_path)), str(tmp_path / "out"), scheduler="tcp://127.0.0.1:0")
