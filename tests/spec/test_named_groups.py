import pytest

from decision_lib import InputError
from decision_lib.spec.loading import dump_spec, load_spec
from tests.simple import calibrated_rows, codes, record_of, spec_with

HOT = {"name": "hot", "where": {"heat": {"min": 22}, "site": " North"}}
ROWS = calibrated_rows(600).assign(heat=lambda rows: rows["heat"].mask(rows.index < 50))


def test_a_named_group_serves_wherever_a_column_does(tmp_path):
    groups = {"groups": [HOT, [HOT, "site"]]}
    gates = [{"metric": "action_rate", "by": "hot", "compare": "gap", "max": 0.5}]
    record = record_of(ROWS, calibrated_rows(600, 1), columns=groups, gates=gates, calibration={"by": ["hot", "site"]})
    hot = ((ROWS["heat"] >= 22) & (ROWS["site"] == "north")).sum()

    rows = {group.level: group.rows for group in record.groups}
    assert (rows["yes",], rows["no",], rows["yes", "north"]) == (hot, 600 - hot, hot)
    assert record.verdict == "pass" and "empty_group" not in codes(record)
    (tmp_path / "audit.yaml").write_text(dump_spec(spec := load_spec(spec_with(columns=groups))))
    assert load_spec(tmp_path / "audit.yaml") == spec


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        ([{"name": "hot"}], "`where` is missing"),
        ([{"where": {"site": "north"}}], "`name` is missing"),
        ([{"name": "hot", "where": {}}], "it cannot be empty"),
        ([{"name": "hot", "were": {"site": "north"}}], "did you mean `where`"),
        ([{"name": "hot", "where": {"heat": {"min": "warm"}}}], "either numbers or dates"),
        ([{"name": "hot", "where": {"heet": {"min": 1}}}], "heet"),
        ([{"name": "failing", "where": {"y": 1}}], "rests on the outcome"),
        ([HOT | {"name": "site"}, ["site", "heat"]], 'called "site" too'),
    ],
)
def test_a_wrong_one_is_refused_with_the_cause(groups, words):
    with pytest.raises(InputError, match=words):
        record_of(ROWS, columns={"groups": groups})
