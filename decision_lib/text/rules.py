"""The sentences for a policy's rule, caps and abstention, and for the rules that it is compared with."""

import math
from collections.abc import Collection, Sequence

from decision_lib.core.said import joined, tr
from decision_lib.record.decision import Band, Certificate
from decision_lib.spec.decision import Abstain, Accuracy
from decision_lib.spec.feedback import Holdout
from decision_lib.text.numerals import cut_off
from decision_lib.text.words import Words

CUTS = {
    "above": "{action:action} when the {row}'s {column:name} is above {value:digits}.",
    "at_least": "{action:action} when the {row}'s {column:name} is at least {value:digits}.",
    "below": "{action:action} when the {row}'s {column:name} is below {value:digits}.",
    "at_most": "{action:action} when the {row}'s {column:name} is at most {value:digits}.",
}
ONE_ACTION = "“{action:action}” for every {row}."
ONE_AMOUNT = "Provide {amount:number.4} for every {row}."
MARGIN_ADDED = "Provide the predicted value plus {margin:number}."
MARGIN_TAKEN = "Provide the predicted value less {margin:number}."
FROM_COLUMN = "Take the action logged in “{column:name}”."
WITH_LEAST_SAVING = "That is only where it is expected to save over {saving:amount}."
RECALIBRATED = "The policy file works this out from the recalibrated prediction."

SCALES = {
    "probability": "the recalibrated probability",
    "gain": "the expected gain",
    "gain_per_event": "the expected gain over the chance of the event",
    "gain_per_non_event": "the expected gain over the chance of no event",
}

_BANDS = {
    "lowest": "“{action:action}” up to {high:digits}",
    "middle": "“{action:action}” above {low:digits} and up to {high:digits}",
    "highest": "“{action:action}” above {low:digits}",
}
CAPS = {
    "binds": "“{action:action}” is capped at {cap:cap}, so it goes where it is worth most.",
    "unreached": "“{action:action}” is capped at {cap:cap}, which this rule did not reach when it was fitted.",
    "ranked": "“{action:action}” is capped at {cap:cap}: where more qualify, it goes to those with most to gain.",
}
CALENDAR = "Periods go by the calendar of {zone}, and a week starts on Monday."
OUTSIDE_DOMAIN = "If the {row} lies outside the model's domain, {action}."

DEFER_BY_COST = (
    "Defer the {row} to a person when that is expected to be cheaper, counting {fee:price} and the action then taken."
)
DEFER_BY_FEE = "Defer the {row} to a person when deciding it is expected to cost more than {fee:price}."
DEFER_BY_FEE_WITHIN_CAP = (
    "Defer the {row} to a person when deciding it is expected to cost more than {fee:price}, within a cap of "
    "{cap:share} of the {rows}."
)
DEFER_ALL = "Defer every {row} to a person: an error rate of {aim:share} is not certified."
DEFER_NONE = "Defer no {row} to a person for low confidence."
DEFER_BY_CHANCE = "Defer the {row} to a person when its chance of an error is above {cut:share}."
DEFER_BY_SPREAD = "Defer the {row} to a person when the forecast's spread is above {cut:number}."
DEFER_BY_GROUP = {
    "coverage": "Defer the {row} to a person when the model is too unsure, by a cut for each {by:name} that aims to "
    "decide the surest {aim:share}.",
    "max_error_rate": "Defer the {row} to a person when the model is too unsure, by a cut for each {by:name} that "
    "certifies an error rate of at most {aim:share}.",
}
DEFERRAL_AIMS = {
    "coverage": "That aims to decide the surest {aim:share}.",
    "max_error_rate": "That certifies an error rate of at most {aim:share}.",
}

LEFT_OUT = {
    "no_probabilities": "a score has no probabilities until it is recalibrated",
    "no_validation": "it is fitted on validation rows, and there are none",
    "no_threshold": "it sets a threshold for each group, and this kind of decision has none",
    "counted": "a capacity goes to those with most to gain, whatever their group; state it as a share to see the price",
    "capped_and_deferring": "it is not fitted beside both a cap on actions and deferring",
    "small_groups": "fewer than two groups have enough validation rows to fit a threshold",
}
ESTIMATED_COST = (
    "It is the mean expected cost under the recalibrated predictions, so it assumes that they are right here too. "
    "If outcomes have become more or less common than predicted, or the model has gone stale, it can be "
    "far off, and only outcomes will show that."
)

CERTIFICATE_LAPSED = (
    "The test rows have drifted from the validation rows, so the certificate does not carry over to them."
)
_VOID = {
    "unequal_weights": "The rows have unequal weights, and the binomial test behind a certificate needs equal ones.",
    "repeated_subjects": "A subject has several rows, and the binomial test behind a certificate needs independent "
    "ones.",
}


def cut(action: str, column: str, comparison: str, value: float, nearest: Collection[float], words: Words) -> str:
    rounded = cut_off(value, down=comparison in ("above", "at_most"), nearest=nearest)
    return words.say(CUTS[comparison], action=action, column=column, value=rounded)


def thresholds(actions: Sequence[str], scale: str, common: float, by: Sequence[str], words: Words) -> str:
    if math.isinf(common) and not by:
        return words.say(ONE_ACTION, action=actions[common < 0])
    value = words.say("{cut:percent.4}" if scale == "probability" else "{cut:number.4}", cut=common)
    sentence = (
        "{action:action} when {scale} is above the threshold of the {row}'s group by {by:grouping}, or else {value}."
        if by
        else "{action:action} when {scale} is above {value}."
    )
    return words.say(sentence, action=actions[1], scale=tr(SCALES[scale]), by=by, value=value)


def bands(own: Sequence[Band], column: str, nearest: Collection[float], words: Words) -> str:
    """
    >>> tiers = Band(action="phone", low=None, high=0.25), Band(action="visit", low=0.25, high=None)
    >>> bands(tiers, "risk", (), Words({}))
    "By the row's risk: “visit” above 0.25; “phone” up to 0.25."
    """

    def band(each: Band) -> str:
        low, high = ("" if end is None else cut_off(end, down=True, nearest=nearest) for end in (each.low, each.high))
        form = _BANDS["middle" if low and high else "highest" if low else "lowest"]
        return words.say(form, action=each.action, low=low, high=high)

    return words.say("By the {row}'s {column:name}: {bands:semicolons}.", column=column, bands=[*map(band, own[::-1])])


def reviewing(abstain: Abstain | None, measure: float | str | None, capped: bool, words: Words) -> tuple[str, ...]:
    """Return what is assumed of the rows that the rule does not answer."""
    sentences = []
    if abstain:
        sentences.append("Deferring a {row} costs {fee:price}, plus the cost of the action that the reviewer takes.")
        sentences.append(
            "A reviewer is taken to recognise {sensitivity:percent} of the {events} and "
            "{specificity:percent} of the other {rows}, and to take the cheapest action for what they see."
            if isinstance(abstain.accuracy, Accuracy)
            else "A reviewer is taken to see the true outcome {accuracy:percent} of the time, and to take the cheapest "
            "action for what they see."
        )
    if measure is not None:
        sentences.append("Measuring a {row} costs {measure:price}, plus the cost of the best action for its outcome.")
    if sentences and capped:
        sentences.append("An action that follows a review or a measurement does not count against the cap on it.")
    accuracy = abstain and abstain.accuracy
    values = dict(accuracy) if isinstance(accuracy, Accuracy) else {"accuracy": accuracy}
    values |= {"fee": abstain and abstain.cost, "measure": measure}
    return tuple(words.say(sentence, **values) for sentence in sentences)


def holdout(settings: Holdout, actions: Sequence[str], words: Words) -> str:
    sentences = [
        "A random {share:percent} of the {rows} that would get {actions:quoted_list} do not get it, so that their "
        "outcomes can be seen.",
        *["That is only where it could cost at most {max_loss:price}."] * bool(settings.max_loss),
        *["That is only where it is expected to cost at most {max_expected_loss:price}."]
        * bool(settings.max_expected_loss),
    ]
    return joined(*(words.say(each, actions=list(map(words.action, actions)), **dict(settings)) for each in sentences))


def why_not_certified(certificate: Certificate, per_group: bool, words: Words) -> str:
    if certificate.void:
        return words.say(_VOID[certificate.void])
    sentence = (
        "On {validated}, no cut showed an error rate of at most {risk:share} in {failed:,} of {groups}. Even with no "
        "error that takes {needed:,} answered rows in each group."
        if per_group
        else "On {validated}, no cut showed an error rate of at most {risk:share}. Even with no error that takes "
        "{needed:,} answered rows."
    )
    return words.say(
        sentence,
        validated=words.say_counted("{n:,} validation row", "{n:,} validation rows", certificate.rows),
        risk=certificate.max_error_rate,
        failed=sum(not group.certified for group in certificate.groups),
        groups=words.count_groups(len(certificate.groups)),
        needed=certificate.rows_needed,
    )
