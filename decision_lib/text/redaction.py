"""What a shared copy says in place of what it withholds."""

from decision_lib.core.said import joined
from decision_lib.record.figures import WITHHELD
from decision_lib.record.verdict import Finding, GateResult
from decision_lib.text.findings import title_of
from decision_lib.text.gates import deferral
from decision_lib.text.words import Words

WHY_LEFT_OUT = "the comparison would give a small group away, and is withheld from this copy"

_UNMEASURED = {
    "pass": "The limit on the {figure} is met. The figure is withheld from this copy.",
    "fail": "The limit on the {figure} is broken. The figure is withheld from this copy.",
    "inconclusive": "The limit on the {figure} is not settled. The figure is withheld from this copy.",
}
_GATE_REASONS = {
    "pass": "The limit on the {figure} by {by:grouping} is met, counting groups that are withheld from this copy.",
    "fail": "The limit on the {figure} by {by:grouping} is broken, counting groups that are withheld from this copy.",
    "inconclusive": (
        "The limit on the {figure} by {by:grouping} is not settled, counting groups that are withheld from this copy."
    ),
}


def withheld_gate_reason(gate: GateResult, words: Words) -> str:
    sentences = _UNMEASURED if gate.estimate == WITHHELD else _GATE_REASONS
    result = words.say(sentences[gate.status], figure=words.metric(gate.metric).lower(), by=gate.by)
    return joined(result, deferral(gate, words))


def withheld_finding(finding: Finding, words: Words) -> Finding:
    """Keep the code and the severity alone."""
    return Finding(
        code=finding.code,
        severity=finding.severity,
        message=words.say(
            "{title}. The details concern a group that is withheld from this copy.", title=title_of(finding.code)
        ),
        advice=words.say("Ask the model's owner, who can read it in the full record."),
    )


def withheld_comparison(words: Words) -> str:
    return words.say("How the two sides compare is withheld from this copy.")


def withheld_mix(words: Words) -> str:
    return words.say("The mix of levels includes groups that are withheld from this copy.")
