"""Each finding appears when its cause is planted, and a sound audit has none."""

import re
from pathlib import Path
from string import Formatter

import numpy as np
import pytest
from scipy import stats

from decision_lib.text.findings import WORDINGS
from decision_lib.text.numerals import value
from tests.reports.reading import assert_korean, keys_in
from tests.simple import calibrated_rows, codes, record_of
from tests.verdict.planted import NORTH_REVERSED, PLANTED

VALIDATION, TEST = (calibrated_rows(5000, seed).assign(id=np.arange(5000) + 5000 * seed) for seed in (1, 2))
SOUND = {
    "calibration": "auto",
    "current": {"above": 0.5},
    "columns": {"id": "id", "groups": ["site"], "features": ["heat"]},
}
NOISE = np.random.default_rng(0).random(5000)


def test_a_sound_audit_has_no_findings():
    assert record_of(TEST, VALIDATION, **SOUND).findings == ()


def test_the_documented_codes_are_the_worded_ones_and_each_is_planted():
    page = (Path(__file__).parents[2] / "docs" / "record.md").read_text("utf-8")
    documented = re.findall(r"`(\w+)`", page.split("### Finding codes")[1].split("\n#")[0])
    assert sorted(documented) == sorted(WORDINGS) == sorted(PLANTED)


def variants(sentences):
    return {sentences} if isinstance(sentences, str) else set(sentences.values())


def filled_from(sentences, text):
    """Return the variant that accounts for most of the text."""
    fixed = {each: [literal for literal, *_ in Formatter().parse(each)] for each in variants(sentences)}
    fitting = [each for each in fixed if re.match(".*".join(map(re.escape, fixed[each])), text)]
    return max(fitting, key=lambda each: len("".join(fixed[each])))


@pytest.mark.slow
@pytest.mark.parametrize("code", PLANTED)
def test_a_planted_cause_is_found_in_every_wording(code):
    found = []
    for audit in PLANTED[code][:-1]:
        findings = audit.result.record.findings
        assert code in codes(audit.result.record)
        assert list(findings) == sorted(findings, key=lambda each: ["critical", "warning", "note"].index(each.severity))
        found += [finding for finding in findings if finding.code == code]
    for part in ("message", "advice", "mend"):
        sentences = getattr(WORDINGS[code], part)
        said = [getattr(finding, part) for finding in found if part != "mend" or finding.mend or not sentences]
        assert {filled_from(sentences, text) for text in said} == variants(sentences)
    for finding in found:
        assert not re.search(r"None|\bnan\b|undefined[^.]|\w=\S", finding.message + finding.advice)
        assert finding.advice or finding.severity == "note"
        assert len(finding.groups) == finding.message.count("“site = ")


@pytest.mark.slow
@pytest.mark.parametrize("code", PLANTED)
def test_each_wording_is_shown_in_korean_and_with_no_key_in_the_lay_text(code):
    for audit in PLANTED[code][:-1]:
        assert_korean(audit.result.record)
        assert keys_in(audit.result.record) == []


def test_a_group_that_is_right_on_average_is_not_accused_by_its_average():
    record = NORTH_REVERSED.result.record
    north = next(group.calibration for group in record.groups if group.level == ("north",))
    (message,) = (finding.message for finding in record.findings if finding.code == "group_miscalibrated")
    assert north.observed.low < north.predicted < north.observed.high
    assert "was predicted" not in message and f"would save {value(north.saving)} per row" in message


@pytest.mark.parametrize("code", PLANTED)
@pytest.mark.slow
def test_a_near_miss_is_not_found(code):
    assert code not in codes(PLANTED[code][-1].result.record)


@pytest.mark.parametrize(
    ("code", "severities"),
    [
        ("guarantee_broken", ["critical"]),
        ("not_certified", ["warning"]),
        ("worse_outside_domain", ["warning", "note"]),
        ("group_miscalibrated", ["note", "warning", "note", "warning"]),
    ],
)
def test_severity_follows_the_harm(code, severities):
    findings = [finding for audit in PLANTED[code] for finding in audit.result.record.findings]
    assert [finding.severity for finding in findings if finding.code == code] == severities


@pytest.mark.parametrize(
    ("losing", "ending"),
    [
        (1, "more than today's."),
        (2, "more than today's. This finding also concerns 1 other group."),
        (3, "more than today's. This finding also concerns 2 other groups."),
    ],
)
def test_a_finding_names_one_group_and_counts_the_others(losing, ending):
    rows = TEST.assign(site=TEST["id"] % 4, y=TEST["y"].mask(TEST["id"] % 4 < losing, 0))
    record = record_of(rows, current={"above": 0.5}, columns={"groups": ["site"]})
    (finding,) = (each for each in record.findings if each.code == "group_worse_off")
    assert finding.message.endswith(ending)


@pytest.mark.parametrize(
    "settings",
    [
        {"prediction": {"probabilities": {0: "p", 1: "q"}}, "decision": {"kind": "matrix", "error": 1}},
        {"prediction": {"mean": "q"}, "decision": {"kind": "quantity", "shortfall": 1, "excess": 1}},
    ],
)
def test_other_kinds_of_model_can_be_inverted_too(settings):
    assert "inverted_model" in codes(record_of(TEST.eval("q = 1 - p"), **settings))
    assert "inverted_model" not in codes(record_of(TEST.assign(q=TEST["p"], p=1 - TEST["p"]), **settings))


@pytest.mark.parametrize(("prefix", "severity"), [("", None), ("C-", "warning")])
def test_late_outcomes_that_match_no_row(tmp_path, prefix, severity):
    events = TEST["id"][TEST["y"] == 1].astype(str)
    (events.where(events.index % 2 == 0, prefix + events)).to_csv(tmp_path / "events.csv", index=False)
    TEST.drop(columns="y").to_csv(tmp_path / "rows.csv", index=False)
    data = {
        "test": str(tmp_path / "rows.csv"),
        "outcomes": {"path": str(tmp_path / "events.csv"), "absent": "negative"},
    }
    found = {finding.code: finding.severity for finding in record_of(data=data, columns={"id": "id"}).findings}
    assert (found.get("unmatched_outcomes"), found["listed_as_events"]) == (severity, "note")


def test_true_quantiles_of_a_count_are_not_called_miscalibrated():
    mean = 0.5 + 4 * NOISE
    rows = {f"q{level}": stats.poisson.ppf(level, mean) for level in (0.05, 0.25, 0.5, 0.75, 0.95)}
    settings = {
        "prediction": {"quantiles": {float(name[1:]): name for name in rows}},
        "decision": {"kind": "quantity", "shortfall": 3, "excess": 1},
    }
    counts = np.random.default_rng(1).poisson(mean)
    assert "decides_on_miscalibrated" not in codes(record_of(rows | {"y": counts}, **settings))
    assert "decides_on_miscalibrated" in codes(record_of(rows | {"y": counts + 2}, **settings))


def test_a_join_that_matches_nothing_cannot_pass(tmp_path):
    ("C" + TEST["id"][TEST["y"] == 1].astype(str)).to_csv(tmp_path / "events.csv", index=False)
    data = {"test": "rows.csv", "outcomes": {"path": str(tmp_path / "events.csv"), "absent": "negative"}}
    record = record_of(TEST.drop(columns="y"), data=data, columns={"id": "id"}, gates=[{"metric": "cost", "max": 9}])
    assert (record.verdict, record.findings[0].code) == ("inconclusive", "unmatched_outcomes")
