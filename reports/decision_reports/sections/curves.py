"""The cost and the net benefit at every threshold."""

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.text.numerals import number, percent
from decision_lib.text.words import capital
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import Plot, Series, heights, level, line, upright
from decision_reports.comparing import baseline
from decision_reports.words import PageWords


def _threshold_axis(record: Record, thresholds: list[float]) -> Axis:
    """Thresholds for rare events are tiny, and a linear axis would press them against zero."""
    if "bayes" not in record.policies:
        return Axis.linear(tr("Threshold on the model's score"), thresholds)
    title, chosen = tr("Threshold on the recalibrated probability"), record.policies["bayes"].threshold
    if chosen and 0 < chosen < 0.2 and max(thresholds) > chosen:
        return Axis.log(title, [max(min(thresholds), chosen / 10), chosen, max(thresholds)], rate=True)
    return Axis.linear(title, thresholds, rate=True)


def _chosen(record: Record, x: Axis, y: Axis) -> list[Series]:
    threshold = record.policies.get("bayes", record.policies["audited"]).threshold
    label = "Cost-based threshold" if "bayes" in record.policies else "Audited threshold"
    return [upright(tr(label), "guide", threshold, y)] if threshold is not None and x.low <= threshold <= x.high else []


def cost_curve(record: Record, words: PageWords) -> Plot | None:
    points = line((point.threshold, point.cost) for point in record.curve)
    if len(points) < 2:
        return None
    x = _threshold_axis(record, [point.x for point in points])
    below = (record.curve[0].action_rate or 0) < (record.curve[-1].action_rate or 0)  # a low score means the event
    label = "Acting below the threshold" if below else "Acting above the threshold"
    curve = Series(tr(label), "main", [point for point in points if point.x >= x.low])
    compared = baseline(record)
    other = [level(capital(words.policy(compared[0])), "other", compared[1].cost.value or 0, x)] if compared else []
    y = Axis.linear(words.say("Cost, {each}"), heights(curve, *other))
    cheapest = min(points, key=lambda point: point.y)
    where = percent(cheapest.x, 2) if "bayes" in record.policies else number(cheapest.x)
    reading = "In hindsight the cost is lowest near {where}. Where the curve is flat, the threshold matters little."
    return Plot(
        "threshold",
        tr("Cost against threshold"),
        words.say(reading, where=where),
        x,
        y,
        [curve, *other, *_chosen(record, x, y)],
    )


def decision_curve(record: Record, words: PageWords) -> Plot | None:
    points = line((point.threshold, point.net_benefit) for point in record.curve)
    if len(points) < 2:
        return None
    x = _threshold_axis(record, [point.x for point in points])
    model = Series(tr("Using the model"), "main", [point for point in points if point.x >= x.low])
    always = line((point.threshold, point.net_benefit_always) for point in record.curve if point.threshold >= x.low)
    top = max(point.y for point in [*model.points, *always])
    y = Axis.linear(words.say("Net benefit per {row}"), [-abs(top) / 5, top])
    others = [
        Series(capital(words.policy("always")), "other", always),
        level(capital(words.policy("never")), "third", 0, x),
    ]
    reading = words.say(
        "Net benefit counts the {events} found, less the false alarms weighted by the cost ratio that each threshold "
        "stands for. The model helps where its line is above both others."
    )
    audited = record.policies["audited"]
    if (benefit := audited.net_benefit) is not None and not audited.cost.bounds_only:
        reading = joined(reading, words.say("The audited rule's net benefit is {benefit:number.2}.", benefit=benefit))
    return Plot("decision-curve", tr("Decision curve"), reading, x, y, [model, *others, *_chosen(record, x, y)])
