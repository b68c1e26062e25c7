"""Cost and error against the distance from the rows that the domain was learned from."""

import math
from collections.abc import Sequence

from decision_lib.core.said import tr
from decision_lib.record.domain import DistanceBand, DomainSummary
from decision_lib.record.figures import Estimate
from decision_lib.text.numerals import number
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Fold, aside, paired, present
from decision_reports.charts.axis import Axis, Tick
from decision_reports.charts.plot import Plot, Series, estimates, heights, upright
from decision_reports.table import TableBlock
from decision_reports.words import PageWords

FEWEST_FOR_A_POINT = 10  # outcomes; the eye would follow the line to a band of one row


def by_distance(domain: DomainSummary, words: PageWords) -> list[Block]:
    bands = domain.by_distance
    costs, errors = [band.cost for band in bands], [band.error_rate for band in bands if words.has_error_rate]
    if sum(cost.value is not None for cost in costs) < 2:
        return []
    charts = paired(
        _chart(tr("Cost by distance"), words.say("Cost, {each}"), bands, costs, words, rate=False),
        _chart(tr("Errors by distance"), words.metric("error_rate"), bands, errors, words, rate=True),
    )
    columns = table.filled(
        table.texts(tr("Where"), (tr("Outside" if band.outside else "Inside") for band in bands)),
        table.texts(tr("Distance"), (_span(band, words) for band in bands)),
        table.counts(capital(words.rows), (band.rows for band in bands)),
        table.amounts(tr("Cost"), costs, words.each),
        table.rates(words.metric("error_rate"), errors),
    )
    reading = words.say(
        "Distance is to the most similar known example, and {rows} beyond 1 lie outside the domain. The first band "
        "outside also holds nearer {rows} that other reasons put there. Where the line climbs by more than its strokes "
        "allow, trust the model less."
    )
    if domain.share_by_distance < 1:
        drawn = "The bands inside hold a random {share:percent.2} of the {rows} there."
        reading = f"{reading} {words.say(drawn, share=domain.share_by_distance)}"
    figures = Fold(tr("The figures by distance"), [TableBlock("distances", tr("Each band of distance"), columns)])
    return present([charts, aside(reading), figures])


def _chart(
    title: str, of: str, bands: Sequence[DistanceBand], figures: Sequence[Estimate], words: PageWords, *, rate: bool
) -> Plot | None:
    points = [
        point._replace(bounds_only=True) if figures[int(point.x)].n < FEWEST_FOR_A_POINT else point
        for point in estimates(enumerate(figures))
    ]
    series = Series(words.say("Decided as usual"), "main", points, "joined")
    if not series.points:
        return None
    ticks = [Tick(place, _tick(band)) for place, band in enumerate(bands)]
    x = Axis(tr("Distance from the known examples, in bands"), -0.5, len(bands) - 0.5, ticks)
    # The interval of a thin band would flatten the line.
    reach = 2 * max(abs(point.y) for point in series.points) or math.inf
    y = Axis.linear(of, [0, *(min(max(height or 0, -reach), reach) for height in heights(series))], rate=rate)
    edge = upright(tr("Edge of the domain"), "guide", sum(not band.outside for band in bands) - 0.5, y)
    reading = words.say(
        "Upright strokes are {confidence} intervals, cut off at the chart's edge. A point needs {n} outcomes.",
        n=FEWEST_FOR_A_POINT,
    )
    return Plot("errors-by-distance" if rate else "cost-by-distance", title, reading, x, y, [series, edge])


def _tick(band: DistanceBand) -> str:
    if band.high is None:
        return f"> {number(band.low, 2)}" if band.low else tr("Outside")
    return f"≤ {number(band.high, 2)}"


def _span(band: DistanceBand, words: PageWords) -> str:
    if band.high is None:
        return words.say("over {low:number.2}" if band.low else "any distance", low=band.low)
    return words.say(
        "{low:number.2} to {high:number.2}" if band.low else "up to {high:number.2}", low=band.low, high=band.high
    )
