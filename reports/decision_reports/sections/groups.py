"""Who bears the cost, the errors and the deferrals."""

from collections.abc import Sequence

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.figures import Group
from decision_lib.record.withholding import Part, Redaction
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.attention import worst_served
from decision_reports.blocks import Block, Fold, Section, aside, caution, folded, present
from decision_reports.comparing import is_todays_rule, point
from decision_reports.table import TableBlock, TableColumn
from decision_reports.words import PageWords, sentence

_SHORTAGES = {
    "subjects": "A group also counts as small if it has fewer than {least:,} subjects.",
    "outcomes": "A group also counts as small if outcomes are known for fewer than {least:,}.",
}
_PARTS: dict[Part, str] = {
    "small_actions": "the figures of rare actions",
    "rates": "the rule's error rates",
    "comparisons": "the comparisons with variants of the rule",
    "logged": "the events by what was done at the time",
    "distances": "the figures by distance from the known {rows}",
    "distances_outside": "the figures by distance outside the domain",
    **dict.fromkeys(("reliability", "histogram", "curve", "coverage"), "some charts of the predictions"),
}


def section(record: Record, words: PageWords) -> Section | None:
    title, redaction = tr("Who bears the cost"), record.redaction
    withheld = _withheld(redaction, words) if redaction else ""
    if not record.groups:
        return Section("groups", title, [withheld]) if withheld else None
    groupings: dict[tuple[str, ...], list[Group]] = {}
    for group in record.groups:
        groupings.setdefault(group.by, []).append(group)
    blocks: list[Block | None] = [caution(withheld)] if withheld else []
    for index, groups in enumerate(groupings.values()):
        main, more = _grouping(f"groups-{index}", sorted(groups, key=_worst_first), record, words)
        if index and len(groups[0].by) > 1:
            blocks.append(Fold(main.title, [main, *more]))
        else:
            blocks += [main, folded(words.say("More figures by {by:grouping}", by=groups[0].by), *more)]
    chance = words.say(
        "Among many groups a few stand out by chance alone. The conclusion above allows for that, and the tables' "
        "intervals do not. A higher cost may reflect a group's own risk, not its treatment by the rule."
    )
    conclusion = _conclusion(record, bool(redaction and redaction.groups), words)
    return Section("groups", title, conclusion, present([*blocks, aside(chance)]))


def _withheld(redaction: Redaction, words: PageWords) -> str:
    groups = words.count_groups(redaction.groups)
    text = (
        "This copy withholds {groups}: those under {least:rows}, and enough others that subtraction reveals none. "
        "They still count in every total and in the verdict."
    )
    said = [text] * bool(redaction.groups) + [_SHORTAGES[shortage] for shortage in redaction.shortages]
    if parts := list(dict.fromkeys(words.say(_PARTS[part]) for part in redaction.parts)):
        said.append("So that a few {rows} cannot be picked out, this copy lacks {parts:list}.")
    return joined(*(words.say(each, groups=groups, least=redaction.min_group_rows, parts=parts) for each in said))


def _worst_first(group: Group) -> tuple[bool, float]:
    return group.cost.value is None, -(group.cost.value or 0)


def _conclusion(record: Record, withheld: bool, words: PageWords) -> list[str]:
    if record.policies["audited"].cost.value is None:
        return [words.say("Without outcomes, groups can be compared only by how they are treated.")]
    worst = [finding.message] if (finding := worst_served(record)) and finding.code != "group_worse_off" else []
    return [*worst, *_against_today(record, withheld, words), _against_average(record, withheld, words)]


def _against_today(record: Record, withheld: bool, words: PageWords) -> list[str]:
    if is_todays_rule(record) or not any(group.saving and group.saving.value is not None for group in record.groups):
        return []
    if losers := [words.group(group) for group in record.groups if group.worse_off]:
        return [words.say("Against today's rule, the cost clearly rises for {groups:quoted_list.3}.", groups=losers)]
    if withheld:
        return [words.say("No group shown is clearly worse off than under today's rule.")]
    return [words.say("No group is clearly worse off than under today's rule.")]


def _against_average(record: Record, withheld: bool, words: PageWords) -> str:
    overall = record.policies["audited"].cost
    if overall.bounds_only:
        return words.say("The overall cost has only bounds, so no group is set against the average.")
    dearer = [group for group in record.groups if group.above_average]
    if not dearer and withheld:
        return words.say("In no group shown is the cost clearly above the average.")
    if not dearer:
        return words.say("In no group is the cost clearly above the average.")
    top = max(dearer, key=lambda group: group.cost.low or 0)
    one = "The cost is clearly above average for “{top:group}”: {cost:per_row}, against {overall:value} overall."
    many = (
        "The cost is clearly above average in {n:,} of {among:,} groups, most surely for “{top:group}”: "
        "{cost:per_row}, against {overall:value} overall."
    )
    return words.say(
        many if dearer[1:] else one, n=len(dearer), among=len(record.groups), top=top, cost=top.cost, overall=overall
    )


def _grouping(
    table_id: str, groups: Sequence[Group], record: Record, words: PageWords
) -> tuple[TableBlock, list[TableBlock]]:
    name = words.grouping(groups[0].by)
    levels = table.levels(groups, words)
    costs, overall = [group.cost for group in groups], point(record.policies["audited"].cost)
    measured = record.policies["audited"].cost.value is not None
    compared = measured and not is_todays_rule(record)
    columns = table.filled(
        levels,
        table.counts(capital(words.rows), (group.rows for group in groups)),
        table.amounts(tr("Cost"), costs, words.each) if measured else None,
        table.interval_bars(tr("Likely cost"), costs, overall),
        table.amounts(tr("Saving"), (group.saving for group in groups), tr("against today's rule"))
        if compared
        else None,
        table.rates(words.metric("action_rate"), (group.action_rate for group in groups)),
        table.unless_withheld(_errors(groups, words)) if measured and not record.decision.has_tiers else None,
        *(() if measured else _outlook(groups, record, words)),
        table.rates_if_any(words.metric("reject_rate"), [group.reject_rate for group in groups]),
    )
    reading = "" if overall is None else words.say("The upright line is the cost over all {rows}.")
    title = words.say_counted("By {name} ({n} group)", "By {name} ({n:,} groups)", len(groups), name=name)
    checked, favours = sentence(capital(record.calibration.checked)), words.say("A negative figure favours that model.")
    more = (
        TableBlock(f"{table_id}-{key}", words.say(heading, name=name), [levels, *extra], note, sortable=True)
        for key, heading, extra, note in (
            ("errors", "Errors and treatment, by {name}", _treatment(groups, words), ""),
            ("calibration", "Calibration, by {name}", _calibration(groups, words), checked),
            ("models", "Extra cost of other models, by {name}", _challengers(groups, words), favours),
        )
        if extra
    )
    order = tr("Highest cost first.") if measured else ""
    return TableBlock(table_id, title, columns, reading, sortable=True, order=order), list(more)


def _outlook(groups: Sequence[Group], record: Record, words: PageWords) -> list[TableColumn]:
    other = words.say("than by {other:policy}", other="current" if "current" in record.policies else "naive")
    return [
        table.rates(tr("Decided otherwise"), (group.changed for group in groups), other),
        table.numbers(
            tr("Expected saving"), (group.expected_saving for group in groups), note=tr("from the forecast alone")
        ),
    ]


def _errors(groups: Sequence[Group], words: PageWords) -> TableColumn:
    """Of a rare event, the error rate is lowest where the rule misses every one. So the miss rate leads."""
    if groups[0].service_level:
        return table.rates(tr("Service level"), (group.service_level for group in groups), tr("delivered"))
    if groups[0].false_negative_rate:
        misses = (group.false_negative_rate for group in groups)
        return table.rates(words.metric("false_negative_rate"), misses, _among(groups))
    return table.rates(words.metric("error_rate"), (group.error_rate for group in groups))


def _among(groups: Sequence[Group]) -> str:
    return tr("of those decided") if any(group.recall and group.reject_rate.value for group in groups) else ""


def _treatment(groups: Sequence[Group], words: PageWords) -> list[TableColumn]:
    among = _among(groups)
    relative = (table.uncounted(group.relative_action_rate) for group in groups)

    def rate(metric: str, note: str = "") -> TableColumn | None:
        column = table.rates(words.metric(metric), (getattr(group, metric) for group in groups), note)
        return table.unless_withheld(column)

    return table.filled(
        rate("recall"),
        rate("precision"),
        rate("false_positive_rate", among),
        rate("error_rate", among) if groups[0].false_negative_rate else None,
        table.rates(tr("Acted on"), relative, tr("relative to the highest group")),
        table.numbers(
            tr("Service level"), (group.promised_service_level for group in groups), rate=True, note=tr("promised")
        ),
        rate("shortfall_rate"),
        table.numbers(tr("Average amount"), (group.mean_quantity for group in groups)),
        table.rates_if_any(words.metric("flag_rate"), [group.flag_rate for group in groups]),
    )


def _calibration(groups: Sequence[Group], words: PageWords) -> list[TableColumn]:
    checks = [group.calibration for group in groups]
    return table.filled(
        table.numbers(tr("Predicted"), (check.predicted if check else None for check in checks), rate=True),
        table.rates(tr("Observed"), (check.observed if check else None for check in checks)),
        table.badges(
            tr("Result"), ((tr("Miscalibrated"), "warning") if c and c.miscalibrated else ("", "") for c in checks)
        ),
        table.amounts(tr("Its own recalibration would save"), (c.saving if c else None for c in checks), words.each),
    )


def _challengers(groups: Sequence[Group], words: PageWords) -> list[TableColumn]:
    names = dict.fromkeys(name for group in groups for name in group.challengers)
    return [table.amounts(name, [group.challengers.get(name) for group in groups], words.each) for name in names]
