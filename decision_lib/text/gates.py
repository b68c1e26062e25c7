"""The gates' results and the verdict in sentences, which name no group."""

from decision_lib.core.said import joined
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.record.verdict import GateResult
from decision_lib.spec.gates import Gate
from decision_lib.text.words import Words

NO_GATES = "Without limits, there is nothing to pass or fail."
OBSTACLES = {
    "overlap": "Some audited rows were also fitted on, so the figures may flatter the rule.",
    "selective_outcomes": "The rows whose outcome is missing differ from the others, so figures that need outcomes may "
    "mislead.",
    "failed_join": "No id in the table of outcomes matches a row, so none of its events was counted.",
    "uneven_split": "The split of one table over-represents the rows without an outcome, so shares of all rows may "
    "mislead.",
    "other_version": "The policy belongs to another version of the model than these rows do.",
    "other_costs": "The policy was fitted for other costs than those stated now.",
    "changed_outcomes": "Past actions seem to have changed the recorded outcomes, and that was not declared.",
    "revealing_costs": "A cost gives the outcome away, so the rule seems to know what it could not have known.",
    "wrong_chances": "The logged chances do not fit the outcomes that were seen, so the corrected figures may mislead.",
    "wrong_effectiveness": "The measured effect of acting differs from the stated one, on which the figures rest.",
    "overspent_budget": "The budget went to a few rows without an outcome, so the figures are of a rule beyond it.",
}
IN_DOUBT = "the outcomes look changed"
FEW_WEIGHTED = "it rests on fewer than {fewest:rows} with weights, which may lack the heavy ones"

_FIGURES = {
    None: "The {metric:metric:lower}",
    "gap": "The gap in the {metric:metric:lower} between groups by {by:list}",
    "ratio": "The lowest {metric:metric:lower} of a group by {by:list}, over the highest,",
}
_OF_ONE_FIGURE = {
    "pass": "{figure} is {measured}, which keeps to its limit of {limit}.",
    "fail": "{figure} is {measured}, which breaks its limit of {limit}.",
    "inconclusive": "{figure} is {measured}, which may or may not keep to its limit of {limit}.",
}
_OF_EACH_GROUP = {
    "pass": "{figure} keeps to its limit of {limit} in the groups by {by:list}.",
    "fail": "{figure} breaks its limit of {limit} in {some:,} of {groups} by {by:list}.",
    "inconclusive": "{figure} may or may not keep to its limit of {limit} in {some:,} of {groups} by {by:list}.",
}


def why_unchecked(gate: GateResult, undefined: Undefined | int) -> str:
    """A number counts the groups in which the metric is undefined."""
    if isinstance(undefined, Undefined):
        return undefined.value
    return "it is undefined in some of the groups" if gate.by else "it is undefined"


def limit_of(gate: Gate, words: Words) -> str:
    """A gap between two shares is in points."""
    if gate.compare == "gap" and gate.of_a_rate:
        return words.say("{limit:points.12}", limit=gate.limit)
    return words.say("{limit:percent.12}" if _is_a_share(gate) else "{limit:stated:each}", limit=gate.limit)


def measured(gate: Gate, estimate: Estimate, words: Words) -> str:
    if gate.compare == "gap" and gate.of_a_rate:
        return words.say("{figure:gap}", figure=estimate)
    return words.say("{figure:rate_and_interval}" if _is_a_share(gate) else "{figure:per_row}", figure=estimate)


def _is_a_share(gate: Gate) -> bool:
    return gate.compare == "ratio" or gate.of_a_rate


def gate_reason(gate: GateResult, unchecked: str | None, words: Words, fewest: int = 0) -> str:
    """`unchecked` is a message that says why no number of such rows could clear the gate."""
    by = list(map(words.name, gate.by))
    limit = words.say("at most {bound}" if gate.max is not None else "at least {bound}", bound=limit_of(gate, words))
    figure = words.say(_FIGURES[gate.compare], metric=gate.metric, by=by)
    if unchecked and gate.status == "inconclusive":
        sentence = "{figure} cannot be checked against its limit of {limit}: {why}."
        why = words.say(gate.estimate.reason or unchecked, fewest=fewest)
        return words.say(sentence, figure=figure, limit=limit, why=why)
    result = words.say(
        (_OF_EACH_GROUP if gate.by and not gate.compare else _OF_ONE_FIGURE)[gate.status],
        figure=figure,
        limit=limit,
        measured=measured(gate, gate.estimate, words),
        by=by,
        some=sum(check.status == gate.status for check in gate.groups),
        groups=words.count_groups(len(gate.groups)),
    )
    return joined(result, proviso(gate, words), deferral(gate, words))


def deferral(gate: GateResult, words: Words) -> str:
    sentence = (
        "This rate leaves out the {share:share} of {rows} that are deferred, which can move it either way; a limit on "
        "{instead:metric:lower} counts them too."
    )
    instead = "recall" if gate.metric == "false_negative_rate" else "precision"
    return words.say(sentence, share=gate.deferred, instead=instead) if gate.deferred else ""


def proviso(gate: GateResult, words: Words) -> str:
    if gate.status == "pass" and gate.uncovered_groups:
        sentence = "This does not cover {groups} of under {fewest:rows}, which passed only pooled."
        return words.say(sentence, groups=words.count_groups(gate.uncovered_groups), fewest=gate.min_rows)
    if gate.status == "inconclusive" and not gate.more_rows and gate.estimate.bounds_only:
        return words.say("More {rows} would not settle it: it turns on outcomes that nobody could see.")
    if gate.more_rows:
        sentence = "If the true figure is the one seen, about {n:,} more {n:noun} would settle it in 4 audits of 5."
        return words.say(sentence, n=_two_digits(gate.more_rows))
    return ""


def _two_digits(count: int) -> int:
    """
    >>> _two_digits(1_144_559), _two_digits(7)
    (1200000, 7)
    """
    step = 10 ** max(len(str(count)) - 2, 0)
    return int(-(-count // step) * step)
