"""Where the model may be trusted, and what happens elsewhere."""

from collections.abc import Iterator

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.domain import DomainSummary, FeatureExtent, FlagCount
from decision_lib.text.dates import epoch_day
from decision_lib.text.numerals import number
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Bullets, Paragraph, Section, folded, present
from decision_reports.sections.distances import by_distance
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords

_RULES = {
    "declared_range": "Beyond a declared limit",
    "learned_range": "Beyond the range seen before",
    "unseen_category": "A category not seen before",
    "missing_value": "A missing value, never missing before",
    "mahalanobis": "An unusual combination of values",
    "nearest_neighbour": "Far from every known example",
}
_SIDES = {
    "declared_range": ("Below the declared limit", "Above the declared limit"),
    "learned_range": ("Below the accepted range", "Above the accepted range"),
}
_MARGINS = (
    "{limit}: the lowest seen, {seen}, less a margin of {margin:number.3}",
    "{limit}: the highest seen, {seen}, plus a margin of {margin:number.3}",
)
_IN_PRACTICE = 3  # the statement's last paragraphs: what was validated, how the sides compare, what is done outside
_BARE_ENDS = ("{limit}: the lowest seen", "{limit}: the highest seen")


def section(record: Record, words: PageWords) -> Section | None:
    if (domain := record.domain) is None:
        return None
    definition, in_practice = domain.statement[:-_IN_PRACTICE], domain.statement[-_IN_PRACTICE:]
    on_drift = "While a drift alarm is open, the policy says for every {row}: {action}."
    features = _features(domain, words) if domain.features else None
    blocks = [
        Bullets([*in_practice, words.say(on_drift, action=domain.on_drift)]),
        _sides(domain, words),
        _confident_and_wrong(domain, words),
        *by_distance(domain, words),
        _actions(domain, words),
        folded(
            tr("How the domain is defined, and what lies outside"), Bullets(definition), _flags(domain, words), features
        ),
    ]
    return Section("domain", tr("Where the model can be trusted"), _conclusion(domain, words), present(blocks))


def _conclusion(domain: DomainSummary, words: PageWords) -> list[str]:
    known = words.say("the model's domain, the range of inputs that it is known on")
    if not domain.outside.rows:
        return [words.say("Every audited {row} lies inside {domain}.", domain=known)]
    text = words.say("{p:rate_and_interval} of the {rows} lie outside {domain}.", p=domain.flag_rate, domain=known)
    if not (chance := domain.chance_rate):
        return [text]
    if (domain.flag_rate.low or 0) > chance:
        return [text, words.say("That is more than the {p:percent.2} expected by chance.", p=chance)]
    return [text, words.say("That is not clearly more than the {p:percent.2} expected by chance.", p=chance)]


def _confident_and_wrong(domain: DomainSummary, words: PageWords) -> Paragraph | None:
    if (wrong := domain.confident_and_wrong) is None or wrong.value is None:
        return None
    text = (
        "The model was at least 90% sure, and yet wrong, on {count:,} of the {n:rows} outside with a known outcome: "
        "{share:rate_and_interval}."
    )
    return Paragraph(words.say(text, count=wrong.count or 0, n=wrong.n, share=wrong))


def _sides(domain: DomainSummary, words: PageWords) -> TableBlock | None:
    if not domain.outside.rows:
        return None
    sides = {"Inside": domain.inside, "Outside": domain.outside}
    if domain.outside_as_usual != domain.outside:
        sides["Outside, if decided as usual"] = domain.outside_as_usual
    costs = [side.cost for side in sides.values()]
    columns = table.filled(
        table.texts(tr("Where"), map(tr, sides)),
        table.counts(capital(words.rows), (side.rows for side in sides.values())),
        table.amounts(tr("Cost"), costs, words.each),
        table.interval_bars(tr("Likely cost"), costs, None),
        table.rates(words.metric("error_rate"), (side.error_rate for side in sides.values() if words.has_error_rate)),
        table.rates_if_any(words.metric("reject_rate"), [side.reject_rate for side in sides.values()]),
    )
    return TableBlock("sides", tr("Inside and outside the domain"), columns)


def _reasons(flag: FlagCount, domain: DomainSummary, words: PageWords) -> Iterator[tuple[str, str, str, int]]:
    """Yield the reason, the input, the limit and the rows: for each side, where the record has them apart."""
    name = words.name(flag.feature or "")
    if flag.below is None or flag.above is None:
        yield tr(_RULES[flag.rule]), name, "", flag.rows
        return
    feature = next(feature for feature in domain.features if feature.name == flag.feature)
    for side, rows in enumerate((flag.below, flag.above)):
        yield tr(_SIDES[flag.rule][side]), name, _limit(flag.rule, feature, side, words) if rows else "", rows


def _limit(rule: str, feature: FeatureExtent, side: int, words: PageWords) -> str:
    if rule == "declared_range" and feature.declared:
        return number(feature.declared[side], 15)
    ends = (feature.low, feature.high)[side], (feature.seen or (None, None))[side]
    limit, seen = (epoch_day(end) if feature.date else number(end, 4) for end in ends)
    if (margin := feature.margins[side]) < 0:
        return words.say("{limit}, which leaves out a wild value of {seen}", limit=limit, seen=seen)
    return words.say((_MARGINS if margin else _BARE_ENDS)[side], limit=limit, seen=seen, margin=margin)


def _flags(domain: DomainSummary, words: PageWords) -> TableBlock | None:
    lines = [line for flag in domain.flags for line in _reasons(flag, domain, words) if line[-1]]
    if not lines:
        return None
    reasons, inputs, limits, rows = zip(*sorted(lines, key=lambda line: -line[-1]), strict=True)
    columns = table.filled(
        table.texts(tr("Reason"), reasons),
        table.texts(tr("Input"), inputs),
        table.texts(tr("Limit"), limits),
        table.counts(capital(words.rows), rows),
    )
    reading = words.say(
        "One {row} may have several reasons. If it passes several ranges, it counts for the one that it passes most."
        if any(limits)
        else "One {row} may have several reasons."
    )
    return TableBlock("flags", words.say("Why {rows} lie outside"), columns, reading, sortable=True)


def _actions(domain: DomainSummary, words: PageWords) -> TableBlock | Paragraph | None:
    if domain.why_unpriced:
        return Paragraph(domain.why_unpriced)
    if len(actions := domain.actions) < 2:
        return None
    costs = [TableCell(number(o.cost), [tr("too few outside to price it")] if o.cost is None else []) for o in actions]
    columns = [
        table.texts(tr("Option"), (capital(option.action) for option in actions)),
        TableColumn(tr("Cost"), costs, note=words.each),
        table.badges(tr("Result"), ((tr("Chosen"), "pass") if option.chosen else ("", "") for option in actions)),
    ]
    return TableBlock("domain-actions", tr("Options outside the domain, priced on the validation data"), columns)


def _span(words: PageWords, low: float | None = None, high: float | None = None, *, date: bool = False) -> str:
    if date and low is not None:
        return words.say("{first} to {last}", first=epoch_day(low), last=epoch_day(high))
    if low is None:
        return "" if high is None else words.say("up to {high:number.4}", high=high)
    return words.say("from {low:number.4}" if high is None else "{low:number.4} to {high:number.4}", low=low, high=high)


def _seen(feature: FeatureExtent, words: PageWords) -> str:
    if feature.categories is not None:
        return words.say_counted("{n} category", "{n:,} categories", feature.categories)
    return _span(words, *feature.seen or (), date=feature.date)


def _features(domain: DomainSummary, words: PageWords) -> TableBlock:
    features = domain.features
    columns = table.filled(
        table.texts(tr("Input"), (words.name(feature.name) for feature in features)),
        table.texts(tr("Seen"), (_seen(feature, words) for feature in features)),
        table.texts(
            tr("Accepted"), (_span(words, feature.low, feature.high, date=feature.date) for feature in features)
        ),
        table.texts(tr("Declared"), (_span(words, *feature.declared or ()) for feature in features)),
        table.texts(tr("May be missing"), (tr("yes") if feature.may_be_missing else tr("no") for feature in features)),
    )
    return TableBlock("features", tr("The range of each input"), columns)
