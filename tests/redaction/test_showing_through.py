"""A withheld group does not show through any other figure."""

import json

import numpy as np
import pytest

from decision_lib import Record, audit
from decision_lib.record.feedback import Feedback
from decision_lib.record.figures import WITHHELD, Estimate
from decision_lib.record.running import Running, SavingToDate
from decision_lib.redaction import redact
from decision_reports import render_report
from tests.reports.test_page import text_of
from tests.simple import calibrated_rows, record_of, spec_with
from tests.test_invariance import unequal

TEN = {"min_group_rows": 10}
REGIONS = {"tiny": "hills", "peak": "hills", "bay": "coast", "port": "coast", "fen": "plain", "farm": "plain"}


def sites(seed=2, **sizes):
    sizes = {"tiny": 3, "peak": 300, "bay": 60, "port": 200, "fen": 150, "farm": 187} | sizes
    rows = calibrated_rows(sum(sizes.values()), seed).assign(site=np.repeat(list(sizes), list(sizes.values())))
    return rows.assign(region=rows.site.map(REGIONS), p=rows.p.clip(0.02, 0.6))


def audited(test, groups=("site",), columns=None, **settings):
    columns = {"groups": list(groups), **(columns or {})}
    validation = sites(1, tiny=0).assign(day="2024-01-01", person=lambda rows: rows.index + 10**6)
    return record_of(test, validation, columns=columns, report=TEN, **settings)


def as_format_1(record):
    return Record.from_json(record.replace(format=1, withholding=None).to_json(), "audit.json")


def withheld(record):
    return {group.level[0] for group in record.groups} - {group.level[0] for group in redact(record).groups}


either_format = pytest.mark.parametrize("stored", [as_format_1, lambda record: record], ids=["format 1", "format 2"])


def test_without_a_minimum_nothing_is_counted_or_stored():
    record = record_of(sites(), columns={"groups": ["site"]})
    assert "withholding" not in json.loads(record.to_json())


def test_an_audit_without_small_groups_loses_nothing():
    test = sites(tiny=0).assign(day=lambda rows: [f"2025-01-0{1 + row % 9}" for row in rows.index])
    record = audited(test, ["site", "region"], {"time": "day"}, abstain={"cost": 0.6}, current={"above": 0.5})
    assert redact(record).replace(redaction=None) == record.replace(withholding=None, phrases={})


def test_a_small_group_like_any_other_costs_one_more_group_and_nothing_else():
    record = audited(sites(), abstain={"cost": 0.6}, current={"above": 0.5})
    shared = redact(record)
    assert withheld(record) == {"tiny", "bay"} and shared.withholding is None
    assert (shared.policies, shared.decision, shared.waterfall) == (record.policies, record.decision, record.waterfall)
    assert (shared.calibration, shared.curve, shared.redaction.parts) == (record.calibration, record.curve, ())


# Subtraction


@either_format
def test_a_region_less_its_one_large_site(stored):
    assert withheld(stored(audited(sites(), ["site", "region"]))) == {"tiny", "peak"}


@either_format
def test_a_region_less_several_sites(stored):
    test = sites().assign(region=lambda rows: rows.region.replace("plain", "hills"))
    assert withheld(stored(audited(test, ["site", "region"]))) == {"tiny", "fen"}


def test_a_few_strays_between_two_large_groups():
    test = sites(tiny=0)
    test.loc[test.index[-3:], "region"] = "hills"
    assert withheld(audited(test, ["site", "region"])) & {"hills", "peak"}


def test_a_grouping_that_only_a_gate_names():
    record = audited(sites(), gates=[{"metric": "cost", "max": 9, "by": "region"}])
    assert withheld(record) == {"tiny", "peak"}


def test_a_period_less_its_one_large_site():
    test = sites().assign(day=lambda rows: rows.region.map({"hills": "2025-01-01"}).fillna("2025-01-02"))
    assert withheld(audited(test, columns={"time": "day"})) == {"tiny", "peak"}


# What makes a group small


@either_format
def test_a_group_of_one_subject(stored):
    test = sites(tiny=40).assign(person=lambda rows: np.where(rows.site == "tiny", -1, rows.index))
    assert withheld(stored(audited(test, columns={"subject": "person"}))) == {"tiny", "bay"}


def test_groups_that_share_their_few_subjects_do_not_cover_for_each_other():
    test = sites(tiny=40).assign(person=lambda rows: rows.index % np.where(rows.site.isin(["tiny", "bay"]), 6, 999))
    record = audited(test, columns={"subject": "person"})
    assert withheld(record) == {"tiny", "bay", "fen"}
    assert "fewer than 10 subjects" in render_report(record)


@either_format
def test_a_group_with_one_known_outcome_is_not_covered_by_one_with_none(stored):
    test = sites(tiny=40)
    test.loc[test.site.isin(["tiny", "bay"]) & (test.index > 0), "y"] = np.nan
    record = stored(audited(test))
    assert withheld(record) == {"tiny", "fen"}
    assert "outcomes are known for fewer than 10" in render_report(record)


@either_format
def test_a_period_with_one_known_outcome(stored):
    test = sites(tiny=0).assign(day=lambda rows: [f"2025-01-0{1 + row % 4}" for row in rows.index])
    test.loc[(test.day == "2025-01-04") & (test.index > 3), "y"] = np.nan
    starts = [period.start for period in redact(stored(audited(test, columns={"time": "day"}))).trend.periods]
    assert len(starts) == 2 and "2025-01-04" not in starts


# Other divisions of the rows


def moved_by_a_swap(test, stored=lambda record: record, **settings):
    """Return where the shared record changes when the tiny site trades an event with a row that the rule leaves too."""
    other, shared = test.index[(test.site == "bay") & (test.p < 0.1)][0], []
    for own in (0, 1):
        test.loc[[0, other], "y"] = own, 1 - own
        shared.append(redact(stored(audited(test, **settings))).model_dump(mode="json", exclude={"provenance"}))
    return {path for path, _ in unequal(*shared)}


def under(paths, *starts):
    return sorted(path for path in paths if path.startswith(starts))


NEW_SITE = {"columns": {"features": ["site"]}, "gates": [{"metric": "false_negative_rate", "max": 0.9}]}


@either_format
@pytest.mark.parametrize("action", [{"measure": 0.5}, "abstain", {"default": "act"}], ids=str)
def test_the_action_outside_the_domain(stored, action):
    test = sites()
    test.loc[:2, "p"] = 0.05
    deferral = {"abstain": {"cost": 3}} if action == "abstain" else {}
    record = stored(audited(test, domain={"action": action}, **NEW_SITE, **deferral))
    shared, cost = redact(record), record.policies["audited"].cost
    assert shared.policies["audited"].cost == cost and shared.verdict == record.verdict
    assert shared.policies["bayes"].cost == shared.gates[0].estimate == shared.groups[0].recall == WITHHELD
    assert shared.policies["audited"].false_negative_rate == WITHHELD and shared.policies["audited"].found is None
    assert not (shared.decision.cells or shared.curve or shared.sensitivity)
    assert [step.step for step in shared.waterfall] == ["naive", "rule"]
    page = render_report(record)
    tables = text_of(record, section="groups") + text_of(record, section="deferral")
    assert "Recall" not in tables and "Error rate" not in tables  # no column of nothing but "withheld"
    assert "this copy lacks" in page and "no outcome is known" not in page and "only where outcomes" not in page


def test_only_costs_of_the_whole_audit_move_with_an_outcome_that_was_measured():
    test = sites()
    test.loc[:2, "p"] = 0.05
    moved = moved_by_a_swap(test, domain={"action": {"measure": 0.5}}, **NEW_SITE)
    moved_policies = {path.split("/")[3] for path in under(moved, "/policies")}
    assert "cost" in moved_policies and moved_policies <= {"cost", "difference", "total_cost", "normalized_cost"}
    assert not under(moved, "/decision", "/gates", "/groups", "/domain", "/selective", "/verdict", "/findings")


def test_an_action_less_a_large_group_that_gets_it_too():
    test = sites().assign(p=lambda rows: np.where(rows.region == "hills", 0.2, np.where(rows.p > 0.2, 0.9, 0.02)))
    shared = redact(audited(test, abstain={"cost": 0.6}))
    assert "peak" in {group.level[0] for group in shared.groups}
    assert not shared.decision.cells and shared.policies["audited"].recall == WITHHELD


def test_an_action_less_every_group_s_share_of_it():
    test = sites()
    test.loc[test.index[-40::2], "heat"] = test.loc[100:120, "heat"] = 99
    domain = {"ranges": {"heat": [0, 50]}, "action": {"measure": 0.5}}
    assert not redact(audited(test, columns={"features": ["site", "heat"]}, domain=domain)).decision.cells


def test_the_deferred_rows():
    test = sites().assign(p=lambda rows: np.where(rows.site == "tiny", 0.2, np.where(rows.p > 0.2, 0.9, 0.02)))
    record = audited(test, abstain={"cost": 0.6})
    shared = redact(record)
    assert record.selective.caseload.rate.count == 3
    assert shared.selective.caseload.saving == shared.policies["bayes"].difference == WITHHELD
    assert not shared.decision.cells


def test_a_small_action_that_is_no_group_loses_only_its_own_figures():
    test = sites()
    test.loc[100:104, "heat"] = 99
    domain = {"ranges": {"heat": [0, 50]}, "action": {"measure": 0.5}}
    record = record_of(test, columns={"groups": ["site"], "features": ["heat"]}, domain=domain, report=TEN)
    shared = redact(record)
    assert {cell.action for cell in record.decision.cells} - {c.action for c in shared.decision.cells} == {"measure"}
    assert "domain" not in [step.step for step in shared.waterfall]
    assert (shared.policies, shared.curve) == (record.policies, record.curve)


def test_a_challenger_that_lacks_only_a_small_group():
    test, validation = (rows.assign(p2=(1 - rows.p).mask(rows.site == "tiny")) for rows in (sites(), sites(1, tiny=0)))
    settings = {"columns": {"groups": ["site"]}, "challengers": {"v2": {"probability": "p2"}}, "report": TEN}
    shared = redact(record_of(test, validation, **settings))
    assert shared.challengers[0].difference == shared.groups[0].challengers["v2"] == WITHHELD
    assert shared.curve and shared.policies["audited"].recall.value


def test_todays_rule_where_it_differs_only_on_a_small_group():
    test = sites()
    test.loc[:2, "p"] = 0.05
    today = {"rule": "current", "current": {"above": 0.3}, "domain": {"action": {"measure": 0.5}}}
    record = audited(test, columns={"features": ["site"]}, gates=[{"metric": "saving", "min": 0}], **today)
    shared = redact(record)
    assert shared.policies["current"].cost == shared.gates[0].estimate == shared.groups[0].saving == WITHHELD
    assert not shared.waterfall and "was not given" not in render_report(record)


def test_bins_that_hold_a_small_group_alone():
    test = sites()
    test.loc[:2, "p"] = 0.8, 0.9, 0.99
    moved = moved_by_a_swap(test)
    assert moved and not under(moved, "/curve", "/calibration/histogram")


def test_a_lot_that_fell_on_a_small_group_alone():
    test = sites(tiny=8).assign(id=lambda rows: rows.index, chance=lambda rows: np.where(rows.site == "tiny", 0.9, 1))
    record = record_of(test, columns={"groups": ["site"], "id": "id"}, logged={"chance": "chance"}, report=TEN)
    assert "logged" in record.withholding.parts and record.feedback.points and not redact(record).feedback.points


def test_an_effectiveness_measured_on_a_few_rows():
    feedback = Feedback(drawn_seen=3, effectiveness=Estimate(value=0.5, n=3))
    assert redact(audited(sites(tiny=0)).replace(feedback=feedback)).feedback.effectiveness == WITHHELD


@pytest.mark.parametrize(("rows", "shown"), [(3, False), (894, False), (897, True), (2000, True)])
def test_the_saving_to_date_is_not_that_of_a_few_rows_more_or_less(rows, shown):
    running = Running(saving=SavingToDate(against="naive", saving=Estimate(value=1, n=rows)))
    assert bool(redact(audited(sites(tiny=0)).replace(running=running)).running.saving) == shown


def test_what_is_withheld_does_not_depend_on_how_the_rows_were_split(tmp_path):
    test = sites(tiny=40).assign(person=lambda rows: rows.index % np.where(rows.site == "tiny", 6, 999))
    spec = spec_with(columns={"groups": ["site", "region"], "subject": "person"}, report=TEN)
    for number in range(4):  # each file has 3 of those 6 subjects
        test[number::4].to_parquet(tmp_path / f"{number}.parquet")
    whole, split = audit(spec, test=test), audit(spec | {"data": {"test": str(tmp_path)}})
    assert split.record.withholding == whole.record.withholding and withheld(split.record) == {"tiny", "peak"}
