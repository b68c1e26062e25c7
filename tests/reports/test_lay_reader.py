"""What a committee is told, and that it is true."""

import re

import numpy as np
import pytest

from decision_lib.record.figures import WITHHELD, Estimate
from decision_lib.text.numerals import percent
from decision_reports import render_report, summary_lines
from decision_reports.page import sections_of
from decision_reports.words import PageWords
from tests.reports.reading import keys_in, lay_text, text_of
from tests.reports.records import EXAMPLES, KINDS, LOGS, audited, frame, logged, record
from tests.simple import calibrated_rows, record_of

ROWS = calibrated_rows(4000, 1)
TIERS = {"kind": "matrix", "costs": {"wait": {0: 0, 1: 10}, "phone": {0: 1, 1: 5}, "visit": {0: 3, 1: 3}}}


def first_screen(shown):
    header = render_report(shown).split("<header")[1].split('<div class="on-paper">')[0]
    return " ".join(text_of("<header" + header).split())


def section(shown, name):
    return next(each for each in sections_of(shown, PageWords.of(shown)) if each.id == name)


def test_the_hospitals_first_screen_has_the_saving_once_the_event_todays_rule_and_the_children():
    text = first_screen(record("hospital"))
    assert len(re.findall(r"\b20 USD", text)) == 1
    assert "the event" not in text and "the cost of an admission" in text
    assert "Today's rule: Enrol whoever was in hospital last year." in text
    assert "Worst served For “age < 18” the rule misses 92%" in text


def test_a_group_of_half_the_rows_can_be_the_worst_served_and_a_broken_gap_names_both_ends():
    rows = ROWS.assign(p=ROWS["p"].mask(ROWS["site"] == "south", ROWS["p"] * 0.65))
    gate = {"metric": "false_negative_rate", "by": "site", "compare": "gap", "max": 0.02}
    shown = record_of(rows, columns={"groups": ["site"]}, gates=[gate])
    south, overall = (figures.false_negative_rate for figures in (shown.groups[1], shown.policies["audited"]))
    assert not south.clearly_above(1.25 * overall.value, 2)
    assert "Worst served For “site = south” the rule misses" in first_screen(shown)
    assert "The miss rate is highest for “site = south”, and lowest for “site = north”." in first_screen(shown)


def test_no_other_group_is_called_the_worst_served_when_that_one_is_withheld():
    hidden = (ROWS["y"] == 1) & (ROWS.index < 100)
    rows = ROWS.assign(site=ROWS["site"].mask(hidden, "SECRET"), p=ROWS["p"].mask(hidden, 0.01))
    rows = rows.assign(p=rows["p"].mask(rows["site"] == "north", rows["p"] ** 0.3))
    text = first_screen(record_of(rows, columns={"groups": ["site"]}, report={"min_group_rows": 50}))
    assert "Worst served A group has a high miss rate. The details concern a group that is withheld" in text


def test_other_costs_carry_the_doubt_and_the_guess():
    assert section(logged("undeclared"), "sensitivity").conclusion[0].startswith("Costs and savings are in doubt")
    assert "Costs have only bounds" in section(logged("hides"), "sensitivity").blocks[0].reading


def test_an_event_without_a_name_is_defined_and_todays_cut_is_described():
    text = first_screen(record_of(ROWS, current={"above": 0.5}))
    assert "The event is that “y” is “1”." in text and "Today's rule: Act when the row's p is above 0.5." in text


def test_a_critical_finding_stands_above_the_figures_and_a_warning_below():
    critical, warned = first_screen(record_of(ROWS.assign(p=1 - ROWS["p"]))), first_screen(record("hospital"))
    assert critical.index("Critical") < critical.index("Cost with this rule")
    assert warned.index("Warning") > warned.index("Cost with this rule")


@pytest.mark.parametrize(
    ("delivered", "claim"),
    [
        ((0.91, 0.89, 0.93), "of 90% was kept: the need was met in 91.0% (89.0% to 93.0%) of rows."),
        ((0.89, 0.87, 0.91), "of 90% was missed, though that could be chance"),
        ((0.87, 0.85, 0.89), "of 90% was not kept"),
    ],
)
def test_one_sentence_says_whether_the_service_level_was_kept(delivered, claim):
    shown, level = record("quantity"), Estimate(**dict(zip(("value", "low", "high"), delivered, strict=True)))
    figures = shown.policies["audited"].replace(service_level=level, promised_service_level=0.9)
    shown = shown.replace(policies=shown.policies | {"audited": figures})
    assert claim in first_screen(shown) and claim in " ".join(summary_lines(shown))


@pytest.mark.parametrize("name", EXAMPLES + KINDS)
def test_no_key_of_the_spec_stands_outside_folded_detail(name):
    assert keys_in(record(name)) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", LOGS)
def test_nor_where_outcomes_were_changed(name):
    assert keys_in(logged(name)) == []


def test_a_key_would_be_noticed():
    shown = record("quantity")
    assert keys_in(shown.replace(verdict_reasons=("Set “domain.action”, or “where”.",))) == [
        "“domain.action”",
        "“where”",
    ]


def test_a_gap_between_shares_is_in_points():
    shown = record("threshold")
    gate = next(gate for gate in shown.gates if gate.compare == "gap")
    assert re.search(r"is [\d.]+ points \([\d.]+ to [\d.]+\), .* at most 20 points\.", gate.reason)
    (row,) = re.findall(r"<tr><th[^>]*>Share acted on by site.*?</tr>", render_report(shown), re.DOTALL)[:1]
    assert "%" not in row and float(re.search(r'class="n">([\d.]+) points', row)[1]) == pytest.approx(
        100 * gate.estimate.value, abs=0.5
    )


def test_a_weighted_audit_speaks_in_weighted_shares():
    rows = ROWS.assign(w=np.where(ROWS["p"] > 0.2, 1.0, 30.0))
    shown, acted = record_of(rows, columns={"weight": "w", "groups": ["site"]}), rows["p"] > 0.2
    share = np.average(acted, weights=rows["w"])
    (conclusion,) = section(shown, "decisions").conclusion
    assert float(re.search(r"acts on ([\d.]+)%", conclusion)[1]) == pytest.approx(100 * share, abs=0.05)
    assert f"{acted.sum():,}" not in conclusion + first_screen(shown)
    assert not re.search(r"\d of [\d,]+\d(?![\d,]*, unweighted) ", lay_text(shown))


def test_so_do_weighted_tiers():
    rows = ROWS.assign(w=np.where(ROWS["p"] > 0.5, 1.0, 30.0), q=1 - ROWS["p"])
    shown = record_of(rows, columns={"weight": "w"}, prediction={"probabilities": {0: "q", 1: "p"}}, decision=TIERS)
    visited = np.average(rows["p"] > 0.5, weights=rows["w"])  # where 3 is below 1 + 4p
    waited = np.average(rows["p"] < 1 / 6, weights=rows["w"])  # where 10p is
    expected = {"wait": waited, "phone": 1 - waited - visited, "visit": visited}
    assert shown.policies["audited"].action_shares == pytest.approx(expected)
    assert f"Given “visit” {percent(visited, 2)} of rows" in first_screen(shown)


def test_equal_rules_are_said_to_cost_the_same():
    said = section(record_of(ROWS, current={"above": 0.2}), "sensitivity").conclusion[0]
    assert said == "Whatever the cost of a miss is, the audited rule costs the same as today's rule on these rows."


def test_rules_that_tie_only_at_the_stated_costs_say_so():
    rows = {"p": [0.3] * 5 + [0.1] * 5, "y": [1, 0, 0, 0, 0] * 2}  # one miss costs as much as four false alarms
    said = section(record_of(rows, current={"above": 0.5}), "sensitivity").conclusion[0]
    assert said.endswith(
        "ties with today's rule at the stated costs, and is cheaper if the cost of a miss is any higher."
    )


@pytest.mark.parametrize("logged_share", [1, 0.5])
def test_the_sliders_saving_and_break_even_are_those_of_the_rows(logged_share):
    rows = ROWS.assign(did=(ROWS["p"] > 0.5).astype(float).where(ROWS.index < logged_share * len(ROWS)))
    shown = record_of(rows, current={"column": "did"}, about={"cost_unit": "EUR"})
    known = rows.dropna()
    newly_acted = known.loc[known["p"].between(0.2, 0.5, inclusive="right"), "y"]
    caught, alarms = newly_acted.sum(), (1 - newly_acted).sum()
    for row in shown.sensitivity.table:
        assert row.savings["current"] == pytest.approx((4 * row.factor * caught - alarms) / len(known))
    said = section(shown, "sensitivity").conclusion[0]
    assert f"only if the cost of a miss is above {alarms / caught:.2g} EUR" in said


def test_the_deferral_charts_mark_the_rule_where_it_is():
    shown = record("wine")
    own, (curve, who) = shown.policies["audited"], section(shown, "deferral").blocks[0].blocks
    (dot,) = next(series for series in curve.series if series.label == "The audited rule").points
    assert (dot.x, dot.y) == (1 - own.reject_rate.value, own.error_rate.value)
    dots = {series.points[0][:2] for series in who.series if series.shape == "dots"}
    assert len(dots) == 4 and dots <= {(dot.x, group.reject_rate.value) for group in shown.groups}


def test_what_was_not_examined_is_said_in_plain_words():
    shown = audited("quantity", frame(1), columns={"outcome": "y"})
    text = lay_text(shown)
    assert "It compares no groups" in text and "It shows no trend" in text and keys_in(shown) == []


def test_a_break_even_is_no_surer_than_the_saving():
    few, many = (section(record_of(ROWS[:n], current={"above": 0.6}), "sensitivity").conclusion[0] for n in (30, 4000))
    assert few.endswith("the difference could be chance.") and "chance" not in many


def test_withheld_comparisons_are_not_said_to_be_lacking():
    shown = record_of(ROWS)
    others = {key: own.replace(cost=WITHHELD, difference=WITHHELD) for key, own in shown.policies.items()}
    text = lay_text(
        shown.replace(policies=others | {"audited": shown.policies["audited"]}, waterfall=(), sensitivity=None)
    )
    assert "The comparisons with other rules are withheld" in text and "no other" not in text
