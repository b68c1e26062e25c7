import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit, logit

from benchmarks.simulations.slices import COLUMNS, FLEETS, SPEC, Fleet, down_sampled, rows_where
from decision_lib import Policy, Record, audit
from decision_lib.evaluation import searched_rows
from decision_lib.redaction import redact
from decision_reports import render_report
from tests.simple import codes

SMALL = Fleet(rows=8000)
ONE_COLUMN = SPEC | {"columns": {"outcome": "y", "groups": ["site"]}}


def two_sides(fleet=SMALL, odds=8, share=0.08, seed=0):
    rng = np.random.default_rng(seed)
    return {role: fleet.draw(rng, odds, share) for role in ("validation", "test")}


def pasted(spec, lines):
    lines = yaml.safe_load(lines)
    return spec | lines | {"columns": spec["columns"] | lines["columns"]}


def with_fault(rows, inside, odds, seed=0):
    lot = np.random.default_rng([seed, len(rows), int(rows["x7"].iloc[0] * 1e6) % 1000]).random(len(rows))
    return rows.assign(y=lot < expit(logit(rows["p"]) + np.log(odds) * inside(rows)))


@pytest.fixture(scope="module")
def found():
    sides = two_sides()
    return sides, audit(SPEC, **sides)


def test_the_figures_of_a_slice_are_those_of_its_rows_under_the_pasted_lines(found):
    sides, result = found
    [spot], test = result.record.blind_spots, sides["test"]
    inside, mended = rows_where(test, spot.where), audit(pasted(SPEC, spot.mend), **sides)

    assert spot.where.keys() == {"site", "x3"} and spot.where["site"] == ("c", "h")
    assert (spot.rows, spot.observed.count) == (inside.sum(), test["y"][inside].sum())
    assert spot.predicted == pytest.approx(result.decisions["probability"][inside].mean())
    assert spot.saving.value == pytest.approx((result.decisions["cost"] - mended.decisions["cost"])[inside].mean())
    assert sum(part.observed.n for part in spot.thirds) == spot.rows
    assert not mended.record.blind_spots and "blind_spot" in codes(result.record) - codes(mended.record)
    assert Record.from_json(result.record.to_json(), "audit.json").blind_spots == (spot,)


def test_the_page_gives_the_slice_in_words_and_the_lines_to_paste(found):
    record = found[1].record
    page = render_report(record)
    assert re.search(r"where “site” is “c” or “h”, and “x3” is 0.\d or more", page)
    assert unescape(re.search(r"(?s)<pre[^>]*>(.*?)</pre>", page)[1]) == record.blind_spots[0].mend


def test_a_hard_slice_is_no_blind_spot_and_the_page_says_what_could_be_missed():
    """At two sites the cost is several times as high, and the model knows it."""
    sides = {
        role: rows.assign(p=expit(logit(rows["p"]) + np.log(8) * rows["planted"])) for role, rows in two_sides().items()
    }
    record = audit(SPEC, **sides).record
    assert not record.blind_spots and record.search.confirming_rows == 8000
    assert re.search(
        r"(?s)5% of the rows, it could have missed odds of up to about \d.*It saw 8,000 rows", render_report(record)
    )


def test_there_is_no_search_where_it_is_switched_off_or_has_nothing_to_go_on(found):
    sides = found[0]
    for spec, frames in (
        (SPEC | {"blind_spots": False}, sides),
        (SPEC | {"columns": {"outcome": "y"}}, sides),
        (SPEC | {"calibration": "none"}, {"test": sides["test"]}),
    ):
        record = audit(spec, **frames).record
        assert (record.search, record.blind_spots) == (None, ()) and "Blind spots" not in render_report(record)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, fleet in FLEETS.items() if not (fleet.review or fleet.one_table)])
def test_a_planted_slice_is_found_and_its_lines_lower_the_cost(name):
    fleet = FLEETS[name]
    sides = two_sides(fleet, odds=10)
    record = audit(fleet.spec, **sides).record
    inside, planted = rows_where(sides["test"], record.blind_spots[0].where), sides["test"]["planted"]
    mended = audit(pasted(fleet.spec, record.blind_spots[0].mend), **sides).record

    assert (inside & planted).sum() > 0.7 * (inside | planted).sum()
    assert mended.policies["audited"].cost.value < record.policies["audited"].cost.value


def test_a_slice_is_found_in_rows_that_were_down_sampled(tmp_path):
    for role, rows in two_sides(Fleet(outcomes=down_sampled, rows=12_000)).items():
        rows.to_parquet(tmp_path / f"{role}.parquet")
    data = {role: {"path": tmp_path / f"{role}.parquet", "prevalence": 0.145} for role in ("validation", "test")}
    [spot] = audit(SPEC | {"data": data}).record.blind_spots
    assert spot.where["site"] == ("c", "h") and spot.observed.low < 0.41 < spot.observed.high


def test_a_fault_of_all_rows_is_no_blind_spot():
    sides = {role: rows.assign(p=expit(logit(rows["p"]) - 2)) for role, rows in two_sides(odds=1).items()}
    assert not audit(SPEC | {"calibration": "none"}, **sides).record.blind_spots


def test_under_a_cap_a_slice_pays_for_the_rows_that_it_displaces():
    """The fault is in the validation rows alone. More actions at one site would pay, if there were room for them."""
    sound = two_sides(Fleet(rows=30_000), odds=1)
    sides = sound | {"validation": with_fault(sound["validation"], lambda rows: rows["site"] == "c", 3)}
    record = audit(ONE_COLUMN | {"decision": SPEC["decision"] | {"max_action_rate": 0.05}}, **sides).record
    [site] = [group for group in record.groups if group.level == ("c",)]

    assert record.search.tested and not record.blind_spots
    assert site.calibration.saving.high < 0


def test_rows_that_the_search_saw_confirm_nothing(found):
    rows = found[0]["test"].assign(id=range(8000))
    record = audit(SPEC | {"columns": COLUMNS | {"id": "id"}}, validation=rows, test=rows).record
    assert not record.blind_spots and record.search.confirming_rows == 0


@pytest.mark.parametrize("with_validation", [False, True])
def test_a_review_finds_a_fault_that_arose_after_the_fit(with_validation):
    before, test = two_sides(odds=1), Fleet(rows=16_000).draw(np.random.default_rng(5), 8, 0.08)
    old = {"validation": before["validation"]} if with_validation else {}
    record = audit(SPEC, **old, test=test, policy=audit(SPEC, **before).policy).record
    [spot] = record.blind_spots

    assert (spot.where["site"], spot.found_in, spot.rows) == (("c", "h"), "test", rows_where(test, spot.where).sum())
    assert record.search.test_rows + record.search.confirming_rows == 16_000 and spot.saving.n < 0.6 * spot.rows
    assert "must be as recent" in render_report(record)


def test_the_searched_test_rows_are_few_and_the_same_however_they_are_filed(found, tmp_path, monkeypatch):
    monkeypatch.setattr(searched_rows, "MOST_ROWS", 2500)
    test, spec = found[0]["test"].assign(id=range(8000)), SPEC | {"columns": COLUMNS | {"id": "id"}}
    for n, rows in enumerate((test[:7000], test[7000:7100], test[7100:])):
        rows.to_parquet(tmp_path / f"{n}.parquet")
    whole = audit(spec, test=test, policy=found[1].policy).record
    in_parts = audit(spec | {"data": {"test": str(tmp_path)}}, policy=found[1].policy).record

    assert whole.search == in_parts.search and 1800 < whole.search.test_rows < 2200
    assert [spot.where for spot in whole.blind_spots] == [spot.where for spot in in_parts.blind_spots] != []


def test_three_conditions_dates_and_two_slices_at_once():
    def dated(rows):
        built = pd.Timestamp("2015-01-01") + pd.to_timedelta((rows["x6"].rank(pct=True) * 3000).round(), "D")
        rows = rows.assign(built=built.dt.strftime("%Y-%m-%d"), valves=(rows["x5"] > 0) * 1 + 2)
        old = (rows["built"] < "2018-01-01") & (rows["valves"] == 2) & (rows["x4"] > 0)
        return rows.assign(y=np.where(old, with_fault(rows, lambda _: 1, 8)["y"], rows["y"]))

    spec = SPEC | {"columns": COLUMNS | {"features": ["x3", "x4", "built", "valves"]}}
    sides = {role: dated(rows) for role, rows in two_sides(Fleet(rows=20_000)).items()}
    record = audit(spec, **sides).record
    old, hot = sorted(record.blind_spots, key=lambda spot: "site" in spot.where)
    lines = unescape(re.search(r"(?s)<pre[^>]*>(.*?)</pre>", render_report(record))[1])
    mended = audit(pasted(spec, lines), **sides)

    assert hot.where.keys() == {"site", "x3"} and old.where.keys() == {"built", "valves", "x4"}
    assert old.where["valves"].model_dump() == {"min": 2, "max": 2} and "2017-09" < old.where["built"].max < "2018-05"
    assert not mended.record.blind_spots
    stored = Policy.from_json(json.dumps(json.loads(mended.policy.to_json())), "policy.json")
    assert stored.decide(sides["test"].drop(columns="y"))["action"].tolist() == mended.decisions["action"].tolist()


def test_a_slice_in_which_nothing_ever_happens_can_be_mended():
    sides = {role: rows.assign(y=rows["y"] & (rows["site"] != "c")) for role, rows in two_sides(odds=1).items()}
    spec = ONE_COLUMN | {"rule": "current", "current": {"above": 0.11}, "calibration": "none"}
    [spot] = audit(spec, **sides).record.blind_spots
    actions = audit(pasted(spec, spot.mend), **sides).decisions["action"]

    assert spot.where == {"site": ("c",)} and spot.observed.count == 0
    assert (actions[sides["test"]["site"] == "c"] == "act").mean() < 0.01


def test_a_level_stays_text_in_the_page_and_in_the_lines():
    odd = {"c": "no", "h": "<b>{x}: #1, 'é'"}
    sides = {role: rows.replace({"site": odd}) for role, rows in two_sides().items()}
    record = audit(SPEC, **sides).record
    assert "<b>{x}" not in render_report(record)
    assert set(yaml.safe_load(record.blind_spots[0].mend)["columns"]["groups"][1]["where"]["site"]) == set(odd.values())


def test_a_shared_copy_shows_no_slice_that_is_small_or_names_a_withheld_group(found):
    def shared(test, minimum):
        record = audit(SPEC | {"report": {"min_group_rows": minimum}}, **found[0] | {"test": test}).record
        assert record.blind_spots
        return redact(record), render_report(record)

    test = found[0]["test"]
    assert [spot.replace(mend="") for spot in shared(test, 10)[0].blind_spots] == [
        found[1].record.blind_spots[0].replace(mend="")
    ]
    assert [spot.thirds for spot in shared(test, 300)[0].blind_spots] == [()]

    record, page = shared(test[(test["site"] != "h") | (test.index < 50)], 10)
    assert not record.blind_spots and record.search.withheld == 1
    assert "“h”" not in page and "this copy withholds it" in page


def test_a_shared_copy_gives_neither_a_small_group_by_subtraction_nor_its_definition():
    def with_jobs(rows, emeriti):
        job = np.where(rows["x4"] >= 0.5, "retired", np.where(rows["x5"] > 1.5, "clerk", "nurse")).astype(object)
        job[np.flatnonzero(job == "retired")[:emeriti]] = "emeritus"
        return with_fault(
            rows.assign(job=job, age=np.floor(rows["x4"] * 2), id=range(8000)), lambda own: own["age"] >= 1, 6
        )

    groups = ["job", {"name": "known", "where": {"id": [7001, 7002]}}]
    spec = SPEC | {"columns": {"outcome": "y", "features": ["age"]}, "report": {"min_group_rows": 10}}
    sides = {role: with_jobs(rows, 4) for role, rows in two_sides(odds=1).items()}
    sides["validation"]["job"] = "nurse"  # so that the slice is one of ages

    def audited(group):
        return audit(spec | {"columns": spec["columns"] | {"groups": [group]}}, **sides).record

    by_job, by_id = map(audited, groups)
    assert by_job.blind_spots[0].where["age"].min == 1 and not redact(by_job).blind_spots
    assert "7001" in by_id.blind_spots[0].mend and redact(by_id).blind_spots
    assert (
        "'7001'" not in redact(by_id).to_json() + unescape(render_report(by_id))
        and '"7001"' not in redact(by_id).to_json()
    )


def test_a_review_finds_a_new_fault_in_a_group_that_has_a_calibrator_of_its_own():
    spec, sides = ONE_COLUMN | {"calibration": {"by": "site"}}, two_sides(Fleet(rows=12_000), odds=1)
    test = with_fault(sides["test"], lambda rows: rows["site"] == "c", 8)
    [spot] = audit(spec, test=test, policy=audit(spec, **sides).policy).record.blind_spots
    assert spot.where == {"site": ("c",)}


@pytest.mark.parametrize("by", ["site", "batch"])
def test_a_slice_is_mended_beside_calibrators_by_another_column(found, by):
    sides = {role: rows.assign(batch=np.arange(8000) % 40) for role, rows in found[0].items()}
    spec = SPEC | {"calibration": {"method": "platt", "by": by}}
    result = audit(spec, **sides)
    spot, mended = result.record.blind_spots[0], audit(pasted(spec, result.record.blind_spots[0].mend), **sides)
    inside = rows_where(sides["test"], spot.where)

    assert all(own.saving.n == own.rows for own in result.record.blind_spots) and "x3" in spot.where
    assert spot.saving.value == pytest.approx((result.decisions["cost"] - mended.decisions["cost"])[inside].mean())


def test_a_rare_flag_is_searched_and_of_two_halves_the_one_at_fault_is_named():
    def first_slice(inside, odds, feature):
        sides = {role: rows.assign(flag=rows["x4"] > 2.5) for role, rows in two_sides(Fleet(), odds=1).items()}
        spec = SPEC | {"columns": {"outcome": "y", "features": [feature]}}
        spots = audit(spec, **{role: with_fault(rows, inside, odds) for role, rows in sides.items()}).record.blind_spots
        return spots[0].where[feature].model_dump()

    assert first_slice(lambda rows: rows["flag"], 30, "flag") == {"min": 1, "max": 1}
    assert first_slice(lambda rows: rows["x3"] > 0, 6, "x3") == {"min": 0}
    assert first_slice(lambda rows: rows["x3"] < 0, 1 / 6, "x3") == {"max": 0}


def test_the_page_says_when_there_are_too_few_outcomes_to_search(found):
    validation, test = found[0].values()
    for sides in (
        {"validation": validation[:100], "test": test},
        {"validation": validation, "test": test.assign(y=None)},
    ):
        assert "Too few outcomes are known to search" in render_report(audit(SPEC, **sides).record)


def test_a_fault_in_rows_that_weigh_next_to_nothing_is_passed_over():
    def weighed(rows):
        light = rows["x4"] > 0.8
        return with_fault(rows, lambda _: light | rows["planted"], 8).assign(w=np.where(light, 1e-3, 1))

    sides = {role: weighed(rows) for role, rows in two_sides(odds=1).items()}
    [spot] = audit(SPEC | {"columns": COLUMNS | {"weight": "w"}}, **sides).record.blind_spots
    assert spot.where.keys() == {"site", "x3"}


def test_the_search_widens_a_slice_to_the_fewest_rows_that_may_be_shown():
    sides = {role: with_fault(rows, lambda own: own["x3"] > 1.5, 8) for role, rows in two_sides(odds=1).items()}
    [spot] = audit(SPEC | {"report": {"min_group_rows": 1000}}, **sides).record.blind_spots
    assert (sides["validation"]["x3"] > 1.5).sum() < 1000 <= rows_where(sides["validation"], spot.where).sum()
