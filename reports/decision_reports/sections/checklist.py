"""What reviewers' checklists ask for: who, what and how, what the audit cannot show, and who signed."""

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.text.dates import moment
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Bullets, Fact, Facts, Fold, Heading, Paragraph, Section
from decision_reports.evidence import some_unseen
from decision_reports.table import TableBlock
from decision_reports.words import PageWords

_TRIGGERS = {"manual": "On request", "schedule": "By its schedule", "alert": "By an alert"}
_RULES = {
    "bayes": "The rule takes the action with the lowest expected cost, given the recalibrated prediction.",
    "tuned": "The rule uses the threshold that cost least on the validation data.",
    "parity": "The rule uses the cheapest thresholds that met the limits between groups on the validation data.",
    "current": "The rule is the one that runs today; this audit did not choose it.",
}
_INPUTS = {
    "validation": "Input: validation",
    "test": "Input: test",
    "training": "Input: training",
    "outcomes": "Input: outcomes",
}
_CUTS = {"above": ">", "at_least": "≥", "below": "<", "at_most": "≤"}
_TRUST_IN_COSTS = "It takes the stated costs as given. Harm that they leave out is left out here too."
_LIMITS = (
    "It speaks for {rows} like the audited ones, and for no group that it does not name.",
    "It cannot tell whether the model was trained on the audited data, which would flatter it.",
    "It is evidence for a review. It does not establish compliance with any law or standard.",
)


def about(record: Record, words: PageWords) -> Section:
    left_out = _not_examined(record)
    limits = (*left_out, _TRUST_IN_COSTS, _trust_in_outcomes(record), *_LIMITS)
    blocks = [
        Facts(_ownership(record)),
        _account(record, words),
        Heading(tr("What this audit cannot show")),
        Bullets([words.say(limit) for limit in limits]),
        Fold(tr("Methods"), [Bullets(_methods(record, words))]),
        Fold(
            tr("For the analyst"),
            [*(Paragraph(tr(how)) for how in left_out.values()), Facts(_provenance(record, words))],
        ),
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
    return Section("about", tr("About this audit"), [words.say(covers, n=record.rows.test, known=known)], blocks)


def _not_examined(record: Record) -> dict[str, str]:
    """Return what has no section for want of data, and how to give it one."""
    lacking = {}
    if not (record.groups or (record.redaction and record.redaction.groups)):
        lacking["It compares no groups, since none were named."] = (
            "To compare groups, list columns under “columns.groups” in the spec."
        )
    if record.domain is None:
        lacking["It does not check the model's inputs, since none were listed."] = (
            "To check the model's inputs, list them under “columns.features” in the spec."
        )
    if record.drift is None:
        lacking["It does not check for drift, since it has no earlier data to compare with."] = (
            "To check for drift, give separate validation data under “data.validation” in the spec."
        )
    if record.trend is None:
        lacking["It shows no trend over time, since the {rows} have no dates."] = (
            "To see the figures by period, name a column under “columns.time” in the spec."
        )
    return lacking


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
    started = ": ".join(filter(None, (tr(_TRIGGERS[trigger.kind]), trigger.alert_id, trigger.note)))
    facts = [Fact(tr(label), text or tr("Not stated")) for label, text in given.items()]
    return [Fact(tr("Model"), record.name), *facts, Fact(tr("Started"), started)]


def _account(record: Record, words: PageWords) -> TableBlock:
    rows = record.rows
    fitted = "Used only for a refit, to compare with" if record.provenance.frozen_policy else "Used to fit the rule"
    if rows.cross_fitted:
        fitted = "Used to fit the rule (the same ones, cross-fitted)"
    settled = "Audited, with an outcome seen or allowed for" if some_unseen(record) else "Audited, with a known outcome"
    uses = [
        (settled, rows.test - rows.unlabelled),
        ("Audited, with no outcome yet", rows.unlabelled),
        ("Left out of the audit: no prediction", rows.no_prediction),
        ("Left out of the audit: another model version", rows.other_version),
        (fitted, rows.validation),
        ("Left out of fitting: not drawn for the sample", rows.validation_unsampled),
        ("Left out of fitting: no outcome", rows.validation_unlabelled),
        ("Left out of fitting: no prediction", rows.validation_no_prediction),
        ("Left out of fitting: another model version", rows.validation_other_version),
        ("Used only to learn the domain", rows.training),
        ("Both fitted on and audited, which flatters the rule", rows.overlap),
    ]
    labels, counts = zip(uses[0], *(use for use in uses[1:] if use[1]), strict=True)
    columns = [table.texts(tr("Use"), map(tr, labels)), table.counts(capital(words.rows), counts)]
    left_out = any(label.startswith("Left") for label in labels)
    reading = "" if left_out else words.say("Of those selected, none was left out.")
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
            "independent ones, and the intervals are approximate."
        )
    elif cost.approximate and not some_unseen(record) and not cost.clustered_by:
        methods.append("The costs have no fixed upper limit, so their intervals are approximate.")
    if record.rows.validation_unsampled:
        methods.append(
            "The validation data were too many to hold, so the fit used a random sample that favours rare outcomes, "
            "with weights that make up for that."
        )
    if record.summary_error:
        methods.append("Curves and ranking scores come from fine bins, and are off by at most {error:number.1}.")
    said = (words.say(method, effective=cost.effective_n, error=record.summary_error) for method in methods)
    return [_fitting(record, words), *said]


def _provenance(record: Record, words: PageWords) -> list[Fact]:
    provenance, cut = record.provenance, record.decision.raw_cut
    exact = cut and f"{cut.column} {_CUTS[cut.comparison]} {cut.value!r} → {cut.action}"
    if (bands := record.decision.bands) and (len(bands) > 2 or not cut):
        exact = "; ".join(f"≤ {'∞' if band.high is None else repr(band.high)} → {band.action}" for band in bands)
    given = {"Command": provenance.command, "Run": provenance.run_id, "The exact cut": exact}
    facts = [Fact(tr(label), text, literal=True) for label, text in given.items() if text]
    facts.append(Fact(tr("Data as of"), moment(provenance.as_of)))
    for source in provenance.inputs:
        name = "" if source.name == f"the {source.role} frame" else source.name  # its label says as much
        described = "; ".join(filter(None, (name, source.filter, f"SHA-256 {source.sha256}")))
        facts.append(Fact(tr(_INPUTS.get(source.role, "Input")), described, literal=True))
    return [
        *facts,
        Fact(tr("SHA-256 of the spec"), provenance.spec_sha256, literal=True),
        Fact(tr("SHA-256 of the policy"), provenance.policy_sha256, literal=True),
        Fact(tr("Seed"), str(provenance.seed)),
        Fact(tr("Software"), ", ".join(f"{name} {version}" for name, version in provenance.versions.items())),
    ]
