"""Which rows the reviews of a policy add up, and when they start again."""

import pytest
from pytest import approx

from decision_lib.methods.running.days import ReviewDays
from tests.reports.test_page import text_of
from tests.running.reviews import SPEC, Reviews, after, pump_rows, savings
from tests.small_audit import run_directly, write_audit

pytestmark = pytest.mark.filterwarnings("error")
ROWS = pump_rows(8)


@pytest.fixture
def reviews(tmp_path):
    return Reviews(tmp_path)


def before(moment, rows=ROWS):
    return rows[rows["time"] < moment]


@pytest.mark.parametrize(
    ("last", "weeks"),
    [
        pytest.param("28 days", (3, 4, 6), id="overlapping"),
        pytest.param("14 days", (1.9, 3.9, 5.9), id="cut within a day"),
        pytest.param("28 days", (3, 6, 6), id="repeated"),
        pytest.param("28 days", (6, 3, 6), id="filled in backwards"),
    ],
)
def test_each_row_counts_once(reviews, last, weeks):
    *_, record = [reviews.review(ROWS, after(week), last) for week in weeks]
    [gate], to_date, seen = record.running.gates, record.running.saving, before(after(max(weeks)))
    assert to_date.rows == to_date.saving.n == len(seen)
    assert to_date.total.value == approx(savings(seen).sum())
    assert to_date.saving.low < savings(seen).mean() < to_date.saving.high
    assert gate.rows == 350 * int(max(weeks)), "The week in progress waits."


def test_frequent_reviews_come_to_the_same_as_one_that_sees_everything(reviews, tmp_path):
    rows = pump_rows(7, a_week=700, worse_from=0, worse_by=0.1)  # a review of under 100 rows would have wider ends
    *_, daily = [reviews.review(rows, after(0, 24 * day + 6), "3 days").running for day in range(1, 50, 2)]
    once = Reviews(tmp_path).at_once(rows, 7).running
    assert daily.gates == once.gates and daily.gates[0].status == "breached"
    assert daily.saving.saving.low == approx(once.saving.saving.low)


def test_one_review_to_date_agrees_with_its_own_saving(reviews):
    weighted = ROWS.assign(weight=1 + ROWS["pump"] % 5)
    record = reviews.at_once(weighted, 8, columns=SPEC["columns"] | {"weight": "weight"})
    own, to_date = record.policies["current"].difference, record.running.saving
    assert to_date.saving.value == approx(own.value)
    assert 0.9 < (to_date.saving.high - to_date.saving.low) / (own.high - own.low) < 1.5
    assert to_date.total is None, "Weighted rows stand for some other number."


def test_a_week_waits_for_its_outcomes_and_a_look_back_does_not_take_them_away(reviews):
    def known_by(weeks):
        return ROWS.assign(failed=ROWS["failed"].where(ROWS["time"] < after(weeks, 0)))

    reviews.review(known_by(3), after(4, 0))
    early = reviews.review(known_by(4.5), after(6, 0)).running
    assert (early.gates[0].rows, early.gates[0].waiting, early.saving.rows) == (1400, 700, 1400)
    late = reviews.review(ROWS, after(7, 0)).running
    assert (late.gates[0].rows, late.gates[0].waiting) == (2450, 0)
    look_back = reviews.review(known_by(3), after(4, 0)).running
    assert (look_back.saving.rows, look_back.saving.waiting) == (1400, 0), "It knows the outcomes, and no later row."
    assert reviews.review(ROWS, after(7, 0)).running == late


def test_outcomes_that_no_review_ever_saw_are_owned_up_to(reviews):
    gaps = ROWS.assign(failed=ROWS["failed"].mask(ROWS["pump"] % 10 == 0))
    *_, record = [reviews.review(gaps, after(week, 0), "7 days") for week in (1, 2, 3)]
    assert "It leaves out 105 rows that had no outcome" in text_of(record, section="history")


def test_exports_of_one_log_add_up_under_any_name_and_another_table_stays_out(reviews):
    def review(name, rows, week):
        rows.to_parquet(path := reviews.folder / f"{name}.parquet")
        return reviews.review(None, after(week, 0), data={"test": {"path": str(path), "window": {"last": "28 days"}}})

    review("week 4", ROWS, 4)
    trial = review("another plant", pump_rows(8, a_week=500, seed=5), 5)
    assert trial.running.saving.rows == 4 * 500
    assert review("week 6", ROWS, 6).running.saving.total.value == approx(savings(before(after(6, 0))).sum())


def test_a_later_run_brings_corrections(reviews):
    reviews.review(ROWS, after(4, 0))
    mended = ROWS[ROWS["pump"] % 50 != 25].assign(failed=lambda rows: rows["failed"].mask(rows["pump"] % 10 == 0, 0))
    to_date = reviews.review(mended, after(4, 0)).running.saving
    assert to_date.total.value == approx(savings(before(after(4, 0), mended)).sum())


@pytest.mark.parametrize(
    ("change", "gate_weeks", "saving_weeks"),
    [
        ({"gates": [{"metric": "cost", "max": 0.6}]}, 4, 6),
        ({"gates": [*SPEC["gates"], {"metric": "recall", "min": 0.1}], "domain": {"on_drift": {"measure": 1}}}, 6, 6),
        ({"decision": SPEC["decision"] | {"false_negative": 10}}, 4, 4),
        ({"current": {"above": 0.01}}, 6, 4),
    ],
    ids=["limit", "nothing that matters", "costs", "today's rule"],
)
def test_a_series_starts_again_when_its_meaning_changes(reviews, change, gate_weeks, saving_weeks):
    reviews.review(ROWS, after(4, 0))
    running = reviews.review(ROWS, after(6, 0), **change).running
    assert (running.gates[0].rows, running.saving.rows) == (350 * gate_weeks, 350 * saving_weeks)


def test_a_new_policy_starts_again(reviews):
    reviews.review(ROWS, after(4, 0))
    reviews.policy = reviews.policy.replace(name="another")
    running = reviews.review(ROWS, after(6, 0)).running
    assert running.gates[0].rows == running.saving.rows == 1400


def test_reviews_that_refit_add_up_only_while_they_find_the_same_policy(reviews):
    reviews.policy = None
    reviews.review(ROWS, after(4, 0))
    same = reviews.review(ROWS, after(6, 0)).running
    assert same.gates[0].rows == 2100 and same.saving is None
    other = reviews.review(ROWS, after(7, 0), decision=SPEC["decision"] | {"false_negative": 10})
    assert other.running.not_added_up == "refitted" and "fitted a policy of its own" in text_of(other, section="limits")


def test_rows_without_a_time_are_not_added_up(reviews):
    partly = reviews.at_once(ROWS.assign(time=ROWS["time"].mask(ROWS["pump"] % 2 == 0)), 8)
    assert partly.running.saving.total.value == approx(savings(ROWS[1::2]).sum())
    record = reviews.review(ROWS, after(8), last=None, columns={"outcome": "failed"})
    assert record.running.not_added_up == "no_time" and "could be counted twice" in text_of(record, section="limits")


def test_figures_in_doubt_are_not_tested_now_or_later(reviews):
    gates = [*SPEC["gates"], {"metric": "action_rate", "max": 0.5}]
    reviews.review(ROWS, after(1, 0), gates=gates)
    selective = ROWS.assign(failed=ROWS["failed"].where((ROWS["p"] > 0.1) | (ROWS["pump"] % 4 == 0)))
    running = reviews.review(selective, after(5, 0), gates=gates).running
    assert [gate.status for gate in running.gates] == ["in_doubt", "no_breach"] and running.saving is None
    later = reviews.review(ROWS, after(8, 0), last="14 days", gates=gates).running
    assert [gate.rows for gate in later.gates] == [3 * 350, 7 * 350]


def test_the_order_and_the_files_of_the_rows_do_not_matter(tmp_path):
    def days(name, parts):
        spec = write_audit(tmp_path / name, 0, **SPEC | {"data": {"test": "test"}, "columns": columns, "gates": gates})
        for number, part in enumerate(parts):
            part.to_csv(tmp_path / name / "test" / f"{number}.csv", index=False)
        [series] = ReviewDays.load(run_directly(spec, tmp_path / name / "out").folder / "days.json").series.values()
        return series

    columns, gates = SPEC["columns"] | {"subject": "crew"}, [{"metric": "cost", "max": 1, "by": "site"}]
    rows = pump_rows(1).assign(crew=lambda rows: rows["pump"] % 30)
    whole, split = (
        days("whole", [rows]),
        days("split", [rows[rows["site"] == "South"][::-1], rows[rows["site"] == "North"]]),
    )
    assert len(whole) == 7 and whole == split
