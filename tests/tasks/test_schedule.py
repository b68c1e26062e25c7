from datetime import UTC, datetime, timedelta

import pytest

from decision_lib.core.errors import InputError
from decision_lib.spec.review import Review
from decision_tasks.review.schedule import is_reviewed, last_scheduled
from decision_tasks.review.spec_folder import SpecFolder
from tests.pumps import Pumps


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("schedule", "timezone", "now", "due"),
    [
        ("0 6 * * 1", "UTC", "2026-03-02 06:00:00", "2026-03-02 06:00"),
        ("0 6 * * 1", "UTC", "2026-03-02 05:59:59.9", "2026-02-23 06:00"),
        ("0 6 * * 1", "Europe/Berlin", "2026-03-29 12:00", "2026-03-23 05:00"),
        ("0 6 * * 1", "Europe/Berlin", "2026-03-30 12:00", "2026-03-30 04:00"),  # summer time has begun
        ("0 6 * * 1", "Pacific/Auckland", "2026-03-01 18:00", "2026-03-01 17:00"),  # still Sunday in UTC
        ("30 2 * * *", "Europe/Berlin", "2026-03-29 12:00", "2026-03-29 01:00"),  # 02:30 was skipped that night
        ("@weekly", "Europe/Berlin", "2026-03-04 12:00", "2026-02-28 23:00"),
        ("@Monthly", "UTC", "2026-03-04 12:00", "2026-03-01 00:00"),
        ("0 6 * * 1 *", "UTC", "2026-03-04 12:00", "2026-03-02 06:00"),  # not every hour of January
        ("30 6 * * 1-5 0", "UTC", "2026-07-05 12:00", "2026-07-03 06:30"),
        ("0 0 6 * * 1", "UTC", "2026-03-04 12:00", "2026-03-02 06:00"),  # seconds first
        ("0 0 6 * * *", "UTC", "2026-03-04 12:00", "2026-03-04 06:00"),
        ("0 0 1 1,4,7,10 *", "UTC", "2026-06-30 12:00", "2026-04-01 00:00"),
    ],
)
def test_the_latest_time_on_a_schedule(schedule, timezone, now, due):
    assert last_scheduled(Review(schedule=schedule, timezone=timezone), utc(now)) == utc(due)


def test_the_hour_that_autumn_repeats_is_due_once_and_never_early():
    nightly = Review(schedule="30 2 * * *", timezone="Europe/Berlin")
    ticks = [utc("2026-10-24 23:00") + timedelta(minutes=5 * step) for step in range(60)]
    dues = [last_scheduled(nightly, tick) for tick in ticks]
    assert sorted(set(dues)) == [utc("2026-10-24 00:30"), utc("2026-10-25 00:30")]
    assert dues == sorted(dues) and all(due <= tick for due, tick in zip(dues, ticks, strict=True))


def test_only_a_scheduled_run_for_that_time_or_later_counts_as_the_review(tmp_path):
    pumps, due = Pumps(tmp_path).create(), datetime.now(UTC) - timedelta(days=2)
    pumps.audit()
    pumps.audit(kind="schedule", as_of=due - timedelta(days=7))
    assert not is_reviewed(pumps.archive, due)
    pumps.audit(kind="schedule", as_of=due)
    assert is_reviewed(pumps.archive, due) and is_reviewed(pumps.archive, due - timedelta(days=1))


def test_a_broken_spec_and_two_with_one_name_are_left_out_and_the_rest_are_kept(tmp_path):
    kept, twin = Pumps(tmp_path, "kept").create(), Pumps(tmp_path, "twin").create()
    (kept.folder / "copy.yml").write_text(twin.spec_path.read_text().replace("name: twin", "name: Twin"))
    for name in ("broken.yaml", "prefect.yaml", ".hidden.yaml"):
        (kept.folder / name).write_text("name: [")
    specs = SpecFolder.read(kept.folder)
    assert [model.name for model in specs.models] == ["kept"]
    broken, clash = specs.problems
    assert "broken.yaml" in broken and "copy.yml" in clash and str(twin.spec_path) in clash
    with pytest.raises(InputError, match=r"(?s)no usable spec is named 'twin'.*share the name"):
        specs.model("twin")


def test_a_folder_without_specs_is_refused(tmp_path):
    with pytest.raises(InputError, match="no specs here"):
        SpecFolder.read(tmp_path)
    with pytest.raises(InputError, match="not a folder"):
        SpecFolder.read(tmp_path / "absent")
