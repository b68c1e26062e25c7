from datetime import UTC, date, datetime, timedelta

import pytest

from decision_lib import InputError
from decision_tasks.archive.runs import run_id_at
from decision_tasks.archive.timeline import Timeline
from tests.reports.records import record

NOW = datetime(2026, 6, 1, tzinfo=UTC)


class Runs:
    """Records that are made a minute apart, each with the history that the archive would give it."""

    def __init__(self):
        self.records, self.asked = {}, []

    def read(self, run_id):
        self.asked.append(run_id)
        if self.records[run_id] is None:
            raise InputError("damaged")
        return self.records[run_id]

    def timeline(self):
        self.asked.clear()
        return Timeline.of(list(self.records), self.read)

    def add(self, days=None, **provenance):
        base, made = record("quantity"), NOW + timedelta(minutes=len(self.records))
        as_of, run_id = made if days is None else NOW + timedelta(days), run_id_at(made)
        own = base.provenance.replace(time=made, as_of=as_of, run_id=run_id, **provenance)
        self.records[run_id] = base.replace(provenance=own, history=self.timeline().up_to(as_of))
        return run_id

    def order(self):
        return [past.run_id for past in self.timeline().runs]


@pytest.fixture
def runs():
    return Runs()


def test_runs_are_in_the_order_of_their_data_and_of_a_tie_the_later_made_is_later(runs):
    first, today, oldest, again = runs.add(-7), runs.add(), runs.add(-14), runs.add(-7)
    assert runs.order() == [oldest, first, again, today]
    assert [past.run_id for past in runs.records[again].history] == [oldest, first]


def test_many_back_fills_do_not_push_the_latest_out_of_sight(runs):
    latest = runs.add()
    filled = [runs.add(day) for day in range(-60, 0)]
    assert runs.timeline().latest_id == latest and len(runs.asked) == 4
    assert [past.run_id for past in runs.timeline().up_to(NOW)] == [*filled[-23:], latest]


def test_a_time_in_the_future_counts_only_where_the_rows_lie_there_too(runs):
    mistyped, today = runs.add(365), runs.add()
    assert runs.order() == [mistyped, today]
    later, sooner = (runs.add(days, last_day=date(2026, 6, days)) for days in (14, 7))
    assert runs.order()[2:] == [sooner, later]


def test_no_older_run_stands_in_for_one_that_cannot_be_read(runs):
    known, sound, unknown = runs.add(-7), runs.add(-1), runs.add(-14)
    runs.records[known] = None
    assert runs.timeline().latest_id == sound
    runs.records[unknown] = None
    assert runs.timeline().latest_id == unknown


def test_a_policy_s_last_review_is_found_behind_any_number_of_trials(runs):
    review = runs.add(-1, policy_sha256="approved", frozen_policy=True)
    runs.add(-8, policy_sha256="approved", frozen_policy=True)
    for policy in ["approved", *["trial"] * 30]:
        runs.add(policy_sha256=policy)
    assert runs.timeline().last_review_of("approved").run_id == review
