"""What the decisions did to the evidence, and what it costs to keep some of it."""

from collections.abc import Iterator, Sequence

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.feedback import EvidencePoint, Feedback, HoldoutCost, HoldoutOption
from decision_lib.text.numerals import count, percent, why_undefined
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Heading, Paragraph, Section, aside, caution, folded, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import Plot, Point, Series, estimates, heights, line
from decision_reports.evidence import doubt, some_unseen
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords

_DECLARED = {
    "hides": "The outcomes of the {rows} that got {actions:quoted_list} were hidden, and the audit allows for that.",
    "prevents": "Some {events} were prevented among the {rows} that got {actions:quoted_list}, and the audit allows "
    "for that.",
}
_SOURCES = {
    "column": "The actions taken were read from the log.",
    "current": "The actions taken are those of today's rule.",
    "policy": "The actions taken were worked out again from the policy in force.",
}
_EVENTS = {
    "matrix": "An event is an outcome other than the usual one.",
    "go_no_go": "An event is a hit.",
}
_LEAST_CHANCE = 1e-6  # that a logarithmic axis can place
_CURVE_STEPS = 40


def section(record: Record, words: PageWords) -> Section | None:
    if (feedback := record.feedback) is None or not (conclusion := list(_conclusion(record, feedback, words))):
        return None
    facts = [*_sources(feedback, words), *_unseen(feedback, words), *_effectiveness(feedback, words)]
    blind = words.say(
        "Where nothing could be seen, figures without an interval take {guess} instead: the curves, the answer at "
        "other cost ratios, and the table of where the cost arises. The calibration scores and plots leave those "
        "{rows} out.",
        guess=tr("the forecast" if "bayes" in record.policies else "an even chance"),  # a bare score forecasts nothing
    )
    blocks = [
        Bullets(facts) if facts else None,
        _chart(feedback, words),
        aside(blind) if _blind_share(feedback) else None,
        *_holdout(record, feedback, words),
    ]
    return Section("feedback", tr("What the decisions did to the evidence"), conclusion, present(blocks))


def _actions(feedback: Feedback, words: PageWords) -> list[str]:
    return [words.action(action) for action in ([feedback.changed.action] if feedback.changed else feedback.after)]


def _blind_share(feedback: Feedback) -> float:
    return round(feedback.unseen_share - feedback.assumed_share, 12)


def _conclusion(record: Record, feedback: Feedback, words: PageWords) -> Iterator[str]:
    if changed := feedback.changed:
        yield words.say("“{action:action}” seems to have hidden or prevented {events}.", action=changed.action)
        audited = "Of the audited {rows} that got it, {seen:share} had the event, where the others point to {other}."
        fitted = "Of the validation {rows} that got it, {seen:share} had the event, where the others point to {other}."
        rates = audited if changed.role == "test" else fitted
        yield words.say(rates, seen=changed.seen, other=percent(changed.expected, 2))
        undeclared = "No such effect was declared, so the figures do not allow for it."
        denied = "It was declared that actions have no effect, and the figures take that on trust."
        yield words.say(undeclared if feedback.outcomes_in_doubt else denied)
    for column in feedback.revealing_costs:
        leak = "The cost in “{column}” all but gives the outcome away, as if it had been filled in after the event."
        yield words.say(leak, column=column)
    if feedback.effect in _DECLARED:
        untouched = "No audited {row} got {actions:quoted_list} or took part in a draw, so nothing needed correcting."
        declared = _DECLARED[feedback.effect] if some_unseen(record) else untouched
        yield words.say(declared, actions=_actions(feedback, words))
    elif some_unseen(record):
        yield words.say("Outcomes were collected for only a sample of the {rows}, and the audit allows for that.")
    elif feedback.holdout and not doubt(record, words):
        yield words.say("The rule leaves a random share of its actions undone, so that later reviews can judge it.")


def _sources(feedback: Feedback, words: PageWords) -> Iterator[str]:
    if feedback.rule:
        yield joined(words.say("This effect was declared, not inferred."), words.say(_SOURCES[feedback.rule]))
    elif feedback.changed:
        yield words.say(_SOURCES[feedback.changed.rule])


def _unseen(feedback: Feedback, words: PageWords) -> Iterator[str]:
    if feedback.drawn_share:
        lots = "For {share:share} of the {rows}, a random draw decided whether the outcome was left to be seen."
        one, many = "The one that was seen stands for them all.", "The {n:,} that were seen stand for them all."
        seen = words.say({0: "None was seen.", 1: one}.get(feedback.drawn_seen or 0, many), n=feedback.drawn_seen)
        yield joined(words.say(lots, share=feedback.drawn_share), seen)
    if feedback.chances_off:
        yield words.say("The number seen does not fit the logged chances, so the corrected figures may mislead.")
    if blind := _blind_share(feedback):
        yield words.say(
            "For {share:share} of the {rows} the outcome had no chance of being seen. A figure that turns on them is "
            "given as bounds, which span all that they could have been. Rules that treat them alike can still be "
            "compared.",
            share=blind,
        )
    if feedback.assumed_share:
        yield words.say(
            "For {share:share} of the {rows}, what would have happened without acting is worked out from the stated "
            "effectiveness. If that is wrong, so are the costs and savings.",
            share=feedback.assumed_share,
        )


def _effectiveness(feedback: Feedback, words: PageWords) -> Iterator[str]:
    measured, stated, most = feedback.effectiveness, feedback.stated_effectiveness, feedback.most_effectiveness
    if measured and measured.value is None:
        yield words.say("How well acting works cannot be measured yet: {why}.", why=why_undefined(measured))
    elif measured:
        alone = (
            "Measured against those left alone at random, acting prevented {measured:rate_and_interval} of {events}."
        )
        against = words.say("The stated effectiveness is {stated:percent}.", stated=stated) if stated else ""
        yield joined(words.say(alone, measured=measured), against)
    elif stated is not None:
        untested = "Acting is stated to prevent {stated:percent} of {events}. Only a holdout can measure that."
        refuted = (
            "Acting is stated to prevent {stated:percent} of {events}, but the outcomes allow {most:share} at most."
        )
        yield words.say(refuted if most is not None and most < stated else untested, stated=stated, most=most)


def _chart(feedback: Feedback, words: PageWords) -> Plot | None:
    if not any(point.touched for point in feedback.points):
        return None
    x = _chance_axis(feedback.points, words)
    shown = [point for point in feedback.points if point.touched or point.predicted >= x.low]
    touched, others = ([point for point in shown if point.touched == side] for side in (True, False))
    corrected = estimates((point.predicted, point.corrected) for point in touched)
    exact = estimates((point.predicted, point.corrected) for point in others) or _recorded(others)
    label, rest, reading = _legend(feedback, bool(corrected), words)
    series = [
        Series(label, "other", _recorded(touched), "joined"),
        Series(words.say("The same {rows}, corrected"), "main", corrected, "dots"),
        Series(rest, "third", exact, "joined"),
    ]
    series = [one for one in series if one.points]
    y = Axis.linear(tr("Share with the event"), [0, x.low, *heights(*series)], rate=True)
    along = (x.low * (min(x.high, y.high) / x.low) ** (step / _CURVE_STEPS) for step in range(_CURVE_STEPS + 1))
    forecast = Series(tr("As predicted"), "guide", [Point(chance, chance) for chance in along])
    if any(point.bounds_only for point in corrected):
        reading = joined(reading, words.say("A stroke with no dot gives only bounds."))
    reading = joined(reading, words.say(_EVENTS.get(words.kind, "")))
    return Plot("events", tr("Events by predicted chance"), reading, x, y, [*series, forecast])


def _chance_axis(points: Sequence[EvidencePoint], words: PageWords) -> Axis:
    """Chances far below those acted on are left off, since they would squeeze the step into a corner."""
    chances = [point.predicted for point in points]
    first_touched, high = min(point.predicted for point in points if point.touched), min(1.2 * max(chances), 1)
    low = max(min(chances) / 1.2, min(first_touched / 10, high / 25), _LEAST_CHANCE)
    return Axis.log(words.say("Predicted chance of {event}"), [low, max(high, 2 * low)], rate=True)


def _recorded(points: Sequence[EvidencePoint]) -> list[Point]:
    return line((point.predicted, point.recorded) for point in points)


def _legend(feedback: Feedback, corrected: bool, words: PageWords) -> tuple[str, str, str]:
    """Return the labels of the touched rows and of the others, and how to read the chart."""
    actions = _actions(feedback, words)
    if not corrected:
        step = "A model that is merely off errs smoothly. A step down just where an action begins points to the action."
        return words.say("Got {actions:quoted_list}", actions=actions), words.say("Other {rows}"), words.say(step)
    reading = words.say(
        "As recorded, an event that was not seen counts as none. Corrected points show what happens to such {rows} "
        "when all are left to be seen. Upright strokes are {confidence} intervals."
    )
    if feedback.effect not in _DECLARED:
        return words.say("Sampled {rows}, as recorded"), words.say("{rows:capital} sure to be seen"), reading
    return words.say("Due for {actions:quoted_list}, as recorded", actions=actions), words.say("Other {rows}"), reading


def _holdout(record: Record, feedback: Feedback, words: PageWords) -> list[Block | None]:
    options = () if doubt(record, words) else feedback.options  # they would rest on the doubted forecasts
    if not (feedback.holdout or options):
        return []
    what = words.say("A holdout leaves a random share of the actions undone, to show what happens without them.")
    price = _price(feedback.holdout, bool(doubt(record, words)), words) if feedback.holdout else ""
    settling = [option for option in options if option.rows]
    paste = words.say("To have one, add “holdout: {{share: 0.05}}” to the spec, with the share that you choose.")
    return [
        Heading(tr("The holdout" if feedback.holdout else "What a holdout would settle")),
        Paragraph(joined(what, price, _settled_by(settling, record.rows.test, words) if options else "")),
        caution(words.say("Withholding an action from people may need an ethics approval.")),
        folded(tr("Other sizes of holdout"), _options(options, words), None if feedback.holdout else aside(paste))
        if settling
        else None,
    ]


def _price(holdout: HoldoutCost, in_doubt: bool, words: PageWords) -> str:
    size = "Here that share is {share:percent}, which comes to {held:share} of all {rows}."
    said = [words.say(size, share=holdout.share, held=holdout.held)]
    if in_doubt:
        return joined(*said, words.say("Its price is part of the audited figures, and as much in doubt."))
    if holdout.price.value is not None:
        said.append(words.say("Its price is {price:per_row}, which the audited figures include.", price=holdout.price))
    if holdout.expected_price is not None and (holdout.price.value is None or holdout.price.bounds_only):
        said.append(words.say("The forecasts put its price at {price:number.2:each}.", price=holdout.expected_price))
    return joined(*said)


def _settled_by(options: Sequence[HoldoutOption], audited: int, words: PageWords) -> str:
    """Name the smallest share for which an audit of this size is enough, or else the largest."""
    if not options:
        return words.say("By the forecasts these actions do not pay, so no holdout is expected to show that they do.")
    option = next((each for each in options if (each.rows or 0) <= audited), options[-1])
    return words.say(
        "By the forecasts and the stated costs, a share of {share:percent} would cost {price:number.2:each}, and "
        "need about {n:rows} to settle whether the actions are worth taking. This audit has {audited:,}.",
        share=option.share,
        n=_rounded_up(option.rows or 0),
        price=option.price,
        audited=audited,
    )


def _rounded_up(rows: int) -> int:
    """
    >>> _rounded_up(12_345), _rounded_up(87)
    (13000, 87)
    """
    unit = int(10 ** max(len(str(rows)) - 2, 0))
    return -(-rows // unit) * unit


def _options(options: Sequence[HoldoutOption], words: PageWords) -> TableBlock:
    needed = [TableCell(count(_rounded_up(option.rows)) if option.rows else tr("out of reach")) for option in options]
    columns = [
        table.texts(tr("Share left undone"), (percent(option.share) for option in options)),
        table.numbers(tr("Price"), (option.price for option in options), note=words.each),
        TableColumn(words.say("{rows:capital} needed"), needed),
    ]
    reading = words.say("If the forecasts are right, four audits in five of that size show that the actions save.")
    return TableBlock("holdouts", tr("What each share costs, and how soon it tells"), columns, reading)
