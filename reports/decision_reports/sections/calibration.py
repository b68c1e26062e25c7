"""Whether the predictions mean what they say, and what it costs where they do not."""

import math
from collections.abc import Sequence

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.calibration import CalibrationSummary, Histogram, Reliability, ReliabilityPoint
from decision_lib.text.numerals import number, percent
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Pair, Paragraph, Section, folded, paired, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import TONES, Plot, Point, Series, estimates, heights
from decision_reports.comparing import say_saving
from decision_reports.evidence import some_unseen
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords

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
    "counts": "a distribution of counts",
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
_SPREADS = {
    "raw probability": "Raw probability",
    "raw score": "Raw score",
    "raw probability of the likeliest class": "Raw probability of the likeliest class",
}


def method_name(method: str) -> str:
    return tr(_METHODS[method]) if method in _METHODS else method


def section(record: Record, words: PageWords) -> Section:
    summary, title = record.calibration, tr("Can the predictions be believed?")
    detail = _scores(summary, words), _counts(summary.reliability), _candidates(summary, words)
    blocks = [
        Paragraph(_method(summary, words)),
        _ranking(summary.raw.get("auroc"), words),
        paired(_reliability(summary.reliability, words), _histogram(summary.histogram, not some_unseen(record), words)),
        folded(tr("Scores, and the figures behind the chart"), *detail),
    ]
    return Section("calibration", title, _conclusion(record, words), present(blocks))


def _conclusion(record: Record, words: PageWords) -> list[str]:
    summary, cost = record.calibration, record.calibration.cost_of_miscalibration
    if record.rows.unlabelled == record.rows.test:
        return [words.say("That can be checked only once outcomes are known.")]
    if record.feedback and record.feedback.outcomes_in_doubt:
        return [
            words.say("That cannot be told from outcomes that look changed: the gaps below may be the actions' doing.")
        ]
    withheld = record.redaction and "reliability" in record.redaction.parts
    said = [words.say("How they compare with what happened is withheld.") if withheld else _as_given(summary, words)]
    if summary.method == "none":
        return [*said, words.say("They are used as they are, with no recalibration.")]
    if cost and cost.value is not None:
        said.append(say_saving(tr("Recalibrating them"), cost, tr("taking them at face value"), words))
    if summary.reliability and (gap := _widest_gap(summary.reliability.calibrated)):
        off = (
            "Even once recalibrated they are off: "
            "where the prediction was {predicted:percent.2}, it came true in {seen:percent.2}."
        )
        said.append(words.say(off, predicted=gap.predicted, seen=gap.observed.value))
    return said


def _as_given(summary: CalibrationSummary, words: PageWords) -> str:
    if (spread := summary.raw.get("mean_squared_z")) and not 0.8 < spread < 1.25:
        bold = "The model is over-confident: its errors are {ratio:number.2} times the size that it states."
        timid = "The model is over-cautious: its errors are {ratio:number.2} times the size that it states."
        return words.say(bold if spread > 1 else timid, ratio=math.sqrt(spread))
    if not (summary.reliability and summary.reliability.raw):
        return words.say("The predictions state no chances, so only their order or size can be checked.")
    if gap := _widest_gap(summary.reliability.raw):
        off = "Not at face value: where the prediction was {predicted:percent.2}, it came true in {seen:percent.2}."
        return words.say(off, predicted=gap.predicted, seen=gap.observed.value)
    return words.say("As the model gives them, the predictions show no clear gap from what happened.")


def _widest_gap(points: Sequence[ReliabilityPoint]) -> ReliabilityPoint | None:
    off = (point for point in points if point.off)
    return max(off, key=lambda point: abs(point.predicted - (point.observed.value or 0)), default=None)


def _ranking(auroc: float | None, words: PageWords) -> Paragraph | None:
    text = "Given an event and a non-event, the model ranks the event higher {auroc:percent.2} of the time."
    return None if auroc is None else Paragraph(joined(words.say(text, auroc=auroc), words.say("A coin gets 50%.")))


def _method(summary: CalibrationSummary, words: PageWords) -> str:
    said = [words.say("Predictions are calibrated when what gets a 20% chance happens 20% of the time.")]
    if summary.method != "none":
        overall = "These were recalibrated by {method}, fitted on the validation data."
        grouped = "These were recalibrated by {method}, fitted on the validation data for each group by {by:name}."
        said.append(words.say(grouped if summary.by else overall, method=method_name(summary.method), by=summary.by))
    if summary.candidates and (sample := summary.chosen_on_rows):
        said.append(words.say("Cross-validation chose between the methods on a sample of {n:rows}.", n=sample))
    elif summary.candidates:
        said.append(words.say("Cross-validation chose between the methods."))
    if pooled := summary.pooled_rows:
        said.append(words.say("For {n:rows} in thin or unseen groups, the overall recalibration was used.", n=pooled))
    return joined(*said)


def _reliability(reliability: Reliability | None, words: PageWords) -> Plot | None:
    if reliability is None:
        return None
    before, after = (
        estimates((p.predicted, p.observed) for p in side) for side in (reliability.raw, reliability.calibrated)
    )
    series = [Series(tr("Recalibrated"), "main", after, "joined")] if after and after != before else []
    series += [Series(tr("As the model gave them"), "other", before, "joined")] if before else []
    if not series:
        return None
    reach = [0, *heights(*series), *(point.x for point in before + after)]
    x, y = (Axis.linear(tr(title), reach, rate=True) for title in _AXES[reliability.of])
    ideal = Series(tr("Perfect"), "guide", [Point(0, 0), Point(x.high, x.high)])
    reading = words.say("Points on the diagonal mean what they say. Upright strokes are {confidence} intervals.")
    if reliability.of == "quantile":
        reading = joined(reading, words.say("A curve flatter than the diagonal shows over-confidence."))
    if reliability.raw_ties:
        ties = "Outcomes often equal the forecast, so the model's own points rightly lie above the diagonal."
        reading = joined(reading, words.say(ties))
    return Plot("calibration", tr("Predicted against observed"), reading, x, y, [*series, ideal])


def _histogram(histogram: Histogram | None, counted: bool, words: PageWords) -> Plot | None:
    if histogram is None or not (kinds := {name: counts for name, counts in histogram.counts.items() if any(counts)}):
        return None
    edges, series = histogram.edges, []
    commonest = sorted(kinds.items(), key=lambda kind: sum(kind[1]))[-len(TONES) :]
    for tone, (name, counts) in zip(TONES, commonest, strict=False):
        tops = [Point(edges[i + side], count / sum(counts)) for i, count in enumerate(counts) for side in (0, 1)]
        named = "{outcome:capital}: {n:rows}" if counted else "{outcome:capital}"
        label = words.say(named, outcome=_shape(name, histogram, words), n=sum(counts))
        series.append(Series(label, tone, [Point(edges[0], 0), *tops, Point(edges[-1], 0)], "area"))
    share, reading = "Share of {rows}", "How many fall in each range."
    if len(series) > 1:
        share = "Share of each outcome"
        reading = "The less the shapes overlap, the better the predictions tell them apart."
    x, y = Axis.linear(tr(_SPREADS[histogram.of]), edges), Axis.linear(words.say(share), heights(*series), rate=True)
    return Plot("predictions", tr("How the predictions spread"), words.say(reading), x, y, series)


def _shape(name: str, histogram: Histogram, words: PageWords) -> str:
    if "likeliest" not in histogram.of:
        return words.outcome(name)
    return tr("Likeliest class right" if name.endswith("right") else "Likeliest class wrong")


def _scores(summary: CalibrationSummary, words: PageWords) -> TableBlock | None:
    keys = list(summary.raw | summary.calibrated)
    undefined = [score is None for score in (*summary.raw.values(), *summary.calibrated.values())]
    if all(undefined):
        return None
    names = [map(tr, _SCORES[key]) if key in _SCORES else (key, "") for key in keys]

    def column(title: str, scores: dict[str, float | None]) -> TableColumn:
        return TableColumn(title, [TableCell(number(scores[key]) if key in scores else "") for key in keys])

    columns = table.filled(
        table.texts(tr("Score"), (TableCell(name, [meaning]) for name, meaning in names)),
        column(tr("As given"), summary.raw),
        None if summary.method == "none" else column(tr("Recalibrated"), summary.calibrated),
    )
    reading = words.say("A score is undefined where only one outcome occurs, or where it is infinite.")
    return TableBlock("scores", tr("Scores on the audited data"), columns, reading if any(undefined) else "")


def _counts(reliability: Reliability | None) -> Pair | None:
    def side(key: str, title: str, points: Sequence[ReliabilityPoint]) -> TableBlock | None:
        predicted = table.texts(tr("Predicted"), (percent(point.predicted) for point in points))
        observed = table.rates(tr("Observed"), (point.observed for point in points))
        return TableBlock(f"reliability-{key}", title, [predicted, observed]) if points else None

    if reliability is None:
        return None
    after = () if reliability.calibrated == reliability.raw else reliability.calibrated
    return paired(
        side("raw", tr("As the model gave them"), reliability.raw), side("calibrated", tr("Recalibrated"), after)
    )


def _candidates(summary: CalibrationSummary, words: PageWords) -> TableBlock | None:
    if not (tried := summary.candidates):
        return None
    of_amounts = summary.compared_by == "pinball_loss"
    errors = [TableCell(number(candidate.standard_error, 2)) for candidate in tried]
    columns = [
        table.texts(tr("Method"), (capital(method_name(candidate.method)) for candidate in tried)),
        TableColumn(tr("Pinball loss" if of_amounts else "Log loss"), [TableCell(number(c.loss, 4)) for c in tried]),
        TableColumn(tr("Standard error"), errors, note=tr("of the gap to the best")),
    ]
    chosen = next((index for index, candidate in enumerate(tried) if candidate.method == summary.method), None)
    reading = words.say("A simpler method wins unless it is clearly worse.")
    if of_amounts:
        pinball = "Pinball loss is how far the forecast's quantiles miss, in the outcome's units; lower is better."
        reading = joined(words.say(pinball), reading)
    return TableBlock("candidates", tr("Methods tried"), columns, reading, emphasised=chosen)
