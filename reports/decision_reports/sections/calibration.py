"""Whether the predictions mean what they say, and what it costs where they do not."""

import math
from collections.abc import Sequence

from decision_lib.record import Record
from decision_lib.record.calibration import CalibrationSummary, Histogram, Reliability, ReliabilityPoint
from decision_reports import table
from decision_reports.blocks import Block, Fold, Pair, Section, Text, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import TONES, Plot, Point, Series, estimates, heights
from decision_reports.comparing import saves
from decision_reports.numbers import clearly_above, number, percent
from decision_reports.table import Cell, Column, Table
from decision_reports.words import Words, capital

_METHODS = {
    "none": "none",
    "platt": "Platt scaling",
    "beta": "beta calibration",
    "isotonic": "isotonic regression",
    "temperature": "temperature scaling",
    "temperature_bias": "temperature scaling with a bias",
    "dirichlet": "Dirichlet calibration",
    "scale": "rescaling the spread",
    "residual": "the distribution of past errors",
    "remap": "remapping the quantiles",
}
_SCORES = {
    "auroc": ("AUROC", "how well it ranks: 0.5 is a coin toss, 1 is perfect"),
    "brier": ("Brier score", "squared error of the probabilities; lower is better"),
    "miscalibration": ("Miscalibration", "the part of the Brier score that recalibrating can remove"),
    "discrimination": ("Discrimination", "what the ranking takes off the Brier score; higher is better"),
    "uncertainty": ("Uncertainty", "the Brier score with no model"),
    "log_loss": ("Log loss", "punishes confident mistakes; lower is better"),
    "ece": ("Calibration error", "average gap between confidence and accuracy; lower is better"),
    "coverage_80": ("Coverage of the 80% range", "the share of outcomes inside it; 0.8 if the spread is right"),
    "mean_absolute_error": ("Average error", "how far the prediction is from the outcome; lower is better"),
    "mean_squared_z": ("Mean squared z", "1 if the stated spread is right; above 1 is over-confident"),
}
_AXES = {
    "event": ("Predicted probability", "Share in which it happened"),
    "top_class": ("Confidence in the likeliest class", "Share in which that class was right"),
    "quantile": ("Promised chance that the outcome stays under the forecast", "Share that stayed under it"),
}


def method_name(method: str) -> str:
    return _METHODS.get(method, method)


def section(record: Record, words: Words) -> Section:
    summary, title = record.calibration, "Can the predictions be believed?"
    charts = present([_reliability(summary.reliability), _histogram(summary.histogram, words)])
    details = present([*_counts(summary.reliability), _candidates(summary)])
    tried = ", and the methods tried" if summary.candidates else ""
    blocks: list[Block | None] = [
        Text(_method(summary, words)),
        Text(_ranking(summary)) if summary.raw.get("auroc") is not None else None,
        Pair(charts) if charts else None,
        _scores(summary),
        Fold(f"The counts behind the chart{tried}", details) if details else None,
    ]
    return Section("calibration", title, _conclusion(record, words), present(blocks))


def _conclusion(record: Record, words: Words) -> list[str]:
    summary, cost = record.calibration, record.calibration.cost_of_miscalibration
    if record.rows.unlabelled == record.rows.test:
        return ["That can be checked only once outcomes are known."]
    parts = [_as_given(summary)]
    if summary.method == "none":
        parts.append("They are used as they are, with no recalibration.")
    elif cost and cost.value is not None:
        parts.append(f"Recalibrating them {saves(cost, 'taking them at face value', words)}.")
    if summary.method != "none" and (gap := _widest_gap(summary.reliability, "calibrated")):
        parts.append(f"Even once recalibrated they are off: {gap}.")
    return parts


def _as_given(summary: CalibrationSummary) -> str:
    if (spread := summary.raw.get("mean_squared_z")) and not 0.8 < spread < 1.25:
        attitude = "over-confident" if spread > 1 else "over-cautious"
        return f"The model is {attitude}: its errors are {number(math.sqrt(spread), 2)} times the size that it states."
    if gap := _widest_gap(summary.reliability, "raw"):
        return f"Not at face value: {gap}."
    if summary.reliability and summary.reliability.raw:
        return "As the model gives them, the predictions show no clear gap from what happened."
    return "The predictions state no chances, so only their order or size can be checked."


def _widest_gap(reliability: Reliability | None, side: str) -> str:
    """Word the widest gap between predicted and observed that is neither slight nor chance, if there is one."""
    points: Sequence[ReliabilityPoint] = getattr(reliability, side, ())
    off = [
        point
        for point in points
        for slack in [min(point.predicted, 1 - point.predicted) / 10]
        if clearly_above(point.observed, point.predicted + slack, len(points))
        or clearly_above(point.observed.negated(), slack - point.predicted, len(points))
    ]
    if not off:
        return ""
    worst = max(off, key=lambda point: abs(point.predicted - (point.observed.value or 0)))
    return f"where the prediction was {percent(worst.predicted, 2)}, it came true in {percent(worst.observed.value, 2)}"


def _ranking(summary: CalibrationSummary) -> str:
    share = percent(summary.raw["auroc"], 2)
    return f"Given an event and a non-event, the model ranks the event higher {share} of the time. A coin gets 50%."


def _method(summary: CalibrationSummary, words: Words) -> str:
    text = "Predictions are calibrated when what gets a 20% chance happens 20% of the time."
    if summary.method != "none":
        text += f" These were recalibrated by {method_name(summary.method)}, fitted on the validation data"
        text += f" for each group by {words.name(summary.by)}." if summary.by else "."
    if summary.candidates:
        sample = f" on a sample of {words.count(summary.chosen_on_rows)}" if summary.chosen_on_rows else ""
        text += f" Cross-validation chose between the methods{sample}."
    if summary.pooled_rows:
        text += f" For {words.count(summary.pooled_rows)} in thin or unseen groups, the overall recalibration was used."
    return text


def _reliability(reliability: Reliability | None) -> Plot | None:
    if reliability is None:
        return None
    before, after = (
        estimates((p.predicted, p.observed) for p in side) for side in (reliability.raw, reliability.calibrated)
    )
    series = [Series("Recalibrated", "main", after, "joined")] if after and after != before else []
    series += [Series("As the model gave them", "other", before, "joined")] if before else []
    if not series:
        return None
    reach = [0, *heights(*series), *(point.x for point in before + after)]
    x, y = (Axis.linear(title, reach, rate=True) for title in _AXES[reliability.of])
    ideal = Series("Perfect", "guide", [Point(0, 0), Point(x.high, x.high)])
    reading = "Points on the diagonal mean what they say. Upright strokes are 95% intervals."
    if reliability.of == "quantile":
        reading += " A curve flatter than the diagonal shows over-confidence."
    return Plot("Predicted against observed", reading, x, y, [*series, ideal])


def _histogram(histogram: Histogram | None, words: Words) -> Plot | None:
    if histogram is None or not (kinds := {name: counts for name, counts in histogram.counts.items() if any(counts)}):
        return None
    edges, series = histogram.edges, []
    for tone, (name, counts) in zip(
        TONES, sorted(kinds.items(), key=lambda kind: sum(kind[1]))[-len(TONES) :], strict=False
    ):
        tops = [
            Point(edges[index + side], count / sum(counts)) for index, count in enumerate(counts) for side in (0, 1)
        ]
        outline = [Point(edges[0], 0), *tops, Point(edges[-1], 0)]
        series.append(Series(f"{capital(words.outcome(name))}: {words.count(sum(counts))}", tone, outline, "area"))
    x = Axis.linear(capital(histogram.of), edges)
    y = Axis.linear(
        "Share of each outcome" if len(series) > 1 else f"Share of {words.rows}", heights(*series), rate=True
    )
    reading = "The less the shapes overlap, the better the predictions tell them apart."
    return Plot(
        "How the predictions spread", reading if len(series) > 1 else "How many fall in each range.", x, y, series
    )


def _scores(summary: CalibrationSummary) -> Table | None:
    keys = list(summary.raw | summary.calibrated)
    if all(score is None for scores in (summary.raw, summary.calibrated) for score in scores.values()):
        return None
    names = [_SCORES.get(key, (capital(key.replace("_", " ")), "")) for key in keys]

    def column(title: str, scores: dict[str, float | None]) -> Column:
        return Column(title, [Cell(number(scores[key]) if key in scores else "") for key in keys])

    columns = table.filled(
        Column("Score", [Cell(name, [meaning]) for name, meaning in names], "text"),
        column("As given", summary.raw),
        None if summary.method == "none" else column("Recalibrated", summary.calibrated),
    )
    undefined = None in (*summary.raw.values(), *summary.calibrated.values())
    reading = "A score is undefined where only one outcome occurs, or where it is infinite." if undefined else ""
    return Table("scores", "Scores on the audited data", columns, reading)


def _counts(reliability: Reliability | None) -> list[Block]:
    if reliability is None:
        return []
    sides = [("raw", "As the model gave them", reliability.raw)]
    sides += [("calibrated", "Recalibrated", reliability.calibrated)] * (reliability.calibrated != reliability.raw)
    tables = [
        Table(
            f"reliability-{key}",
            title,
            [
                table.texts("Predicted", (percent(p.predicted) for p in points)),
                table.rates("Observed", (p.observed for p in points)),
            ],
        )
        for key, title, points in sides
        if points
    ]
    return [Pair(tables)] if tables else []


def _candidates(summary: CalibrationSummary) -> Table | None:
    if not (tried := summary.candidates):
        return None
    columns = [
        table.texts("Method", (capital(method_name(candidate.method)) for candidate in tried)),
        Column("Log loss", [Cell(number(candidate.loss, 4)) for candidate in tried]),
        Column("Standard error", [Cell(number(c.standard_error, 2)) for c in tried], note="of the gap to the best"),
    ]
    chosen = next((index for index, candidate in enumerate(tried) if candidate.method == summary.method), None)
    return Table(
        "candidates", "Methods tried", columns, "A simpler method wins unless it is clearly worse.", emphasised=chosen
    )
