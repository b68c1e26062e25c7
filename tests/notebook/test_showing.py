"""A result's tables, charts and first screen."""

import re
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from decision_lib import AuditResult, InputError, audit
from decision_lib.notebook.tidy import TABLES
from decision_reports import render_report
from tests.reports import records
from tests.simple import calibrated_rows, run

SVG = "{http://www.w3.org/2000/svg}"


@cache
def shown(name):
    record = records.logged(name) if name in records.LOGS else records.record(name)
    return AuditResult(record, None, pd.DataFrame())


def words_in(chart):
    return " ".join(text.text for text in ElementTree.fromstring(chart.svg).iter(f"{SVG}text"))


@pytest.mark.parametrize("kind", records.KINDS)
def test_tables_are_flat_and_an_empty_one_has_its_columns(kind):
    bare = run(calibrated_rows(50).assign(y=np.nan))
    for name in TABLES:
        table, least = shown(kind).table(name), bare.table(name)
        assert table.columns.is_unique and table.map(pd.api.types.is_scalar).all(axis=None)
        if name not in ("sensitivity", "scores"):  # these have a column for each of this audit's policies, or scores
            assert len(least.columns) and table.dtypes[least.columns].equals(least.dtypes)
    assert bare.table("groups").empty and "cost_high" in bare.table("groups")


def test_tables_hold_the_records_figures():
    result = shown("threshold")
    record, current = result.record, result.table("policies").set_index("policy").loc["current"]
    saving = record.policies["current"].difference
    assert current[["difference", "difference_low", "difference_high"]].tolist() == [
        saving.value,
        saving.low,
        saving.high,
    ]
    groups = result.table("groups")
    assert groups["challengers_v2_low"].tolist() == [group.challengers["v2"].low for group in record.groups]
    crossed = groups.query("by == 'site × shift' and level == 'north × day'")
    assert crossed["rows"].tolist() == [len(records.frame(1).query("site == 'north' and shift == 'day'"))]
    checks = result.table("gate_groups").merge(result.table("gates")[["gate", "metric"]])
    assert checks.query("metric == 'action_rate'")["estimate"].tolist() == [
        g.estimate.value for g in record.gates[1].groups
    ]
    assert result.table("scores").set_index("prediction")["brier"]["raw"] == record.calibration.raw["brier"]
    assert result.table("features")[["seen_low", "seen_high"]].to_numpy().tolist() == [
        [*record.domain.features[0].seen]
    ]
    assert len(result.table("drift")) == 3 + len(record.drift.features) + len(record.drift.groups)


def test_a_blind_spot_is_told_in_words():
    rows = calibrated_rows(8000)
    result = run(
        table=rows.assign(y=rows.y.mask((rows.site == "north") & (rows.p > 0.05), 1)), columns={"groups": "site"}
    )
    assert result.table("blind_spots")["where"][0] == "“site” is “north”" and "blind_spot_1" in result.charts


def test_bounds_do_not_look_like_a_point():
    result = shown("releases")
    cost, line = result.record.policies["audited"].cost, result.table("policies").iloc[0]
    assert cost.bounds_only and (line.cost_low, line.cost_high) == (cost.low, cost.high)
    assert line[["cost", "total_cost", "normalized_cost", "net_benefit"]].isna().all()
    assert result.table("sensitivity")["takes_forecast"].all() and "only bounds" in words_in(result.chart("threshold"))
    assert not shown("threshold").table("sensitivity")["takes_forecast"].any()


def test_a_chart_carries_the_pages_doubt():
    assert "in doubt" in words_in(shown("undeclared").chart("policies"))


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([f"case {n}" for n in range(1500)], name="case"),
        pd.Index(np.arange(1500)[::-1] // 3),
        pd.MultiIndex.from_product([range(500), list("abc")], names=["machine", None]),
        pd.date_range("2025-01-01", periods=1500, tz="UTC"),
    ],
)
def test_decisions_have_the_index_of_their_rows(index):
    rows = calibrated_rows(1500).set_axis(index)
    rows.iloc[::7, 0] = np.nan
    rows.iloc[3] = np.nan
    result = run(table=rows, data={"table": {"where": {"site": "north"}}, "cross_fit": True})
    result.decisions["row"] = 1
    decisions, north = result.table("decisions"), rows[rows.site == "north"]
    assert decisions.index.equals(north.index) and decisions.index.names == index.names
    np.testing.assert_array_equal(decisions["probability"], north.p)
    assert ((decisions["status"] == "no_prediction") == north.p.isna()).all()


def test_decisions_from_a_file_keep_their_row_numbers(tmp_path):
    calibrated_rows(50).to_csv(tmp_path / "rows.csv")
    result = run(data={"test": tmp_path / "rows.csv"})
    assert result.table("decisions").equals(result.decisions) and result.decisions["row"][0] == 2


@pytest.mark.parametrize("name", [*records.KINDS, "hides by lot"])
def test_each_of_the_reports_charts_stands_alone(name):
    result = shown(name)
    figures = re.findall(r"<figure.*?</figure>", render_report(result.record), re.DOTALL)
    drawn = [figure for figure in figures if "<svg" in figure]
    assert len(result.charts) == len(drawn) > 4
    for (chart, title), figure in zip(result.charts.items(), drawn, strict=True):
        svg = result.chart(chart).svg
        assert ElementTree.fromstring(svg).find(f"{SVG}title").text == title and "var(--main)" not in svg
        for mark in ("<polyline[^>]*>", "<circle[^>]*>", "<rect[^>]*>"):
            assert re.findall(mark, svg) == re.findall(mark, figure)


def test_a_chart_has_its_legend_and_is_saved_as_svg(tmp_path):
    chart = shown("threshold").chart("calibration")
    assert all(
        label in words_in(chart) for label in ("Recalibrated", "As the model gave them", "Predicted probability")
    )
    assert chart.save(tmp_path / "chart.svg").read_text(encoding="utf-8") == chart._repr_svg_()
    with pytest.raises(InputError, match="saved as SVG"):
        chart.save(tmp_path / "chart.png")
    with pytest.raises(InputError, match="cannot write"):
        chart.save(tmp_path / "absent" / "chart.svg")


def test_a_wrong_name_lists_the_right_ones():
    with pytest.raises(InputError, match=r'no table "group"; did you mean "groups"\?\nIts tables are policies, groups'):
        shown("threshold").table("group")
    with pytest.raises(InputError, match=r'no chart "threshold".\nIts charts are .*calibration'):
        shown("quantity").chart("threshold")


def test_the_summary_is_short():
    for name in records.KINDS:
        assert "Verdict: " in repr(shown(name)) and len(repr(shown(name))) < 2000


def test_a_users_text_stays_text():
    result = AuditResult(records.hostile(), None, None)
    assert "<img" not in result._repr_html_() and "&lt;img" in result._repr_html_()
    for name in result.charts:
        tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(result.chart(name).svg).iter()}
        assert not tags & {"img", "script"}


def test_styles_reach_nothing_outside():
    result = shown("threshold")
    for markup in (result._repr_html_(), result.chart("calibration").svg):
        [style] = re.findall("<style>(.*?)</style>", markup, re.DOTALL)
        selectors = [
            each for rule in re.findall(r"([^{}]+)\{", style) for each in re.sub(r"\(.*?\)", "", rule).split(",")
        ]
        assert len(selectors) > 20 and all(each.strip().startswith(".decision-audit") for each in selectors)
        assert "<script" not in markup


def test_all_that_is_shown_withholds_small_groups():
    spec = records.spec("threshold", report={"min_group_rows": 10})
    result = audit(spec, validation=records.frame(0, rare="tiny"), test=records.frame(1, rare="tiny"))
    tables = [result.table(name).to_csv() for name in TABLES]
    texts = [repr(result), result._repr_html_(), *tables, *(result.chart(name).svg for name in result.charts)]
    assert not any("tiny" in text for text in texts) and "Small groups withheld" in result._repr_html_()
    assert ("tiny",) in [group.level for group in result.record.groups]
