"""What reviewers' checklists ask for: who, what and how, what the audit cannot show, and who signed."""

from collections.abc import Sequence

from decision_lib.record import Record
from decision_lib.record.provenance import SignOff
from decision_reports import table
from decision_reports.blocks import Bullets, Fact, Facts, Heading, Section, aside
from decision_reports.evidence import some_unseen
from decision_reports.table import TableBlock, TableCell
from decision_reports.words import DECISIONS, PageWords, capital, joined, moment, sentence

_TRIGGERS = {"manual": "On request", "schedule": "By its schedule", "alert": "By an alert"}
_RULES = {
    "bayes": "The rule takes the action with the lowest expected cost, given the recalibrated prediction.",
    "tuned": "The rule uses the threshold that cost least on the validation data.",
    "parity": "The rule uses the cheapest thresholds that met the limits between groups on the validation data.",
    "current": "The rule is the one that runs today; this audit did not choose it.",
}
_CUTS = {
    "above": "{action} when {column} is above {value!r}",
    "at_least": "{action} when {column} is at least {value!r}",
    "below": "{action} when {column} is below {value!r}",
    "at_most": "{action} when {column} is at most {value!r}",
}
_TRUST_IN_COSTS = "It takes the stated costs as given. Harm that they leave out is left out here too."
_LIMITS = (
    "It speaks for {rows} like the audited ones, and for no group that the spec does not name.",
    "It cannot tell whether the model was trained on the audited data, which would flatter it.",
    "It is evidence for a review. It does not establish compliance with any law or standard.",
)
_SIGNED = {
    "approved": "{subject} was approved by {by} on {time:day}.",
    "declined": "{subject} was declined by {by} on {time:day}.",
}


def about(record: Record, words: PageWords) -> Section:
    blocks = [
        Facts(_ownership(record)),
        _account(record, words),
        Heading("Methods"),
        Bullets(_methods(record, words)),
        Heading("What this audit cannot show"),
        Bullets([words.say(limit) for limit in (_TRUST_IN_COSTS, _trust_in_outcomes(record), *_LIMITS)]),
        Heading("To repeat it"),
        Facts(_provenance(record, words)),
    ]
    known = record.rows.test - record.rows.unlabelled
    if some_unseen(record):
        covers = "The audit covers {n:rows}, not all of whose outcomes could be seen."
    elif known == record.rows.test:
        covers = "The audit covers {n:rows}, all with a known outcome."
    elif known:
        covers = "The audit covers {n:rows}, {known:,} with a known outcome."
    else:
        covers = "The audit covers {n:rows}, none with a known outcome."
    return Section("about", "About this audit", [words.say(covers, n=record.rows.test, known=known)], blocks)


def _trust_in_outcomes(record: Record) -> str:
    if record.feedback and record.feedback.effect in ("hides", "prevents"):
        return (
            "It assumes that the log of actions and outcomes is right, and that actions have only the declared effect."
        )
    if record.feedback and record.feedback.changed:
        return "It takes the recorded outcomes as they are, although they look changed by the actions taken."
    return "It assumes that the recorded outcomes are right, and were not changed by the actions taken."


def _ownership(record: Record) -> list[Fact]:
    stated, trigger = record.about, record.provenance.trigger
    given = {
        "Purpose": stated.purpose,
        "Owner": stated.owner,
        "Model version": ", ".join(record.provenance.model_versions) or stated.model_version,
        "Costs set by": stated.costs_set_by,
        "Unit of cost": stated.cost_unit,
    }
    started = ": ".join(filter(None, (_TRIGGERS[trigger.kind], trigger.alert_id, trigger.note)))
    facts = [Fact(label, text or "Not stated") for label, text in given.items()]
    return [Fact("Model", record.name), *facts, Fact("Started", started)]


def _account(record: Record, words: PageWords) -> TableBlock:
    rows = record.rows
    fitted = "Used only for a refit, to compare with" if record.provenance.frozen_policy else "Used to fit the rule"
    if rows.cross_fitted:
        fitted = words.say("{use} (the same ones, cross-fitted)", use=fitted)
    settled = "Audited, with an outcome seen or allowed for" if some_unseen(record) else "Audited, with a known outcome"
    uses = [
        (settled, rows.test - rows.unlabelled),
        ("Audited, with no outcome yet", rows.unlabelled),
        ("Left out of the audit: no prediction", rows.no_prediction),
        ("Left out of the audit: another model version", rows.other_version),
        (fitted, rows.validation),
        ("Left out of fitting: no outcome", rows.validation_unlabelled),
        ("Left out of fitting: no prediction", rows.validation_no_prediction),
        ("Left out of fitting: another model version", rows.validation_other_version),
        ("Used only to learn the domain", rows.training),
        ("Both fitted on and audited, which flatters the rule", rows.overlap),
    ]
    labels, counts = zip(uses[0], *(use for use in uses[1:] if use[1]), strict=True)
    columns = [table.texts("Use", labels), table.counts(capital(words.rows), counts)]
    left_out = any(label.startswith("Left out") for label in labels)
    reading = "" if left_out else words.say("Of those that the spec selects, none was left out.")
    return TableBlock("account", words.say("What became of every {row}"), columns, reading)


def _fitting(record: Record, words: PageWords) -> str:
    if record.provenance.frozen_policy:
        return words.say("The policy was fitted earlier and is judged here unchanged.")
    if record.rows.cross_fitted:
        crossed = words.say(
            "The audit is cross-fitted: each {row} is judged by a rule fitted without it. The exported rule was then "
            "fitted on all of them, so it may decide some of these {rows} otherwise."
        )
        certified = "All of them defer by the exported rule's certified cut, which was chosen on half of these {rows}."
        return joined(crossed, words.say(certified) if record.selective and record.selective.guarantee else "")
    if not record.rows.validation:
        return words.say("Nothing was fitted: there is no validation data.")
    shared = "Everything was fitted on the validation data, and judged on the audited data, which overlaps with it."
    held = "Everything was fitted on the validation data, and judged on the audited data, which played no part in that."
    return words.say(shared if record.rows.overlap else held)


def _methods(record: Record, words: PageWords) -> list[str]:
    methods = [
        _RULES[record.decision.rule],
        "Rules are compared on the very same {rows}, so that the luck they share cancels out.",
        "Intervals are two-sided, at {confidence}. They allow for a rare, dear error that the {rows} happen not to "
        "show (Gaffke's bound, which for plain rates is the exact one of Clopper and Pearson).",
    ]
    cost = record.policies["audited"].cost
    if some_unseen(record):
        methods.append(
            "Outcomes that were not seen are allowed for: those seen at random stand for the rest (a doubly robust "
            "estimate), and where none could be seen the interval spans every possibility. Intervals are approximate."
        )
    if cost.effective_n:
        methods.append(
            "Owing to weights or related {rows}, the data counts as about {effective:number.2} "
            "independent ones, and the intervals are approximate. Counts such as “3 of 40” are not weighted."
        )
    elif cost.approximate and not some_unseen(record) and not cost.clustered_by:
        methods.append("The costs have no fixed upper limit, so their intervals are approximate.")
    if record.summary_error:
        methods.append("Curves and ranking scores come from fine bins, and are off by at most {error:number.1}.")
    said = (words.say(method, effective=cost.effective_n, error=record.summary_error) for method in methods)
    return [_fitting(record, words), *said]


def _provenance(record: Record, words: PageWords) -> list[Fact]:
    provenance, cut = record.provenance, record.decision.raw_cut
    exact = cut and words.say(_CUTS[cut.comparison], action=cut.action, column=cut.column, value=cut.value)
    given = {"Command": provenance.command, "Run": provenance.run_id, "The exact cut": exact}
    if (bands := record.decision.bands) and (len(bands) > 2 or not cut):
        edges = (
            words.say("{action} up to {high!r}" if b.high is not None else "else {action}", **dict(b)) for b in bands
        )
        given["The exact cut"] = "; ".join(edges)
    facts = [Fact(label, text, literal=True) for label, text in given.items() if text]
    facts.append(Fact("Data as of", moment(provenance.as_of)))
    for source in provenance.inputs:
        described = "; ".join(filter(None, (source.name, source.filter, f"SHA-256 {source.sha256}")))
        facts.append(Fact(words.say("Input: {role}", role=source.role), described, literal=True))
    return [
        *facts,
        Fact("SHA-256 of the spec", provenance.spec_sha256, literal=True),
        Fact("SHA-256 of the policy", provenance.policy_sha256, literal=True),
        Fact("Seed", str(provenance.seed)),
        Fact("Software", ", ".join(f"{name} {version}" for name, version in provenance.versions.items())),
    ]


def latest_sign_off(sign_offs: Sequence[SignOff], words: PageWords) -> str:
    """The audit and its proposed refit are signed off apart."""
    latest = {"The proposed refit" if sign_off.proposal else "This audit": sign_off for sign_off in sign_offs}
    return joined(*(words.say(_SIGNED[s.decision], subject=what, by=s.by, time=s.time) for what, s in latest.items()))


def _decision(sign_off: SignOff) -> TableCell:
    notes = ["the proposed refit"] if sign_off.proposal else []
    return TableCell(DECISIONS[sign_off.decision], notes, badge="pass" if sign_off.decision == "approved" else "fail")


def signatures(sign_offs: Sequence[SignOff], words: PageWords) -> Section:
    if not sign_offs:
        unsigned = words.say("No sign-off was on record when this copy was made.")
        how = words.say(
            "A reviewer records one with “decision-audit approve” or “decision-audit decline”; "
            "“decision-audit report” then makes a copy that shows it."
        )
        return Section("sign-off", "Sign-off", [unsigned], [aside(how)])
    columns = table.filled(
        table.texts("By", (TableCell(sign_off.by, [moment(sign_off.time)]) for sign_off in sign_offs)),
        table.texts("Decision", map(_decision, sign_offs)),
        table.texts("Reason", (sentence(sign_off.reason) for sign_off in sign_offs)),
    )
    title = words.say_counted("{n} decision on record", "{n:,} decisions on record", len(sign_offs))
    reading = "Names are self-declared. Each decision is bound to the run's files; “decision-audit verify” checks them."
    listing = TableBlock("sign-offs", title, columns, words.say(reading))
    return Section("sign-off", "Sign-off", [latest_sign_off(sign_offs, words)], [listing])
