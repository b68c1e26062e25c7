"""What is gained by handing doubtful rows to a person, and on whom that falls."""

from decision_lib.record import Record
from decision_lib.record.decision import Caseload, Certificate, Selective
from decision_lib.text.numerals import percent, value
from decision_reports import table
from decision_reports.blocks import Block, Heading, Paragraph, Section, aside, caution, folded, paired, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import TONES, Plot, Series, estimates, heights, line, upright
from decision_reports.comparing import say_saving
from decision_reports.table import TableBlock
from decision_reports.words import PageWords, capital, joined, sentence

_GROUPS_IN_TABLE = 30


def section(record: Record, words: PageWords) -> Section:
    title, selective = "Deferring to a person", record.selective
    if selective is None:
        unjudged = words.say("Deferring cannot be judged here: it needs a measure of the model's confidence.")
        return Section("deferral", title, [unjudged])
    if record.decision.has_tiers and not selective.caseload:  # the charts are of an error rate
        return Section("deferral", title, [words.say("No {row} is deferred for low confidence.")])
    charts = None if record.decision.has_tiers else paired(_curve(selective, words), _who(selective, words))
    unpriced = aside(words.say("To price deferral, give its cost under “abstain” in the spec."))
    blocks = [
        *([charts, _deferred_groups(record, words)] if selective.caseload else [unpriced, charts]),
        charts and folded("The figures behind the charts", _table(selective, words), _by_group(selective, words)),
        *_guarantee(selective.guarantee, words),
    ]
    conclusion = _caseload(selective.caseload, words) if selective.caseload else _if_deferred(selective, words)
    return Section("deferral", title, conclusion, present(blocks))


def _risk(selective: Selective, words: PageWords) -> str:
    return words.say("error rate" if selective.risk == "error_rate" else "cost per {row}")


def _if_deferred(selective: Selective, words: PageWords) -> list[str]:
    none = words.say("No {row} is deferred for low confidence.")
    known = [row for row in selective.table if row.risk.value is not None and row.achieved]
    part = min(known[1:], key=lambda row: abs(row.coverage - 0.8), default=None)
    if part is None or part.achieved == known[0].achieved:
        return [none]
    rest, whole = (value(row.risk, rate=selective.risk == "error_rate") for row in (part, known[0]))
    text = "If the least certain {cut:percent.2} were, the {risk} of the rest would be {rest}, against {whole} for all."
    return [none, words.say(text, cut=1 - (part.achieved or 0), risk=_risk(selective, words), rest=rest, whole=whole)]


def _caseload(caseload: Caseload, words: PageWords) -> list[str]:
    if not caseload.rate.value:
        return [words.say("The rule may defer doubtful {rows} to a person, but defers none of these.")]
    undated = "{share:rate_and_interval} of {rows} go to a person as too doubtful."
    daily = "{share:rate_and_interval} of {rows} go to a person as too doubtful, about {per_day:number.2} a day."
    share = words.say(undated if caseload.per_day is None else daily, share=caseload.rate, per_day=caseload.per_day)
    if caseload.saving.value is None:
        return [share]
    return [share, say_saving("That", caseload.saving, "deciding them all", words)]


def _coverage_axis(words: PageWords) -> Axis:
    return Axis.linear(words.say("Share of {rows} decided, most certain first"), [0, 1], rate=True)


def _curve(selective: Selective, words: PageWords) -> Plot | None:
    curve = Series("", "main", line((point.coverage, point.risk) for point in selective.curve))
    marks = Series("", "main", estimates((row.achieved or 0, row.risk) for row in selective.table), "dots")
    if not marks.points:
        return None
    # The first few rows can err at any rate, and would set the scale.
    steady = [point.y for point in curve.points if point.x >= 0.1]
    title = words.say("{risk:capital} among those decided", risk=_risk(selective, words))
    y = Axis.linear(title, [0, *steady, *heights(marks)], rate=selective.risk == "error_rate")
    series = [marks, curve]
    if selective.caseload and selective.caseload.rate.value:
        series.append(upright("The audited rule", "guide", 1 - selective.caseload.rate.value, y))
    reading = words.say("The more the curve rises to the right, the better the model knows which are the hard ones.")
    if selective.area is not None:
        reading = joined(reading, words.say("The area under it is {area:number.2}.", area=selective.area))
    return Plot("coverage", "Does deciding fewer help?", reading, _coverage_axis(words), y, series)


def _most_deferred(selective: Selective) -> list[int]:
    """Return the groups' places in each row, by how surely they are deferred along the whole curve."""
    rows = selective.table
    places = range(min((len(row.groups) for row in rows), default=0))
    return sorted(places, key=lambda place: -sum(row.groups[place].reject_rate.low or 0 for row in rows))


def _who(selective: Selective, words: PageWords) -> Plot | None:
    if not (places := _most_deferred(selective)):
        return None
    rows, reading = selective.table, words.say("A group above the diagonal is deferred more than its share.")
    if len(places) > 4:
        some = "Of {n:,} groups, these are the three deferred most and the one deferred least."
        reading = joined(reading, words.say(some, n=len(places)))
        least = min(places[3:], key=lambda place: sum(row.groups[place].reject_rate.high or 1 for row in rows))
        places = [*places[:3], least]
    series = []
    for tone, place in zip(TONES, places, strict=False):
        points = line((row.achieved, row.groups[place].reject_rate.value) for row in rows)
        series.append(Series(words.group(rows[0].groups[place]), tone, points))
    even = Series("An even share", "guide", line([(0, 1), (1, 0)]))
    y = Axis.linear("Share of the group deferred", [0, 1], rate=True)
    return Plot("deferred-first", "Who is deferred first", reading, _coverage_axis(words), y, [*series, even])


def _deferred_groups(record: Record, words: PageWords) -> TableBlock | None:
    overall = record.policies["audited"].reject_rate.value
    if not record.groups or not overall:
        return None
    groups = sorted(record.groups, key=lambda group: -(group.reject_rate.low or 0))[:8]
    groups.sort(key=lambda group: -(group.reject_rate.value or 0))
    rates = [group.reject_rate for group in groups]
    columns = [
        table.texts("Group", map(words.group, groups)),
        table.rates("Deferred", rates),
        table.interval_bars("Likely range", rates, overall, rate=True),
    ]
    reading = "The upright line is the share of all {rows}, {share:percent}, deferred for any reason."
    return TableBlock(
        "deferred", "Groups that the audited rule defers most", columns, words.say(reading, share=overall)
    )


def _table(selective: Selective, words: PageWords) -> TableBlock:
    risks = table.rates if selective.risk == "error_rate" else table.amounts
    columns = table.filled(
        table.texts("Aim to decide", (percent(row.coverage) for row in selective.table)),
        table.numbers("Decided", (row.achieved for row in selective.table), rate=True),
        table.unless_withheld(risks(capital(_risk(selective, words)), (row.risk for row in selective.table))),
    )
    reading = words.say("Equally certain {rows} stay together, so more may be decided than aimed for.")
    return TableBlock("coverage", "The cost-based rule on its most certain share", columns, reading)


def _by_group(selective: Selective, words: PageWords) -> TableBlock | None:
    if not (places := _most_deferred(selective)):
        return None
    shown, rows = places[:_GROUPS_IN_TABLE], selective.table
    columns = [table.texts("Group", (words.group(rows[0].groups[place]) for place in shown))]
    for row in rows[1:6]:
        title = words.say("{share:percent} decided", share=row.coverage)
        columns.append(table.rates(title, (row.groups[place].reject_rate for place in shown)))
    some = words.say("The {shown} deferred most, of {n:,} groups; audit.json has all.", shown=len(shown), n=len(places))
    reading = "" if shown == places else some
    return TableBlock("coverage-groups", "Share of each group deferred", columns, reading, sortable=True)


def _guarantee(guarantee: Certificate | None, words: PageWords) -> list[Block]:
    if guarantee is None:
        return []
    promise = words.say("an error rate of at most {p:percent} among the {rows} decided", p=guarantee.max_error_rate)
    text = _certified(guarantee, promise, words) if guarantee.certified else _not_certified(guarantee, promise, words)
    blocks: list[Block] = [Heading("The guarantee"), Paragraph(text)]
    if guarantee.groups:
        blocks.append(_certified_groups(guarantee, words))
    elif guarantee.certified:
        blocks.append(caution(words.say("A guarantee for all {rows} together promises nothing for any one group.")))
    return [*blocks, aside(words.say("A guarantee holds only while new {rows} are like those it was certified on."))]


def _certified(guarantee: Certificate, promise: str, words: PageWords) -> str:
    overall = "Certified with {level:percent} confidence: {promise}."
    by_group = "Certified with {level:percent} confidence: {promise} in each group."
    text = words.say(by_group if guarantee.groups else overall, level=guarantee.confidence, promise=promise)
    decided = "Of the {n:rows} set aside for it, {share:percent.2} are decided."
    return joined(text, words.say(decided, n=guarantee.rows, share=guarantee.coverage))


def _not_certified(guarantee: Certificate, promise: str, words: PageWords) -> str:
    some = sum(group.certified for group in guarantee.groups)
    groups = words.say_counted("{n} group", "{n:,} groups", some)
    nowhere = "The {n:rows} set aside for it cannot certify {promise}."
    partly = "The {n:rows} set aside for it cannot certify {promise} in every group, only in {groups} of those shown."
    text = words.say(partly if some else nowhere, n=guarantee.rows, promise=promise, groups=groups)
    text = joined(text, sentence(capital(guarantee.reason or "")))
    if not guarantee.rows_needed or f"{guarantee.rows_needed:,}" in text:
        return text
    overall = "Even with no error, it takes {n:,} decided {rows}."
    by_group = "Even with no error, it takes {n:,} decided {rows} in each group."
    return joined(text, words.say(by_group if guarantee.groups else overall, n=guarantee.rows_needed))


def _certified_groups(guarantee: Certificate, words: PageWords) -> TableBlock:
    groups = sorted(guarantee.groups, key=lambda group: (group.certified, group.coverage))
    results = (("Certified", "pass") if group.certified else ("Not certified", "inconclusive") for group in groups)
    columns = [
        table.texts("Group", map(words.group, groups)),
        table.badges("Result", results),
        table.counts("Set aside", (group.rows for group in groups)),
        table.numbers("Decided", (group.coverage for group in groups), rate=True),
    ]
    reading = words.say("In a group that is not certified, all are deferred.")
    return TableBlock("guarantee", "The guarantee, group by group", columns, reading, sortable=True)
