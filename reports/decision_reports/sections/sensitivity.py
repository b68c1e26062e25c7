"""How far the answer depends on costs that nobody knows exactly."""

from decision_lib.record import Record
from decision_lib.record.decision import BreakEven, FeeRow, Sensitivity, SensitivityRow
from decision_lib.text.numerals import number, percent
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Paragraph, Position, Section, Slider, paired, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import Plot, Series, heights, level, line, upright
from decision_reports.comparing import baseline, is_todays_rule, on_fewer_rows
from decision_reports.table import TableBlock
from decision_reports.words import PageWords, capital, joined

_MARGINS = {
    ("stops", "lower"): "The audited rule stops being cheaper than {other} if {cost} is {gap} lower than stated.",
    ("stops", "higher"): "The audited rule stops being cheaper than {other} if {cost} is {gap} higher than stated.",
    ("stops", "times"): "The audited rule stops being cheaper than {other} if {cost} is {k} times as high as stated.",
    ("starts", "lower"): "The audited rule starts being cheaper than {other} if {cost} is {gap} lower than stated.",
    ("starts", "higher"): "The audited rule starts being cheaper than {other} if {cost} is {gap} higher than stated.",
    ("starts", "times"): "The audited rule starts being cheaper than {other} if {cost} is {k} times as high as stated.",
}


def section(record: Record, words: PageWords) -> Section:
    title, sensitivity = "If the costs are different", record.sensitivity
    if record.redaction and "comparisons" in record.redaction.parts:
        return Section("sensitivity", title, [words.say("The figures at other costs are withheld from this copy.")])
    if sensitivity is None or not sensitivity.table or record.policies["audited"].cost.value is None:
        return Section("sensitivity", title, [words.say("Other costs can be tried only where outcomes are known.")])
    compared = baseline(record)
    against = compared[0] if compared and not is_todays_rule(record) else ""
    bounded = {key for key, other in record.policies.items() if other.difference and other.difference.bounds_only}
    evens = [even for even in sensitivity.break_even if even.against != "current" or against]
    evens = [even for even in evens if even.against not in bounded]
    lead = next((even for even in evens if even.against == against), None)
    conclusion = [_margin(lead, sensitivity, words)] if lead else []
    conclusion += _if_halved_or_doubled(sensitivity, words)
    ranges = [_holds(even, sensitivity, words) for even in evens]
    varied = "The cost ratio is {ratio}, stated as {stated:number}. Only {cost} is varied here."
    if (stated := sensitivity.stated_ratio) is None:
        varied = "The cost ratio is {ratio}. Only {cost} is varied here."
    reading = joined(_reading(sensitivity, words), *on_fewer_rows(record, words))
    blocks = [
        Paragraph(words.say(varied, ratio=sensitivity.ratio_of, stated=stated, cost=sensitivity.varies)),
        Bullets(ranges) if ranges else None,
        _slider(sensitivity, against, reading, words),
        _table(sensitivity, against, reading, words),
        *_fees(sensitivity, words),
        paired(_cost_curve(record, words), _decision_curve(record, words)),
    ]
    fallback = words.say("Which rule is cheapest depends on the ratio of the costs.")
    return Section("sensitivity", title, conclusion or [fallback], present(blocks))


def _margin(even: BreakEven, sensitivity: Sensitivity, words: PageWords) -> str:
    """Say how wrong the stated cost would have to be to change which of two rules is cheaper."""
    other, factor = words.policy(even.against), even.low_factor or even.high_factor
    if factor is None:
        always = "Whatever {cost} is, the audited rule is cheaper than {other}."
        never = "Whatever {cost} is, the audited rule is no cheaper than {other}."
        return words.say(always if even.ever else never, cost=sensitivity.varies, other=other)
    turn = "stops" if (factor < 1) == bool(even.low_factor) else "starts"
    text = _MARGINS[turn, "lower" if factor < 1 else "higher" if factor < 2 else "times"]
    return words.say(text, other=other, cost=sensitivity.varies, gap=percent(abs(factor - 1), 2), k=number(factor, 2))


def _if_halved_or_doubled(sensitivity: Sensitivity, words: PageWords) -> list[str]:
    rows = {row.factor: row for row in sensitivity.table}
    half, double = rows.get(0.5), rows.get(2)
    if half is None or double is None or half.changed is None:
        return []
    if half.mean_quantity is None:
        text = "Halving {cost} would change {half:percent.2} of the decisions, and doubling it {double:percent.2}."
        return [words.say(text, cost=sensitivity.varies, half=half.changed, double=double.changed)]
    text = (
        "If {cost} were halved, the amount to provide would be {half:number} on average, "
        "and if it were doubled {double:number}."
    )
    return [words.say(text, cost=sensitivity.varies, half=half.mean_quantity, double=double.mean_quantity)]


def _holds(even: BreakEven, sensitivity: Sensitivity, words: PageWords) -> str:
    relative = sensitivity.stated_ratio is None
    low, high = (even.low_factor, even.high_factor) if relative else (even.low_ratio, even.high_ratio)
    if not even.ever:
        text = "At no cost ratio is the audited rule cheaper than {other:policy}."
    elif not low and high is None:
        text = "The audited rule is cheaper than {other:policy} at any cost ratio."
    elif not low:
        text = "The audited rule is cheaper than {other:policy} if the true cost ratio is below {end}."
    elif high is None:
        text = "The audited rule is cheaper than {other:policy} if the true cost ratio is above {end}."
    else:
        text = "The audited rule is cheaper than {other:policy} if the true cost ratio is between {start} and {end}."
    end = words.say("{x} times the stated one" if relative else "{x}", x=number(low if high is None else high, 2))
    return words.say(text, other=even.against, start=number(low, 2), end=end)


def _ratio(row: SensitivityRow, words: PageWords) -> str:
    if row.ratio is None:
        return words.say("as stated" if row.factor == 1 else "{factor:number} × stated", factor=row.factor)
    return words.say("{ratio:number} (as stated)" if row.factor == 1 else "{ratio:number}", ratio=row.ratio)


def _sets_amounts(sensitivity: Sensitivity) -> bool:
    return any(row.mean_quantity is not None for row in sensitivity.table)


def _threshold(row: SensitivityRow) -> float | None:
    """A threshold on a chance is of no use where the model gives none."""
    never_pays = row.threshold is None and row.ratio and row.action_rate == 0
    return None if row.cost is None else 1.0 if never_pays else row.threshold


def _changed(row: SensitivityRow) -> float | None:
    """Nearly every amount changes with the ratio, which says nothing."""
    return row.changed if row.mean_quantity is None else None


def _slider(sensitivity: Sensitivity, against: str, reading: str, words: PageWords) -> Slider:
    def position(row: SensitivityRow) -> Position:
        costs = [(words.say("Cost of {rule:policy}", rule=key), row.policies.get(key)) for key in ("audited", against)]
        amounts = [*costs, ("Cost of a retuned rule", row.cost), ("Its average amount", row.mean_quantity)]
        shares = [
            ("Its service level" if _sets_amounts(sensitivity) else "Its threshold", _threshold(row)),
            ("Share it acts on", row.action_rate),
            ("Decisions it changes", _changed(row)),
        ]
        facts = [Fact(label, number(x)) for label, x in amounts if x is not None]
        facts += [Fact(label, percent(x)) for label, x in shares if x is not None]
        return Position(_ratio(row, words), facts)

    rows = sensitivity.table
    start = min(range(len(rows)), key=lambda index: abs(rows[index].factor - 1))
    return Slider("Suppose the true cost ratio is", [*map(position, rows)], start, reading)


def _reading(sensitivity: Sensitivity, words: PageWords) -> str:
    costs = "Costs are in {each}, priced at that ratio." if words.unit else "Costs are {each}, priced at that ratio."
    retuned = words.say(
        "The retuned rule is the cost-based rule for that ratio, within the same capacity, and with no deferral."
        if sensitivity.within_caps
        else "The retuned rule is the cost-based rule for that ratio, with no cap and no deferral."
    )
    return joined(words.say(costs), retuned if any(row.cost is not None for row in sensitivity.table) else "")


def _table(sensitivity: Sensitivity, against: str, reading: str, words: PageWords) -> TableBlock:
    rows, best = sensitivity.table, "retuned rule"
    threshold = "Service level" if _sets_amounts(sensitivity) else "Threshold"
    columns = table.filled(
        table.texts("Cost ratio", (_ratio(row, words) for row in rows)),
        *(
            table.numbers("Cost", (row.policies.get(key) for row in rows), note=words.policy(key))
            for key in ("audited", against)
        ),
        table.numbers("Cost", (row.cost for row in rows), note=best),
        table.numbers(threshold, map(_threshold, rows), rate=True, note=best),
        table.numbers("Acted on", (row.action_rate for row in rows), rate=True, note=best),
        table.numbers("Average amount", (row.mean_quantity for row in rows), note=best),
        table.numbers("Decisions changed", map(_changed, rows), rate=True, note=best),
    )
    reading = joined(reading, words.say("These figures, and the ranges above, carry no interval."))
    stated = next((index for index, row in enumerate(rows) if row.factor == 1), None)
    return TableBlock("ratios", "The answer at other cost ratios", columns, reading, emphasised=stated)


def _fees(sensitivity: Sensitivity, words: PageWords) -> list[Block]:
    if not (rows := sensitivity.fees):
        return []

    def fee(row: FeeRow) -> str:
        if row.fee is None:
            return words.say("as stated" if row.factor == 1 else "{factor:number} × stated", factor=row.factor)
        return words.say("{fee:amount} (as stated)" if row.factor == 1 else "{fee:amount}", fee=row.fee)

    columns = table.filled(
        table.texts("Fee", map(fee, rows)),
        table.numbers("Cost", (row.audited for row in rows), note=words.policy("audited")),
        table.numbers("Cost", (row.cost for row in rows), note="retuned for that fee"),
        table.numbers("Deferred", (row.reject_rate for row in rows), rate=True, note="retuned for that fee"),
    )
    stated, reading = [row.factor for row in rows].index(1), _fee_margin(sensitivity.fee_break_even, words)
    return [TableBlock("fees", "The answer at other fees for deferring", columns, reading, emphasised=stated)]


def _fee_margin(even: BreakEven | None, words: PageWords) -> str:
    if even is None or (even.ever and even.high_factor is None):
        return ""
    if not even.ever:
        return words.say("Deferring these {rows} would not pay even without a fee.")
    if even.high_ratio is None:
        return words.say("Deferring these {rows} pays up to {k:number.2} times the stated fee.", k=even.high_factor)
    return words.say("Deferring these {rows} pays up to a fee of {fee:amount}.", fee=even.high_ratio)


def _threshold_axis(record: Record, thresholds: list[float]) -> Axis:
    """Thresholds for rare events are tiny, and a linear axis would press them against zero."""
    if "bayes" not in record.policies:
        return Axis.linear("Threshold on the model's score", thresholds)
    title, chosen = "Threshold on the recalibrated probability", record.policies["bayes"].threshold
    if chosen and 0 < chosen < 0.2 and max(thresholds) > chosen:
        return Axis.log(title, [max(min(thresholds), chosen / 10), chosen, max(thresholds)], rate=True)
    return Axis.linear(title, thresholds, rate=True)


def _chosen(record: Record, x: Axis, y: Axis) -> list[Series]:
    threshold = record.policies.get("bayes", record.policies["audited"]).threshold
    label = "Cost-based threshold" if "bayes" in record.policies else "Audited threshold"
    return [upright(label, "guide", threshold, y)] if threshold is not None and x.low <= threshold <= x.high else []


def _cost_curve(record: Record, words: PageWords) -> Plot | None:
    points = line((point.threshold, point.cost) for point in record.curve)
    if len(points) < 2:
        return None
    x = _threshold_axis(record, [point.x for point in points])
    below = (record.curve[0].action_rate or 0) < (record.curve[-1].action_rate or 0)  # a low score means the event
    label = "Acting below the threshold" if below else "Acting above the threshold"
    curve = Series(label, "main", [point for point in points if point.x >= x.low])
    compared = baseline(record)
    other = [level(capital(words.policy(compared[0])), "other", compared[1].cost.value or 0, x)] if compared else []
    y = Axis.linear(words.say("Cost, {each}"), heights(curve, *other))
    cheapest = min(points, key=lambda point: point.y)
    where = percent(cheapest.x, 2) if "bayes" in record.policies else number(cheapest.x)
    reading = "In hindsight the cost is lowest near {where}. Where the curve is flat, the threshold matters little."
    return Plot(
        "threshold",
        "Cost against threshold",
        words.say(reading, where=where),
        x,
        y,
        [curve, *other, *_chosen(record, x, y)],
    )


def _decision_curve(record: Record, words: PageWords) -> Plot | None:
    points = line((point.threshold, point.net_benefit) for point in record.curve)
    if len(points) < 2:
        return None
    x = _threshold_axis(record, [point.x for point in points])
    model = Series("Using the model", "main", [point for point in points if point.x >= x.low])
    always = line((point.threshold, point.net_benefit_always) for point in record.curve if point.threshold >= x.low)
    top = max(point.y for point in [*model.points, *always])
    y = Axis.linear(words.say("Net benefit per {row}"), [-abs(top) / 5, top])
    others = [
        Series(capital(words.policy("always")), "other", always),
        level(capital(words.policy("never")), "third", 0, x),
    ]
    reading = words.say(
        "Net benefit counts the events found, less the false alarms weighted by the cost ratio that each threshold "
        "stands for. The model helps where its line is above both others."
    )
    if (benefit := record.policies["audited"].net_benefit) is not None and not record.policies[
        "audited"
    ].cost.bounds_only:
        reading = joined(reading, words.say("The audited rule's net benefit is {benefit:number.2}.", benefit=benefit))
    return Plot("decision-curve", "Decision curve", reading, x, y, [model, *others, *_chosen(record, x, y)])
