"""How far the answer depends on costs that nobody knows exactly."""

from decision_lib.record import Record
from decision_lib.record.decision import BreakEven, Sensitivity, SensitivityRow
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Pair, Position, Section, Slider, Text, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import Plot, Series, heights, level, line, upright
from decision_reports.comparing import baseline, is_todays_rule
from decision_reports.numbers import number, percent
from decision_reports.table import Table
from decision_reports.words import Words, capital


def section(record: Record, words: Words) -> Section:
    title, sensitivity = "If the costs are different", record.sensitivity
    if sensitivity is None or not sensitivity.table or record.policies["audited"].cost.value is None:
        return Section("sensitivity", title, ["Other costs can be tried only where outcomes are known."])
    compared = baseline(record)
    against = compared[0] if compared and not is_todays_rule(record) else ""
    evens = [even for even in sensitivity.break_even if even.against != "current" or against]
    lead = next((even for even in evens if even.against == against), None)
    stated = "" if sensitivity.stated_ratio is None else f", stated as {number(sensitivity.stated_ratio)}"
    conclusion = [_margin(lead, sensitivity, words)] if lead else []
    conclusion += _if_halved_or_doubled(sensitivity)
    ranges = [capital(_holds(even, sensitivity, words)) for even in evens]
    charts = present([_cost_curve(record, words), _decision_curve(record, words)])
    blocks: list[Block | None] = [
        Text(f"The cost ratio is {sensitivity.ratio_of}{stated}. Only {sensitivity.varies} is varied here."),
        Bullets(ranges) if ranges else None,
        _slider(sensitivity, against, words),
        _table(sensitivity, against, words),
        Pair(charts) if charts else None,
    ]
    fallback = "Which rule is cheapest depends on the ratio of the costs."
    return Section("sensitivity", title, conclusion or [fallback], present(blocks))


def _margin(even: BreakEven, sensitivity: Sensitivity, words: Words) -> str:
    """Say how wrong the stated cost would have to be to change which of two rules is cheaper."""
    other, factor = words.policy(even.against), even.low_factor or even.high_factor
    if factor is None:
        return (
            f"Whatever {sensitivity.varies} is, the audited rule is {'' if even.ever else 'no '}cheaper than {other}."
        )
    change = f"{percent(abs(factor - 1), 2)} {'lower' if factor < 1 else 'higher'} than"
    change = f"{number(factor, 2)} times as high as" if factor >= 2 else change
    verb = "stops" if (factor < 1) == bool(even.low_factor) else "starts"
    return f"The audited rule {verb} being cheaper than {other} if {sensitivity.varies} is {change} stated."


def _if_halved_or_doubled(sensitivity: Sensitivity) -> list[str]:
    rows = {row.factor: row for row in sensitivity.table}
    half, double = rows.get(0.5), rows.get(2)
    if half is None or double is None or half.changed is None:
        return []
    if half.mean_quantity is not None:
        amounts = f"{number(half.mean_quantity)} on average, and if it were doubled {number(double.mean_quantity)}"
        return [f"If {sensitivity.varies} were halved, the amount to provide would be {amounts}."]
    shares = f"{percent(half.changed, 2)} of the decisions, and doubling it {percent(double.changed, 2)}"
    return [f"Halving {sensitivity.varies} would change {shares}."]


def _holds(even: BreakEven, sensitivity: Sensitivity, words: Words) -> str:
    other = words.policy(even.against)
    if not even.ever:
        return f"at no cost ratio is the audited rule cheaper than {other}."
    relative = sensitivity.stated_ratio is None
    low, high = (even.low_factor, even.high_factor) if relative else (even.low_ratio, even.high_ratio)
    if not low and high is None:
        return f"the audited rule is cheaper than {other} at any cost ratio."
    if low and high is not None:
        span = f"between {number(low, 2)} and {number(high, 2)}"
    else:
        span = f"above {number(low, 2)}" if low else f"below {number(high, 2)}"
    stated = " times the stated one" if relative else ""
    return f"the audited rule is cheaper than {other} if the true cost ratio is {span}{stated}."


def _ratio(row: SensitivityRow) -> str:
    if row.ratio is None:
        return "as stated" if row.factor == 1 else f"{number(row.factor)} × stated"
    return number(row.ratio) + (" (as stated)" if row.factor == 1 else "")


def _threshold_name(sensitivity: Sensitivity) -> str:
    return "Service level" if any(row.mean_quantity is not None for row in sensitivity.table) else "Threshold"


def _threshold(row: SensitivityRow) -> float | None:
    """A threshold on a chance is of no use where the model gives none."""
    never_pays = row.threshold is None and row.ratio and row.action_rate == 0
    return None if row.cost is None else 1.0 if never_pays else row.threshold


def _changed(row: SensitivityRow) -> float | None:
    """Nearly every amount changes with the ratio, which says nothing."""
    return row.changed if row.mean_quantity is None else None


def _slider(sensitivity: Sensitivity, against: str, words: Words) -> Slider:
    def position(row: SensitivityRow) -> Position:
        costs = [(f"Cost of {words.policy(key)}", row.policies.get(key)) for key in ("audited", against)]
        amounts = [*costs, ("Cost of a retuned rule", row.cost), ("Its average amount", row.mean_quantity)]
        shares = [
            (f"Its {_threshold_name(sensitivity).lower()}", _threshold(row)),
            ("Share it acts on", row.action_rate),
            ("Decisions it changes", _changed(row)),
        ]
        facts = [Fact(label, number(x)) for label, x in amounts if x is not None]
        return Position(_ratio(row), facts + [Fact(label, percent(x)) for label, x in shares if x is not None])

    rows = sensitivity.table
    start = min(range(len(rows)), key=lambda index: abs(rows[index].factor - 1))
    return Slider(
        "Suppose the true cost ratio is", [position(row) for row in rows], start, _reading(sensitivity, words)
    )


def _reading(sensitivity: Sensitivity, words: Words) -> str:
    costs = f"Costs are {'in ' * bool(words.unit)}{words.each}, priced at that ratio."
    retuned = " The retuned rule is the cost-based rule for that ratio, with no cap and no deferral."
    return costs + retuned * any(row.cost is not None for row in sensitivity.table)


def _table(sensitivity: Sensitivity, against: str, words: Words) -> Table:
    rows, best = sensitivity.table, "retuned rule"
    columns = table.filled(
        table.texts("Cost ratio", map(_ratio, rows)),
        *(
            table.numbers("Cost", (row.policies.get(key) for row in rows), note=words.policy(key))
            for key in ("audited", against)
        ),
        table.numbers("Cost", (row.cost for row in rows), note=best),
        table.numbers(_threshold_name(sensitivity), map(_threshold, rows), rate=True, note=best),
        table.numbers("Acted on", (row.action_rate for row in rows), rate=True, note=best),
        table.numbers("Average amount", (row.mean_quantity for row in rows), note=best),
        table.numbers("Decisions changed", map(_changed, rows), rate=True, note=best),
    )
    reading = f"{_reading(sensitivity, words)} These figures, and the ranges above, carry no interval."
    stated = next((index for index, row in enumerate(rows) if row.factor == 1), None)
    return Table("ratios", "The answer at other cost ratios", columns, reading, emphasised=stated)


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


def _cost_curve(record: Record, words: Words) -> Plot | None:
    points = line((point.threshold, point.cost) for point in record.curve)
    if len(points) < 2:
        return None
    x = _threshold_axis(record, [point.x for point in points])
    curve = Series("Acting above the threshold", "main", [point for point in points if point.x >= x.low])
    compared = baseline(record)
    other = [level(capital(words.policy(compared[0])), "other", compared[1].cost.value or 0, x)] if compared else []
    y = Axis.linear(f"Cost, {words.each}", heights(curve, *other))
    cheapest = min(points, key=lambda point: point.y)
    where = percent(cheapest.x, 2) if "bayes" in record.policies else number(cheapest.x)
    reading = f"In hindsight the cost is lowest near {where}. Where the curve is flat, the threshold matters little."
    return Plot("Cost against threshold", reading, x, y, [curve, *other, *_chosen(record, x, y)])


def _decision_curve(record: Record, words: Words) -> Plot | None:
    points = line((point.threshold, point.net_benefit) for point in record.curve)
    if len(points) < 2:
        return None
    x = _threshold_axis(record, [point.x for point in points])
    model = Series("Using the model", "main", [point for point in points if point.x >= x.low])
    always = line((point.threshold, point.net_benefit_always) for point in record.curve if point.threshold >= x.low)
    top = max(point.y for point in [*model.points, *always])
    y = Axis.linear(f"Net benefit per {words.row}", [-abs(top) / 5, top])
    others = [
        Series(capital(words.policy("always")), "other", always),
        level(capital(words.policy("never")), "third", 0, x),
    ]
    reading = (
        "Net benefit counts the events found, less the false alarms weighted by the cost ratio that each threshold "
        "stands for. The model helps where its line is above both others."
    )
    if (benefit := record.policies["audited"].net_benefit) is not None:
        reading += f" The audited rule's net benefit is {number(benefit, 2)}."
    return Plot("Decision curve", reading, x, y, [model, *others, *_chosen(record, x, y)])
