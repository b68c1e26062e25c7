"""The gates' results and the verdict in sentences, which name no group."""

from decision_lib.record.figures import Undefined
from decision_lib.record.verdict import GateResult
from decision_lib.text.numerals import stated, with_interval
from decision_lib.text.words import METRICS, Words

NO_GATES = "There is nothing to pass or fail. To get a verdict, list limits under “gates” in the spec."
OBSTACLES = {
    "overlap": "Some audited rows were also fitted on, so the figures may flatter the rule.",
    "selective_outcomes": "The rows whose outcome is missing differ from the others, so figures that need outcomes may "
    "mislead.",
    "failed_join": "No id in the table of outcomes matches a row, so none of its events was counted.",
    "uneven_split": "The split of one table over-represents the rows without an outcome, so shares of all rows may "
    "mislead.",
    "other_version": "The policy belongs to another version of the model than these rows do.",
    "other_costs": "The policy was fitted for other costs than the spec's.",
    "changed_outcomes": "Past actions seem to have changed the recorded outcomes, and the spec does not say so.",
    "revealing_costs": "A cost gives the outcome away, so the rule seems to know what it could not have known.",
    "wrong_chances": "The logged chances do not fit the outcomes that were seen, so the corrected figures may mislead.",
    "wrong_effectiveness": "The measured effect of acting differs from the stated one, on which the figures rest.",
    "overspent_budget": "The budget went to a few rows without an outcome, so the figures are of a rule beyond it.",
}
IN_DOUBT = "the outcomes look changed"
FEW_WEIGHTED = "it rests on fewer than {fewest:rows} with weights, which may lack the heavy ones"

_FIGURES = {
    None: "The {metric}",
    "gap": "The gap in the {metric} between groups by {by:list}",
    "ratio": "The lowest {metric} of a group by {by:list}, over the highest,",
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


def why_unchecked(gate: GateResult, undefined: Undefined | int, words: Words) -> str:
    """A number counts the groups in which the metric is undefined."""
    if isinstance(undefined, Undefined):
        return undefined.value
    return words.say("it is undefined in {n:,} of the groups" if gate.by else "it is undefined", n=undefined)


def gate_reason(gate: GateResult, unchecked: str | None, words: Words) -> str:
    is_share, by = gate.compare == "ratio" or gate.of_a_rate, list(map(words.name, gate.by))
    bound = f"{stated(gate.limit * 100)}%" if is_share else stated(gate.limit)
    limit = words.say("at most {bound}" if gate.max is not None else "at least {bound}", bound=bound)
    figure = words.say(_FIGURES[gate.compare], metric=METRICS[gate.metric].lower(), by=by)
    if unchecked and gate.status == "inconclusive":
        sentence = "{figure} cannot be checked against its limit of {limit}: {why}."
        return words.say(sentence, figure=figure, limit=limit, why=gate.estimate.reason or unchecked)
    result = words.say(
        (_OF_EACH_GROUP if gate.by and not gate.compare else _OF_ONE_FIGURE)[gate.status],
        figure=figure,
        limit=limit,
        measured=with_interval(gate.estimate, rate=True) if is_share else words.per_row(gate.estimate),
        by=by,
        some=sum(check.status == gate.status for check in gate.groups),
        groups=words.count_groups(len(gate.groups)),
    )
    return " ".join(filter(None, (result, _proviso(gate, words), deferral(gate, words))))


def deferral(gate: GateResult, words: Words) -> str:
    sentence = (
        "This rate leaves out the {share:share} of {rows} that are deferred, which can move it either way; a limit on "
        "“{instead}” counts them too."
    )
    instead = "recall" if gate.metric == "false_negative_rate" else "precision"
    return words.say(sentence, share=gate.deferred, instead=instead) if gate.deferred else ""


def _proviso(gate: GateResult, words: Words) -> str:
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
