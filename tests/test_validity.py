"""The quick, seeded version of the simulations behind docs/validity.md."""

import math
import re
from dataclasses import replace
from functools import cache
from statistics import NormalDist

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit, logit

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.coverage import alone, as_groups
from benchmarks.simulations.exceptions import EXCEPTIONS, Excuse, excuse_for
from benchmarks.simulations.grid import grids
from benchmarks.simulations.intervals import INTERVALS
from benchmarks.simulations.populations import ACTIONS, COST, SAVING, Events
from benchmarks.simulations.traits import Groups
from benchmarks.simulations.truth import truth_of
from benchmarks.validity import BY_SETTING, PAGE, PARTS, claims_of, main, tables, with_tables

STRETCH = 2  # of a 95% interval: 3.9 standard errors, for a few hundred comparisons
ROUNDING = 0.0005
BARE_ERROR = 0.01  # of a figure that the page gives without its interval


def cells_of(text):
    """Return the cells of Markdown tables, by column and row."""
    cells = {}
    for table in (block for block in text.strip().split("\n\n") if block.startswith("|")):
        (_, *subjects), _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
        for setting, *row in rows:
            cells |= {(subject, setting): cell for subject, cell in zip(subjects, row, strict=True)}
    return cells


def on_the_page(part):
    return PAGE.read_text("utf-8").split(f"<!-- {part} -->")[1].split(f"<!-- end of {part} -->")[0]


def as_published(claim, cell):
    scale = 100 if claim.unit == "%" else 1
    measured, *ends = (float(each) / scale for each in re.findall(r"-?\d+\.\d+|inf", cell.replace("−", "-")))
    low, high = ends or (measured - BARE_ERROR, measured + BARE_ERROR)
    return replace(claim, measured=measured, low=low, high=high)


def clearly_higher(one, other):
    error = math.hypot(one.measured - one.low, other.high - other.measured)
    return one.measured - other.measured > STRETCH * error + ROUNDING


@cache
def quick_claims(part):
    return [claim for claim in claims_of(part, quick=True) if claim.runs]


@pytest.mark.slow
@pytest.mark.parametrize("part", PARTS)
def test_every_claim_holds_in_a_quick_run_but_the_named_exceptions(part):
    claims = quick_claims(part)
    assert len(claims) > 3
    assert not [claim for claim in claims if not claim.holds and not excuse_for(claim)]


@pytest.mark.slow
@pytest.mark.parametrize("part", PARTS)
def test_the_page_agrees_with_a_quick_run(part):
    cells = cells_of(on_the_page(part))
    assert not {(claim.subject, claim.setting) for claim in quick_claims(part)} - cells.keys()
    for claim in quick_claims(part):
        cell = cells[claim.subject, claim.setting]
        published = as_published(claim, cell)
        if part not in BY_SETTING:
            assert published.holds == ("short" not in cell), published
        assert not clearly_higher(published, claim), (cell, claim)
        assert not clearly_higher(claim, published), (cell, claim)


@pytest.mark.slow
def test_the_page_misses_no_target_of_intervals_or_gates_but_the_exceptions_and_needs_each_of_those():
    text = "".join(map(on_the_page, (*BY_SETTING, "running", "watch")))
    assert cells_of(text)
    assert not [place for place, cell in cells_of(text).items() if "short" in cell]
    assert not [excuse for excuse in EXCEPTIONS if f"{excuse.setting}.** {excuse.reason}" not in text]


@pytest.mark.slow
@pytest.mark.parametrize("name", INTERVALS)
def test_the_truth_is_that_of_the_very_figure_that_an_audit_estimates(name):
    population, group = INTERVALS[name].population, INTERVALS[name].group
    sample = population.draw(np.random.default_rng(1))
    estimates = alone(population, sample, group)
    for metric in sample.terms:
        stated = estimates[metric].value
        assert (np.nan if stated is None else stated) == pytest.approx(sample.estimate(metric, group), nan_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, setting in INTERVALS.items() if setting.as_groups])
def test_runs_that_share_an_audit_get_the_intervals_that_they_would_alone(name):
    population, rng = INTERVALS[name].population, np.random.default_rng(2)
    samples = [population.draw(rng) for _ in range(20)]
    for sample, shared in zip(samples[:3], as_groups(population, samples), strict=False):
        for metric, own in alone(population, sample).items():
            assert (shared[metric].low, shared[metric].high) == pytest.approx((own.low, own.high)), metric


@pytest.mark.slow
def test_chosen_settings_give_the_same_figures_on_one_process_or_two_and_beside_others(capsys):
    def printed(*arguments):
        main(["--runs", "4", "--settings", "rows: 100,", *arguments])
        return cells_of(capsys.readouterr().out)

    one, two = printed(), printed("gap: rows", "--processes", "2")
    assert {setting for _, setting in two} == {"rows: 100, ratio 10", "gap: rows"}
    assert one["Runs", "rows: 100, ratio 10"] == "20"
    assert one.items() < two.items()


def test_a_simulated_truth_and_its_spread_agree_with_the_closed_form():
    rate = 0.8 * NormalDist(-3, 1.5).cdf(-6 + math.log(10))  # logits above −log(10), mirrored about their centre
    truth = truth_of(Events(2_000).having(Groups((1, 0.8))), 2_000, group=1)
    assert truth.values[ACTIONS] == pytest.approx(rate, abs=0.001)
    assert truth.spread(ACTIONS) == pytest.approx(3.92 * math.sqrt(rate * (1 - rate) / 1_000), rel=0.07)


@pytest.mark.parametrize("events", [Events(100), Events(5_000, ratio=1_000, centre=-8.5)])
def test_the_true_cost_and_saving_agree_with_their_integrals(events):
    def cost(cut):
        density = NormalDist(events.centre, 1.5).pdf
        misses, _ = quad(lambda x: expit(x) * density(x), -20, logit(cut))
        false_alarms, _ = quad(lambda x: expit(-x) * density(x), logit(cut), 10)
        return events.ratio * misses + false_alarms

    truth, best, today = truth_of(events, 4_000), cost(1 / (1 + events.ratio)), cost(3 / (3 + events.ratio))
    assert truth.values[COST] == pytest.approx(best, abs=truth.spread(COST) / 80)
    assert truth.values[SAVING] == pytest.approx(today - best, abs=truth.spread(SAVING) / 80)


def test_a_grid_marks_each_miss_and_gives_the_reason_for_an_exception(monkeypatch):
    excused, subject = Excuse("tiny", "covered", "It has too few rows."), "Cost, covered"
    monkeypatch.setattr("benchmarks.simulations.exceptions.EXCEPTIONS", [excused])
    figures = {"met": (0.96, 0.94, 0.98), "barely": (0.93, 0.91, 0.95), "not": (0.8, 0.7, 0.9)}
    figures[excused.setting] = figures["not"]
    claims = [Claim(subject, setting, *each, runs=400, at_least=0.94) for setting, each in figures.items()]
    text = grids([*claims, Claim("Span", excused.setting, 2, 1.9, 2.1, runs=400, at_most=1.5, unit="×")])
    cells = cells_of(text)
    assert [cells[subject, setting] for setting in figures] == ["96.0%", "93.0% †", "**80.0%, short**", "**80.0%** ‡"]
    assert (cells["Span", "met"], cells["Span", excused.setting]) == ("–", "**2.00, short**")
    assert text.endswith(excused.reason)


def test_a_table_marks_the_claims_that_are_barely_met_or_short():
    figures = {"met": (0.02, 0.01, 0.03), "barely": (0.06, 0.04, 0.08), "not": (0.09, 0.07, 0.11)}
    claims = [Claim("Alarms", setting, *each, runs=1000, at_most=0.05) for setting, each in figures.items()]
    assert cells_of(tables(claims)) == {
        ("Alarms", "met"): "2.0% (1.0 to 3.0; 1,000 runs)",
        ("Alarms", "barely"): "6.0% † (4.0 to 8.0; 1,000 runs)",
        ("Alarms", "not"): "**9.0%, short** (7.0 to 11.0; 1,000 runs)",
    }


def test_new_tables_replace_only_their_own_part():
    def page(gates, drift):
        marked = "<!-- {0} -->\n\n{1}\n\n<!-- end of {0} -->".format
        return f"Before\n{marked('gates', gates)}\nBetween\n{marked('drift', drift)}\nAfter\n"

    assert with_tables(page("old\nlines", "kept"), "gates", r"new \1") == page(r"new \1", "kept")
    assert with_tables(page("kept", "old"), "drift", "new") == page("kept", "new")
    with pytest.raises(SystemExit, match="lacks <!-- regret -->"):
        with_tables(page("kept", "kept"), "regret", "new")
