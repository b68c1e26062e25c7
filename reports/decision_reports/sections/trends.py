"""The figures over time: by period within this audit, and from run to run."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.figures import Estimate, Period
from decision_lib.record.model import Trend
from decision_lib.record.provenance import PastRun
from decision_lib.text import dates
from decision_lib.text.dates import day, moment
from decision_lib.text.findings import title_of
from decision_lib.text.numerals import number
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fold, Pair, Section, aside, paired, present
from decision_reports.changes import apart, comparable, cost_cell, cost_change
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import TONES, Plot, Series, Tone, estimates, heights
from decision_reports.comparing import baseline
from decision_reports.dating import periods_withheld
from decision_reports.running import saving_to_date, why_not_added_up
from decision_reports.sections.calibration import method_name
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import VERDICTS, PageWords

_RATES = ("error_rate", "reject_rate", "flag_rate")


def periods(record: Record, words: PageWords) -> Section | None:
    if (trend := record.trend) is None:
        return None
    title, say = tr("Over time"), _saying(trend.period, words)
    if len(trend.periods) < 2:
        return Section("periods", title, [say("There are too few {periods} to show a trend.")])
    starts = [period.start for period in trend.periods]
    at = [float(date.fromisoformat(start).toordinal()) for start in starts]
    x = Axis.dated(say("First day of the {period}"), at, starts)
    costs = [table.estimate_cell(period.cost) for period in trend.periods]
    columns = [
        table.texts(say("{period:capital} from"), (TableCell(day(start), order=n) for n, start in enumerate(starts))),
        *_columns(trend.periods, costs, words),
    ]
    figures = TableBlock("by-period", say("Each {period}"), columns, sortable=True)
    charts = _charts(trend.periods, at, x, "period", dates.period(trend.period), words)
    blocks = present([charts, Fold(say("The figures by {period}"), [figures])])
    if trend.undated_rows:
        blocks.append(aside(say("Not shown: {n:rows} with no date.", n=trend.undated_rows)))
    if record.redaction and periods_withheld(record):
        least = record.redaction.min_group_rows
        text = "Periods with under {n} {rows}, subjects or known outcomes are withheld, with others to cover them."
        blocks.append(aside(say(text, n=least)))
    return Section("periods", title, [_range_of(trend, words), *_clustering(record, words)], blocks)


def _saying(period: str, words: PageWords) -> Callable[..., str]:
    return partial(words.say, period=dates.period(period), periods=dates.periods(period))


def _clustering(record: Record, words: PageWords) -> list[str]:
    figures = (*dict(record.policies["audited"]).values(), (compared := baseline(record)) and compared[2])
    if not (
        period := next((own.clustered_by for own in figures if isinstance(own, Estimate) and own.clustered_by), "")
    ):
        return []
    text = (
        "Some figures vary from {period} to {period} more than their {rows} explain. Throughout this report, "
        "their likely ranges are wider for it: they count {periods} as independent, not {rows}."
    )
    return [_saying(period, words)(text)]


def _range_of(trend: Trend, words: PageWords) -> str:
    known = sorted((p for p in trend.periods if p.cost.value is not None), key=lambda period: period.cost.value or 0)
    say = _saying(trend.period, words)
    if len(known) < 2:
        return say("Too few {periods} have outcomes to show a trend in the cost.")
    if any(period.cost.bounds_only for period in known):
        return say("By {period}, the cost has only bounds: some outcomes could not be seen.")
    dearest = max(known, key=lambda period: -math.inf if period.cost.low is None else period.cost.low)
    text = "By {period}, the cost ranges from {low:value} to {high:value:each}, but their likely ranges all overlap."
    if any(apart(period.cost, dearest.cost) for period in known):
        text = (
            "By {period}, the cost ranges from {low:value} to {high:value:each}, "
            "and is most clearly high in the {period} from {start:day}."
        )
        if trend.within_chance:
            text = (
                "By {period}, the cost ranges from {low:value} to {high:value:each}, "
                "which among so many could be chance."
            )
    return say(text, low=known[0].cost, high=known[-1].cost, start=dearest.start)


def _charts(
    shown: Sequence[Period | PastRun], at: list[float], x: Axis, unit: str, step: str, words: PageWords
) -> Pair | None:
    def series(key: str, tone: Tone) -> Series:
        points = estimates(zip(at, (getattr(one, key) for one in shown), strict=True))
        return Series(words.metric(key), tone, points, "joined")

    cost = series("cost", "main")
    shown_rates = [key for key in _RATES if key != "error_rate" or words.has_error_rate]
    rates = [one for one in map(series, shown_rates, TONES) if any(point.y for point in one.points)]
    say = partial(words.say, step=step)
    reading = say("One point for each {step}. Upright strokes are {confidence} intervals, cut off at the chart's edge.")
    # The interval of a thin period would flatten the line.
    reach = 2 * max((abs(point.y) for point in cost.points), default=0) or math.inf
    cost_axis = Axis.linear(say("Cost, {each}"), [0, *(min(max(y or 0, -reach), reach) for y in heights(cost))])
    rate_axis = Axis.linear(tr("Share"), [0, *heights(*rates)], rate=True)
    return paired(
        Plot(f"cost-by-{unit}", say("Cost by {step}"), reading, x, cost_axis, [cost]) if cost.points else None,
        Plot(f"rates-by-{unit}", say("Rates by {step}"), reading, x, rate_axis, rates) if rates else None,
    )


def _columns(figures: Sequence[Period | PastRun], costs: Sequence[TableCell], words: PageWords) -> list[TableColumn]:
    return table.filled(
        table.counts(capital(words.rows), (one.rows for one in figures)),
        TableColumn(tr("Cost"), costs, note=words.each),
        table.rates(words.metric("error_rate"), (one.error_rate for one in figures if words.has_error_rate)),
        table.rates_if_any(words.metric("reject_rate"), [one.reject_rate for one in figures]),
        table.rates_if_any(words.metric("flag_rate"), [one.flag_rate for one in figures]),
    )


def history(record: Record, words: PageWords) -> Section | None:
    if not record.history:
        return None
    runs = [*record.history, record.as_past_run()]
    before, now = runs[-2:]
    alike = comparable(runs)
    at = [float(index) for index in range(len(alike))]
    newest, backdated = runs[::-1], any(day(run.data_time) != day(run.time) for run in runs)
    columns = [
        table.texts(tr("Run"), [tr("This run"), *(moment(run.time) for run in newest[1:])]),
        *([table.texts(tr("Data as of"), (day(run.data_time) for run in newest))] if backdated else []),
        table.badges(tr("Verdict"), ((tr(VERDICTS[run.verdict]), run.verdict) for run in newest)),
        *_columns(newest, [cost_cell(run, now, words) for run in newest], words),
    ]
    blocks: list[Block | None] = [Bullets([*_changes(before, now, words), *_changed_findings(before, record, words)])]
    if len(alike) > 2 and not now.cost_in_doubt:
        title = "Runs in order, ending with this one" if alike == runs else "The runs that compare with this one"
        blocks.append(
            _charts(
                alike,
                at,
                Axis.dated(tr(title), at, [f"{run.data_time:%Y-%m-%d}" for run in alike]),
                "run",
                tr("run"),
                words,
            )
        )
    blocks.append(TableBlock("runs", words.say("The last {n:,} runs", n=len(runs)), columns, emphasised=0))
    to_date = saving_to_date(record, words) or ("" if record.gates else why_not_added_up(record, words))
    conclusion = list(filter(None, (since_previous(record, words), to_date)))
    return Section("history", tr("Since the previous run"), conclusion, present(blocks))


def since_previous(record: Record, words: PageWords) -> str:
    """Say what became of the verdict and of the cost. Each is a whole clause, and the sentence lists them."""
    before, now = record.history[-1], record.as_past_run()
    was, became = tr(VERDICTS[before.verdict]).lower(), tr(VERDICTS[now.verdict]).lower()
    verdict = "the verdict is still “{new}”" if was == became else "the verdict went from “{old}” to “{new}”"
    changes = list(filter(None, (words.say(verdict, old=was, new=became), cost_change(before, now, words))))
    text = "Since the run as of {before:day}, {changes:list}."
    if now.data_time < before.data_time:  # version 0.1 listed runs in the order they were made
        text = (
            "This run looks back to {now:day}, and the previous one was of later data, as of {before:day}. "
            "From that one to this, {changes:list}."
        )
    elif day(before.data_time) == day(before.time):
        text = "Since the run of {before:day}, {changes:list}."
    return words.say(text, now=now.data_time, before=before.data_time, changes=changes)


def _changes(before: PastRun, now: PastRun, words: PageWords) -> Iterator[str]:
    changed = "The spec has changed, so the figures may not be comparable."
    yield words.say("The spec is the same." if before.spec_sha256 == now.spec_sha256 else changed)
    same_policy = before.policy_sha256 == now.policy_sha256
    yield words.say("The policy is the same." if same_policy else "The policy is a different one.")
    was, became = number(before.threshold), number(now.threshold)
    if None not in (before.threshold, now.threshold) and was != became:
        yield words.say("The threshold went from {old} to {new}.", old=was, new=became)
    if before.calibration and before.calibration != now.calibration:
        was, became = method_name(before.calibration), method_name(now.calibration)
        yield words.say("The recalibration went from {old} to {new}.", old=was, new=became)
    if before.alarm:
        yield words.say("The drift alarm continues." if now.alarm else "The drift alarm has cleared.")
    elif now.alarm:
        yield words.say("The drift alarm is new.")
    for key in _RATES:
        if (old := getattr(before, key)) and (new := getattr(now, key)) and apart(old, new):
            text = "{metric:metric}: from {old:rate_and_interval} to {new:rate_and_interval}."
            yield words.say(text, metric=key, old=old, new=new)


def _changed_findings(before: PastRun, record: Record, words: PageWords) -> Iterator[str]:
    for finding in record.findings:
        if finding.code not in before.findings:
            yield words.say("New: {message}", message=finding.message)
    if gone := [code for code in before.findings if code not in record.as_past_run().findings]:
        yield words.say("No longer found: {titles:quoted_list.10}.", titles=list(map(title_of, gone)))
