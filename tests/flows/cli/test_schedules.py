import pytest

from decision_tasks.review.spec_folder import SpecFolder
from tests.pumps import Pumps


@pytest.mark.parametrize(
    ("schedule", "reading"),
    [("0 6 * * 1 *", "0 6 * * 1"), ("0 0 6 * * *", "0 6 * * *"), ("0 0 6 * * 1", None), ("0 30 6 * * *", None)],
)
def test_six_fields_that_read_both_ways_stay_in_use_with_a_warning(tmp_path, command, schedule, reading):
    pumps = Pumps(tmp_path).create(review={"schedule": schedule})
    status, _, complaint = command("check", pumps.spec_path)
    specs = SpecFolder.read(pumps.folder)

    assert status == 0 and len(specs.models) == 1
    assert specs.warnings == ([f"{pumps.spec_path}: {complaint.strip()}"] if reading else [])
    assert ("six fields" in complaint and f'read as "{reading}"' in complaint) if reading else not complaint
