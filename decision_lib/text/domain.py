"""The domain in words. No sentence names a category's level, which may be private."""

from collections.abc import Iterator, Mapping, Sequence

from decision_lib.core.prose import listed
from decision_lib.core.said import joined
from decision_lib.record.domain import DomainSummary, FeatureExtent
from decision_lib.record.figures import Figures
from decision_lib.spec.domain import DomainAction
from decision_lib.text.actions import domain_action
from decision_lib.text.words import Words

MOST_LISTED = 8
MOST_WIDENED = 3  # the table of features has them all
_RULES = {
    "learned_range": "the learned range",
    "unseen_category": "unseen categories",
    "missing_value": "missing values",
    "mahalanobis": "Mahalanobis distance",
    "nearest_neighbour": "nearest-neighbour distance",
}
_CONDITIONS = {
    "learned_range": "has a value beyond a learned range",
    "unseen_category": "has a category never seen",
    "missing_value": "lacks a value that was never missing",
    "mahalanobis": "combines its values in an unusual way (Mahalanobis distance)",
    "nearest_neighbour": "resembles none of the rows kept for reference (nearest-neighbour distance)",
}
_WHY_SKIPPED = {
    "no_rows": "there were no rows to learn from",
    "open_ended": "new levels are routine in {features}",
    "no_numbers": "no feature is numeric",
    "few_rows": "a distance needs {needed} rows, and there were {units}",
    "few_subjects": "a distance needs {needed} subjects, and there were {units}",
    "constant": "no numeric feature varies",
    "switched_off": "the distances are switched off",
}


def why_skipped(cause: str, open_ended: Sequence[str], units: int, needed: int, words: Words) -> str:
    return words.say(_WHY_SKIPPED[cause], features=_named(open_ended, words), units=units, needed=needed)


def inputs_and_rules(
    summary: DomainSummary,
    declared: Mapping[str, tuple[float | None, float | None]],
    applied: Sequence[str],
    highest_chance: float | None,
    words: Words,
) -> tuple[str, ...]:
    """Return the paragraphs on what was declared, what was learned, the rules that apply, and those that do not."""
    spans = [_span(name, *limits, words, digits=15) for name, limits in declared.items()]
    fit_for = words.say(
        "The model is declared fit for {spans}. A row beyond that is outside the domain.", spans=_few(spans)
    )
    paragraphs = (
        fit_for if declared else "",
        joined(*_learned(summary, words)) if summary.learned_rows else "",
        _rules(applied, summary.chance_rate or 0, highest_chance, words) if applied else "",
        joined(*_skipped(summary.skipped_rules, words)),
    )
    return tuple(filter(None, paragraphs))


def validation_covered(validated_on: str | None, words: Words) -> str:
    if not validated_on:
        return words.say("What the validation did and did not cover was not stated.")
    return words.say("What the validation covered: {text}", text=validated_on)


def sides_compared(inside: Figures, outside: Figures, by_chance: bool, has_tiers: bool, words: Words) -> str:
    caveat = (
        "Chance may have flagged most of those outside, so what any action costs on unfamiliar {rows} is not known."
    )
    said = _sides(inside, outside, has_tiers, words)
    return joined(said, words.say(caveat)) if by_chance and outside.cost.value is not None else said


def _sides(inside: Figures, outside: Figures, has_tiers: bool, words: Words) -> str:
    if not outside.rows:
        sentence = "No audited {row} lay outside the domain, so this audit says nothing of how the model does there."
    elif outside.cost.value is None:
        sentence = "No {row} outside the domain has an outcome yet, so how the model does there is not known."
    elif inside.cost.value is None:
        sentence = (
            "Decided as usual, the {rows} outside cost {outside:per_row}. None inside has an outcome to compare with."
        )
    else:
        costs = "Decided as usual, the {rows} outside cost {outside:per_row}, against {inside:value} inside."
        rates = (
            "The shortfall rate is {outside:rate} outside and {inside:rate} inside."
            if inside.shortfall_rate
            else "The error rate is {outside:rate} outside and {inside:rate} inside."
        )
        said = words.say(costs, outside=outside.cost, inside=inside.cost)
        return joined(said, "" if has_tiers else words.say(rates, outside=outside.error_rate, inside=inside.error_rate))
    return words.say(sentence, outside=outside.cost)


def fate_outside(action: DomainAction, holds_rows_of: str | None, words: Words) -> str:
    sentences = ["For any {row} outside the domain, the policy says: {action}."]
    if holds_rows_of == "training":
        sentences.append("The policy file holds the inputs of some training {rows}, so treat it as data.")
    elif holds_rows_of:
        sentences.append("The policy file holds the inputs of some validation {rows}, so treat it as data.")
    return joined(*(words.say(sentence, action=domain_action(action, words)) for sentence in sentences))


def why_unpriced(words: Words) -> str:
    sentences = (
        "Which of the listed actions is cheapest outside the domain is not known: too few validation {rows} with an "
        "outcome lay there, other than by chance.",
        "A fit then takes the first in the list, so put there the one that you would trust with unfamiliar {rows}.",
        "To price them, learn the domain from training data, and validate on data that include such {rows}.",
    )
    return joined(*map(words.say, sentences))


def _learned(summary: DomainSummary, words: Words) -> Iterator[str]:
    n = summary.learned_rows
    if summary.learned_from == "training":
        yield words.say_counted(
            "The domain was learned from {n} training row.", "The domain was learned from {n:,} training rows.", n
        )
    else:
        yield words.say_counted(
            "The domain was learned from {n} validation row.", "The domain was learned from {n:,} validation rows.", n
        )
    if numeric := [feature for feature in summary.features if feature.categories is None]:
        yield words.say("They had {spans}.", spans=_few([_seen(feature, words) for feature in numeric]))
    if widened := [_accepted(feature, words) for feature in numeric if _has_margin(feature)]:
        yield words.say(
            "With a margin for chance, the ranges accept {spans}.",
            spans=_few(widened, MOST_WIDENED),
        )
    if wild := [feature.name for feature in numeric if _leaves_out_a_value(feature)]:
        yield words.say(
            "A wild value was left out of the range of {features}: check those data.", features=_named(wild, words)
        )
    if counts := [
        words.say_counted(
            "{n} value of {name:name}", "{n:,} values of {name:name}", feature.categories, name=feature.name
        )
        for feature in summary.features
        if feature.categories is not None
    ]:
        yield words.say("They held {counts}.", counts=_few(counts))
    gappy = [feature.name for feature in summary.features if feature.may_be_missing]
    yield words.say(
        "Values were missing in {features}." if gappy else "No value was missing.", features=_named(gappy, words)
    )


def _has_margin(feature: FeatureExtent) -> bool:
    return any(margin > 0 for margin in feature.margins)


def _leaves_out_a_value(feature: FeatureExtent) -> bool:
    return any(margin < 0 for margin in feature.margins)


def _rules(applied: Sequence[str], chance_rate: float, highest_chance: float | None, words: Words) -> str:
    *others, last = (words.say(_CONDITIONS[rule]) for rule in applied)
    sentences = (
        "A row is outside the domain if it {others:commas}, or {last}."
        if others
        else "A row is outside the domain if it {last}.",
        "About {rate:.1%} of the rows from the same source will be, by chance."
        if chance_rate >= 0.001
        else "Few of the rows from the same source will be, by chance.",
        *["That rests on little data, and the share could be as high as {most:.1%}."] * (highest_chance is not None),
    )
    values = {"others": others, "last": last, "rate": chance_rate, "most": highest_chance}
    return joined(*(words.say(each, **values) for each in sentences))


def _skipped(reasons: Mapping[str, str], words: Words) -> Iterator[str]:
    for reason in dict.fromkeys(reasons.values()):
        rules = [words.say(_RULES[rule]) for rule in reasons if reasons[rule] == reason]
        yield words.say("Not checked, as {reason}: {rules:list}.", reason=reason, rules=rules)


def _few(items: Sequence[str], most: int = MOST_LISTED) -> str:
    """List the first few, but never end on "and 1 more", which is no shorter than the item."""
    return listed(items, len(items) if len(items) == most + 1 else most)


def _named(columns: Sequence[str], words: Words) -> str:
    return _few(list(map(words.name, columns)))


def _accepted(feature: FeatureExtent, words: Words) -> str:
    return _seen(feature.replace(seen=(feature.low, feature.high)), words)


def _seen(feature: FeatureExtent, words: Words) -> str:
    if feature.date and feature.seen:
        first, last = feature.seen
        return words.say(
            "{name:name} from {low:epoch_day} to {high:epoch_day}", name=feature.name, low=first, high=last
        )
    return (
        _span(feature.name, *feature.seen, words)
        if feature.seen
        else words.say("{name:name} always empty", name=feature.name)
    )


def _span(name: str, low: float | None, high: float | None, words: Words, digits: int = 4) -> str:
    """Write a range with enough digits to tell its ends apart.

    >>> [_span("x", *ends, Words({})) for ends in ((0.123456, 25000.4), (1000.01, 1000.02), (None, 5))]
    ['x from 0.1235 to 25,000', 'x from 1,000.01 to 1,000.02', 'x at most 5']
    """
    start, end = (None if limit is None else _end_of_span(limit, digits) for limit in (low, high))
    if start is None or end is None:
        phrase = (
            "{name:name} at least {low:digits}"
            if start
            else "{name:name} at most {high:digits}"
            if end
            else "{name:name} of any value"
        )
    elif low == high:
        phrase = "{name:name} always {low:digits}"
    elif start == end:
        return _span(name, low, high, words, digits + 2)
    else:
        phrase = "{name:name} from {low:digits} to {high:digits}"
    return words.say(phrase, name=name, low=start, high=end)


def _end_of_span(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 and digits < 5 else f"{value + 0.0:,.{digits}g}"
