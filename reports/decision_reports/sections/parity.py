"""What equal treatment would cost, and who would pay."""

import math

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.parity import Parity, ParityGroup, PricedRule
from decision_lib.text.numerals import number, percent
from decision_lib.text.rules import SCALES
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Section, aside, caution, for_analyst, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import Plot, Point, Series, estimates, heights, upright
from decision_reports.sections.gates import RESULTS, measured
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords

_LAW = (
    "A rule that reads a protected attribute is unlawful in some places and for some decisions, even where it is meant "
    "to make treatment equal. Take advice before you use thresholds by group. The audit never chooses them "
    "unless it is told to."
)
_AT_THE_LIMIT = (
    "Both rules are fitted to reach the limits on the validation {rows}, so on others they land a little to either "
    "side."
)
_KEYS = "“rule: parity” in the spec chooses them. To pass with room to spare, give the limit a stricter “aim”."


def section(record: Record, words: PageWords) -> Section | None:
    if (parity := record.parity) is None:
        return None
    blocks = [_rules(parity, words), caution(words.say(_LAW)), _groups(parity, words), _curve(parity, words)]
    blocks.append(aside(words.say(_AT_THE_LIMIT)) if parity.by_group and parity.varied else None)
    blocks.append(for_analyst(words.say(_KEYS)) if parity.by_group else None)
    return Section("parity", tr("The price of equal treatment"), _conclusion(record, parity, words), present(blocks))


def _conclusion(record: Record, parity: Parity, words: PageWords) -> list[str]:
    said = [finding.message for finding in record.findings if finding.code == "conflicting_gates"]
    if parity.by_group is None:
        return said
    said += _prices(parity, parity.by_group, words)
    if broken := [words.limit(gate) for gate in parity.by_group.gates if gate.status == "fail"]:
        said.append(words.say("On the audited {rows}, that rule still breaks {limits:quoted_list.3}.", limits=broken))
    if left_out := [words.group(group) for group in parity.groups if not group.own_threshold]:
        text = "The fit leaves out {groups:quoted_list.3}, for want of validation {rows}."
        said.append(words.say(text, groups=left_out))
    more = [words.group(group) for group in parity.groups if group.threshold < parity.common_threshold]
    less = [words.group(group) for group in parity.groups if group.threshold > parity.common_threshold]
    said += [words.say("The rule by group acts more often on {groups:quoted_list.3}.", groups=more)] if more else []
    return said + (
        [words.say("The rule by group acts less often on {groups:quoted_list.3}.", groups=less)] if less else []
    )


def _prices(parity: Parity, by_group: PricedRule, words: PageWords) -> list[str]:
    if by_group.price.value is None:
        return [words.say("What equal treatment costs can be measured only once outcomes are known.")]
    if all(group.threshold == parity.common_threshold for group in parity.groups) and not by_group.price.value:
        return [words.say("Among the groups that could be fitted, the cost-based threshold already meets the limits.")]
    text = "Thresholds by {by:grouping}, fitted to make treatment equal, add {price:per_row}."
    said = [words.say(text, by=parity.by, price=by_group.price)]
    if parity.single:
        return [*said, words.say("One threshold for everyone would add {price:per_row}.", price=parity.single.price)]
    return [*said, words.say("No single threshold for everyone meets the limits.")] if parity.varied else said


def _threshold(value: float, parity: Parity) -> str:
    if math.isinf(value):
        return tr("always acts" if value < 0 else "never acts")
    return percent(value, 4) if parity.scale == "probability" else number(value, 4)


def _rules(parity: Parity, words: PageWords) -> Block | None:
    rules: dict[str, PricedRule] = {}
    if parity.by_group:
        rules[words.say("Thresholds by {by:grouping}", by=parity.by)] = parity.by_group
    if parity.single:
        rules[words.say("One for everyone: {at}", at=_threshold(parity.single.threshold, parity))] = parity.single
    if not rules:
        return None
    results = list(zip(*(rule.gates for rule in rules.values()), strict=True))
    columns = [table.texts("", [words.say("Extra cost, {each}"), *(words.limit(gates[0]) for gates in results)])]
    for title, rule in rules.items():
        cells = [(measured(gate), tr(RESULTS[gate.status])) for gate in rule.gates]
        judged = [cell._replace(notes=[*cell.notes, result]) for cell, result in cells]
        columns.append(TableColumn(title, [table.estimate_cell(rule.price), *judged]))
    text = (
        "Thresholds are on {scale}. The extra cost is against {common} for everyone, which the costs alone would set."
    )
    reading = words.say(text, scale=tr(SCALES[parity.scale]), common=_threshold(parity.common_threshold, parity))
    return TableBlock("parity-rules", tr("On the audited rows"), columns, reading)


def _groups(parity: Parity, words: PageWords) -> Block | None:
    if not (groups := parity.groups):
        return None
    common = [words.say("the common one")]
    thresholds = [TableCell(_threshold(g.threshold, parity), [] if g.own_threshold else common) for g in groups]
    columns = [
        table.levels(groups, words),
        table.counts(capital(words.rows), (group.rows for group in groups)),
        TableColumn(tr("Threshold"), thresholds),
        *(TableColumn(words.metric(key), [_change(g, key, words) for g in groups]) for key in groups[0].rates),
        table.amounts(tr("Extra cost"), (group.extra_cost for group in groups), words.each),
    ]
    reading = words.say("Whether a group gains by being acted on more depends on the action.")
    return TableBlock("parity-groups", tr("Who gains and who loses"), columns, reading, sortable=True)


def _change(group: ParityGroup, metric: str, words: PageWords) -> TableCell:
    own = group.rates[metric]
    return TableCell(
        words.say("{after:rate}", **dict(own)), [words.say("from {before:rate}", **dict(own))], own.after.value
    )


def _curve(parity: Parity, words: PageWords) -> Plot | None:
    if not (parity.curve and (gate := parity.varied) and parity.free_spread is not None):
        return None
    prices = {point.allowed: point.price for point in parity.curve}
    if parity.by_group and parity.by_group.price.value:
        prices[gate.limit if gate.aim is None else gate.aim] = parity.by_group.price
    points = sorted([*estimates(prices.items()), Point(parity.free_spread, 0)], key=lambda point: point.x)
    if gate.compare == "gap":
        scale, allowed = 100, "{metric:metric}: the gap allowed, in points"
        text = "With no limit, the gap among the fitted groups was {free:points.2} on the validation {rows}."
    else:
        scale, allowed = 1, "{metric:metric}: the ratio required"
        text = "With no limit, the ratio among the fitted groups was {free:share} on the validation {rows}."
    price = Series(tr("Extra cost"), "main", [point._replace(x=scale * point.x) for point in points], "joined")
    along = [scale * gate.limit, *(point.x for point in price.points)]
    x = Axis.linear(words.say(allowed, metric=gate.metric), along, rate=gate.compare == "ratio")
    y = Axis.linear(words.say("Extra cost, {each}"), [0, *heights(price)])
    reading = words.say(text, free=parity.free_spread)
    return Plot(
        "parity",
        tr("What a looser or a stricter limit would cost"),
        reading,
        x,
        y,
        [price, upright(tr("The limit"), "guide", scale * gate.limit, y)],
    )
