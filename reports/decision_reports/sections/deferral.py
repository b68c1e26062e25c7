"""What is gained by handing doubtful rows to a person, and on whom that falls."""

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.decision import Caseload, Certificate, Selective
from decision_lib.text.numerals import count, percent, value
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Heading, Paragraph, Section, aside, caution, folded, paired, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import TONES, Plot, Series, estimates, heights, line, upright
from decision_reports.comparing import say_saving
from decision_reports.table import TableBlock
from decision_reports.words import PageWords, sentence

_GROUPS_IN_TABLE = 30


def section(record: Record, words: PageWords) -> Section | None:
    if (selective := record.selective) is None:
        return None
    title = tr("Deferring to a person")
    if record.decision.has_tiers and not selective.caseload:  # the charts are of an error rate
        return Section("deferral", title, [words.say("No {row} is deferred for low confidence.")])
    charts = (
        None if record.decision.has_tiers else paired(_curve(record, selective, words), _who(record, selective, words))
    )
    figures = [_table(selective, words), _by_group(selective, words)] if charts else []
    if not selective.caseload:
        unpriced = aside(words.say("To price deferral, give its cost under “abstain” in the spec."))
        what_if = folded(tr("What deferring would do"), charts, *figures, unpriced)
        return Section("deferral", title, _if_deferred(selective, words), present([what_if]))
    blocks = [
        charts,
        _deferred_groups(record, words),
        folded(tr("The figures behind the charts"), *figures),
        *_guarantee(selective.guarantee, words),
    ]
    return Section("deferral", title, _caseload(record, selective.caseload, words), present(blocks))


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


def _caseload(record: Record, caseload: Caseload, words: PageWords) -> list[str]:
    if not caseload.rate.value:
        return [words.say("The rule may defer doubtful {rows} to a person, but defers none of these.")]
    undated = "{share:rate_and_interval} of {rows} go to a person as too doubtful."
    daily = "{share:rate_and_interval} of {rows} go to a person as too doubtful, about {per_day:number.2} a day."
    share = words.say(undated if caseload.per_day is None else daily, share=caseload.rate, per_day=caseload.per_day)
    said, in_all = [share], record.policies["audited"].reject_rate
    if caseload.saving.value is not None:
        said.append(say_saving(tr("Deferring them"), caseload.saving, tr("deciding them all"), words))
    if value(in_all, rate=True) != value(caseload.rate, rate=True):
        said.append(words.say("With those outside the domain, {share:rate} are not decided.", share=in_all))
    return said


def _coverage_axis(words: PageWords) -> Axis:
    return Axis.linear(words.say("Share of {rows} decided, most certain first"), [0, 1], rate=True)


def _decided(record: Record) -> float:
    return 1 - (record.policies["audited"].reject_rate.value or 0)


def _curve(record: Record, selective: Selective, words: PageWords) -> Plot | None:
    curve = Series(tr("Deferring the least certain"), "other", line((p.coverage, p.risk) for p in selective.curve))
    marks = Series("", "other", estimates((row.achieved or 0, row.risk) for row in selective.table), "dots")
    if not marks.points:
        return None
    # The rule's cost counts its fees, so it has a place on the chart only where it pays none.
    audited, of_errors = record.policies["audited"], selective.risk == "error_rate"
    own = audited.error_rate if of_errors else audited.cost if _decided(record) == 1 else None
    rule = Series(tr("The audited rule"), "main", estimates([(_decided(record), own)]), "dots")
    # The first few rows can err at any rate, and would set the scale.
    steady = [point.y for point in curve.points if point.x >= 0.1]
    title = words.say("{risk:capital} among those decided", risk=_risk(selective, words))
    y = Axis.linear(title, [0, *steady, *heights(marks, rule)], rate=of_errors)
    series = [rule if rule.points else upright(rule.label, "main", _decided(record), y), marks, curve]
    reading = words.say(
        "The curve supposes that the cost-based rule defers by certainty alone, so the audited rule may lie off it. "
        "The more it rises to the right, the better the model knows which are the hard ones."
    )
    if selective.area is not None:
        reading = joined(reading, words.say("The area under it is {area:number.2}.", area=selective.area))
    return Plot("coverage", tr("Does deciding fewer help?"), reading, _coverage_axis(words), y, series)


def _most_deferred(selective: Selective) -> list[int]:
    """Return the groups' places in each row, by how surely they are deferred along the whole curve."""
    rows = selective.table
    places = range(min((len(row.groups) for row in rows), default=0))
    return sorted(places, key=lambda place: -sum(row.groups[place].reject_rate.low or 0 for row in rows))


def _who(record: Record, selective: Selective, words: PageWords) -> Plot | None:
    if not (places := _most_deferred(selective)):
        return None
    rows, reading = (
        selective.table,
        words.say(
            "The lines suppose deferring by certainty alone; the dots show the audited rule. A group above the "
            "diagonal is deferred more than its share."
        ),
    )
    if len(places) > 4:
        some = "Of {n:,} groups, these are the three deferred most and the one deferred least."
        reading = joined(reading, words.say(some, n=len(places)))
        least = min(places[3:], key=lambda place: sum(row.groups[place].reject_rate.high or 1 for row in rows))
        places = [*places[:3], least]
    series, deferred = [], {group.key: group.reject_rate.value for group in record.groups}
    for tone, place in zip(TONES, places, strict=False):
        group, points = rows[0].groups[place], line((row.achieved, row.groups[place].reject_rate.value) for row in rows)
        series.append(Series("", tone, line([(_decided(record), deferred.get(group.key))]), "dots"))
        series.append(Series(words.group(group), tone, points))
    even = Series(tr("An even share"), "guide", line([(0, 1), (1, 0)]))
    y = Axis.linear(tr("Share of the group deferred"), [0, 1], rate=True)
    return Plot("deferred-first", tr("Who is deferred first"), reading, _coverage_axis(words), y, [*series, even])


def _deferred_groups(record: Record, words: PageWords) -> TableBlock | None:
    overall = record.policies["audited"].reject_rate.value
    if not record.groups or not overall:
        return None
    groups = sorted(record.groups, key=lambda group: -(group.reject_rate.low or 0))[:8]
    groups.sort(key=lambda group: -(group.reject_rate.value or 0))
    rates = [group.reject_rate for group in groups]
    columns = [
        table.texts(tr("Group"), map(words.group, groups)),
        table.rates(tr("Deferred"), rates),
        table.interval_bars(tr("Likely range"), rates, overall, rate=True),
    ]
    reading = "The upright line is the share of all {rows}, {share:percent}, deferred for any reason."
    return TableBlock(
        "deferred", tr("Groups that the audited rule defers most"), columns, words.say(reading, share=overall)
    )


def _table(selective: Selective, words: PageWords) -> TableBlock:
    risks = table.rates if selective.risk == "error_rate" else table.amounts
    columns = table.filled(
        table.texts(tr("Aim to decide"), (percent(row.coverage) for row in selective.table)),
        table.numbers(tr("Decided"), (row.achieved for row in selective.table), rate=True),
        table.unless_withheld(risks(capital(_risk(selective, words)), (row.risk for row in selective.table))),
    )
    reading = words.say("Equally certain {rows} stay together, so more may be decided than aimed for.")
    return TableBlock("coverage", tr("The cost-based rule on its most certain share"), columns, reading)


def _by_group(selective: Selective, words: PageWords) -> TableBlock | None:
    if not (places := _most_deferred(selective)):
        return None
    shown, rows = places[:_GROUPS_IN_TABLE], selective.table
    columns = [table.texts(tr("Group"), (words.group(rows[0].groups[place]) for place in shown))]
    for row in rows[1:6]:
        title = words.say("{share:percent} decided", share=row.coverage)
        columns.append(table.rates(title, (row.groups[place].reject_rate for place in shown)))
    some = words.say("The {shown} deferred most, of {n:,} groups; audit.json has all.", shown=len(shown), n=len(places))
    reading = "" if shown == places else some
    return TableBlock("coverage-groups", tr("Share of each group deferred"), columns, reading, sortable=True)


def _guarantee(guarantee: Certificate | None, words: PageWords) -> list[Block]:
    if guarantee is None:
        return []
    promise = words.say("an error rate of at most {p:percent} among the {rows} decided", p=guarantee.max_error_rate)
    text = _certified(guarantee, promise, words) if guarantee.certified else _not_certified(guarantee, promise, words)
    blocks: list[Block] = [Heading(tr("The guarantee")), Paragraph(text)]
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
    groups = words.count_groups(some)
    nowhere = "The {n:rows} set aside for it cannot certify {promise}."
    partly = "The {n:rows} set aside for it cannot certify {promise} in every group, only in {groups} of those shown."
    text = words.say(partly if some else nowhere, n=guarantee.rows, promise=promise, groups=groups)
    text = joined(text, sentence(capital(guarantee.reason or "")))
    if not guarantee.rows_needed or count(guarantee.rows_needed) in text:
        return text
    overall = "Even with no error, it takes {n:,} decided {rows}."
    by_group = "Even with no error, it takes {n:,} decided {rows} in each group."
    return joined(text, words.say(by_group if guarantee.groups else overall, n=guarantee.rows_needed))


def _certified_groups(guarantee: Certificate, words: PageWords) -> TableBlock:
    groups = sorted(guarantee.groups, key=lambda group: (group.certified, group.coverage))
    results = (
        (tr("Certified"), "pass") if group.certified else (tr("Not certified"), "inconclusive") for group in groups
    )
    columns = [
        table.texts(tr("Group"), map(words.group, groups)),
        table.badges(tr("Result"), results),
        table.counts(tr("Set aside"), (group.rows for group in groups)),
        table.numbers(tr("Decided"), (group.coverage for group in groups), rate=True),
    ]
    reading = words.say("In a group that is not certified, all are deferred.")
    return TableBlock("guarantee", tr("The guarantee, group by group"), columns, reading, sortable=True)
