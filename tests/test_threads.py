"""Sharing work among threads. That no audit depends on their number is tried in `test_invariance.py`."""

import subprocess
import sys
import threading
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from decision_lib import InputError, audit
from decision_lib.core import threads
from decision_lib.core.cached import cached_property
from tests.small_audit import pumps

PATIENCE = 30  # seconds; only a failure waits for them


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)


def test_results_come_in_order_though_the_second_is_done_first():
    second_done = threading.Event()
    jobs = (lambda: second_done.wait(PATIENCE), second_done.set)
    assert list(threads.in_threads(lambda job: job(), jobs)) == [True, None]
    second_done.clear()
    assert threads.at_once(*jobs) == [True, None]


def test_the_longest_job_runs_where_an_interrupt_reaches_it():
    longest, other = threads.at_once(threading.current_thread, threading.current_thread)
    assert longest is threading.current_thread() and other is not longest


def test_no_more_items_are_held_than_there_are_threads():
    items = count()
    assert list(islice(threads.in_threads(str, islice(items, 100)), 3)) == ["0", "1", "2"]
    assert next(items) == 4


def test_a_failure_ends_the_work_and_leaves_no_thread():
    items, before = count(), set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        list(threads.in_threads(lambda number: 1 / (number - 2), islice(items, 100)))
    assert next(items) == 4 and set(threading.enumerate()) <= before


def test_a_thread_works_under_its_caller_s_settings():
    with np.errstate(divide="raise"):
        assert [own["divide"] for own in threads.at_once(np.geterr, np.geterr)] == ["raise", "raise"]


def test_two_threads_work_out_the_same_property_of_two_objects_at_once():
    both = threading.Barrier(2, timeout=PATIENCE)

    class Batch:
        @cached_property
        def place(self):
            return both.wait()

    assert sorted(threads.in_threads(lambda batch: batch.place, [Batch(), Batch()])) == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("os.sched_getaffinity = lambda _: {0}; os.environ['OMP_NUM_THREADS'] = '3'", 1),
        ("os.sched_getaffinity = lambda _: range(64); os.environ['OMP_NUM_THREADS'] = '3'", 3),
        ("os.sched_getaffinity = lambda _: range(64); os.environ['OMP_NUM_THREADS'] = '64'", threads.MOST_THREADS),
    ],
)
def test_only_the_cores_that_the_process_is_allowed_are_used(setting, expected):
    program = f"import os; {setting}; from decision_lib.core.threads import thread_count; print(thread_count())"
    assert int(subprocess.check_output([sys.executable, "-c", program])) == expected


@pytest.mark.parametrize(
    "named",
    [{"columns": {"outcome": "failed", "groups": ["lot"]}}, {"gates": [{"metric": "cost", "max": 1, "by": "lot"}]}],
)
def test_levels_are_counted_across_batches(named, monkeypatch):
    monkeypatch.setattr("decision_lib.tables.partition.BATCH_ROWS", 100)
    monkeypatch.setattr("decision_lib.tables.groups.MAX_LEVELS", 25)
    spec = {
        "name": "pumps",
        "columns": {"outcome": "failed"},
        "prediction": {"probability": "p_fail"},
        "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 5},
    }
    with pytest.raises(InputError, match='"lot" has more than 25 levels'):
        audit(spec | named, validation=pumps(300, 0).assign(lot=0), test=pumps(300, 1).assign(lot=np.arange(300) // 10))


@pytest.mark.slow
def test_the_threads_of_the_linear_algebra_change_no_digit():
    random, size = np.random.default_rng(0), 60_000  # it shares out only long sums
    chance = random.beta(1, 4, size)
    rows = pd.DataFrame(
        {"p": chance, "y": random.random(size) < chance, "w": random.lognormal(size=size), "who": np.arange(size) // 2}
    )
    spec = {
        "columns": {"outcome": "y", "weight": "w", "subject": "who"},
        "prediction": {"probability": "p"},
        "decision": {"kind": "threshold", "false_negative": 5, "false_positive": 1},
    }

    def record_with(count):
        with threadpool_limits(count, user_api="blas"):
            record = audit(spec, validation=rows[:4000], test=rows[4000:]).record
        return record.model_dump(exclude={"provenance"})

    assert record_with(1) == record_with(3)
