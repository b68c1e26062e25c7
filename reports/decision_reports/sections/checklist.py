"""What reviewers' checklists ask for: who, what and how, what the audit cannot show, and who signed."""

from collections.abc import Sequence

from decision_lib.record import Record
from decision_lib.record.provenance import SignOff
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Facts, Heading, Section, aside
from decision_reports.numbers import moment, number
from decision_reports.table import Cell, Column, Table
from decision_reports.words import Words, capital, counted, sentence

_TRIGGERS = {"manual": "On request", "schedule": "By its schedule", "alert": "By an alert"}
_RULES = {
    "bayes": "The rule takes the action with the lowest expected cost, given the recalibrated prediction.",
    "tuned": "The rule uses the threshold that cost least on the validation data.",
    "current": "The rule is the one that runs today; this audit did not choose it.",
}


def about(record: Record, words: Words) -> Section:
    blocks = [
        Facts(_ownership(record)),
        _account(record, words),
        Heading("Methods"),
        Bullets(_methods(record, words)),
        Heading("What this audit cannot show"),
        Bullets(_limits(record, words)),
        Heading("To repeat it"),
        Facts(_provenance(record)),
    ]
    known = record.rows.test - record.rows.unlabelled
    outcomes = "all" if known == record.rows.test else f"{known:,}" if known else "none"
    conclusion = f"The audit covers {words.count(record.rows.test)}, {outcomes} with a known outcome."
    return Section("about", "About this audit", [conclusion], blocks)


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


def _account(record: Record, words: Words) -> Table:
    rows = record.rows
    fitted = "Used only for a refit, to compare with" if record.provenance.frozen_policy else "Used to fit the rule"
    uses = [
        ("Audited, with a known outcome", rows.test - rows.unlabelled),
        ("Audited, with no outcome yet", rows.unlabelled),
        ("Left out of the audit: no prediction", rows.no_prediction),
        (fitted + " (the same ones, cross-fitted)" * rows.cross_fitted, rows.validation),
        ("Left out of fitting: no outcome", rows.validation_unlabelled),
        ("Left out of fitting: no prediction", rows.validation_no_prediction),
        ("Left out of fitting: another model version", rows.validation_other_version),
        ("Used only to learn the domain", rows.training),
        ("Both fitted on and audited, which flatters the rule", rows.overlap),
    ]
    uses = [uses[0], *(use for use in uses[1:] if use[1])]
    columns = [
        table.texts("Use", (use for use, _ in uses)),
        table.counts(capital(words.rows), (count for _, count in uses)),
    ]
    reading = (
        ""
        if any(use.startswith("Left out") for use, _ in uses)
        else "Of those that the spec selects, none was left out."
    )
    return Table("account", f"What became of every {words.row}", columns, reading)


def _fitting(record: Record, words: Words) -> str:
    if record.provenance.frozen_policy:
        return "The policy was fitted earlier and is judged here unchanged."
    if record.rows.cross_fitted:
        return (
            f"There is little data, so the audit is cross-fitted: each {words.row} is judged by a rule fitted without "
            "it. The exported rule was then fitted on all of them, and may differ slightly from those judged."
        )
    if not record.rows.validation:
        return "Nothing was fitted: there is no validation data."
    apart = "which overlaps with it" if record.rows.overlap else "which played no part in that"
    return f"Everything was fitted on the validation data, and judged on the audited data, {apart}."


def _methods(record: Record, words: Words) -> list[str]:
    methods = [
        _fitting(record, words),
        _RULES[record.decision.rule],
        f"Rules are compared on the very same {words.rows}, so that the luck they share cancels out.",
        f"Intervals are two-sided, at 95%. They allow for a rare, dear error that the {words.rows} happen not to show "
        "(Gaffke's bound, which for plain rates is the exact one of Clopper and Pearson).",
    ]
    cost = record.policies["audited"].cost
    if cost.effective_n:
        methods.append(
            f"Owing to weights or related {words.rows}, the data counts as about {number(cost.effective_n, 2)} "
            "independent ones, and the intervals are approximate. Counts such as “3 of 40” are not weighted."
        )
    elif cost.approximate:
        methods.append("The costs have no upper limit, so their intervals are approximate.")
    if record.summary_error:
        methods.append(
            f"Curves and ranking scores come from fine bins, and are off by at most {number(record.summary_error, 1)}."
        )
    return methods


def _limits(record: Record, words: Words) -> list[str]:
    return [
        "It takes the stated costs as given. Harm that they leave out is left out here too.",
        "It assumes that the recorded outcomes are right, and were not changed by the actions taken.",
        f"It speaks for {words.rows} like the audited ones, and for no group that the spec does not name.",
        "It cannot tell whether the model was trained on the audited data, which would flatter it.",
        "It is evidence for a review. It does not establish compliance with any law or standard.",
    ]


def _provenance(record: Record) -> list[Fact]:
    provenance, cut = record.provenance, record.decision.raw_cut
    facts = [Fact("Command", provenance.command, literal=True)] if provenance.command else []
    facts += [Fact("Run", provenance.run_id, literal=True)] if provenance.run_id else []
    if cut:
        facts.append(
            Fact(
                "The exact cut",
                f"{cut.action} when {cut.column} is {cut.comparison.replace('_', ' ')} {cut.value!r}",
                literal=True,
            )
        )
    facts.append(Fact("Data as of", moment(provenance.as_of)))
    for source in provenance.inputs:
        described = "; ".join(filter(None, (source.name, source.filter, f"SHA-256 {source.sha256}")))
        facts.append(Fact(f"Input: {source.role}", described, literal=True))
    return [
        *facts,
        Fact("SHA-256 of the spec", provenance.spec_sha256, literal=True),
        Fact("SHA-256 of the policy", provenance.policy_sha256, literal=True),
        Fact("Seed", str(provenance.seed)),
        Fact("Software", ", ".join(f"{name} {version}" for name, version in provenance.versions.items())),
    ]


def latest_sign_off(sign_offs: Sequence[SignOff]) -> str:
    """The audit and its proposed refit are signed off apart."""
    return " ".join(map(_in_words, {sign_off.proposal: sign_off for sign_off in sign_offs}.values()))


def _in_words(last: SignOff) -> str:
    subject = "The proposed refit" if last.proposal else "This audit"
    return f"{subject} was {last.decision} by {last.by} on {moment(last.time)[:10]}."


def signatures(sign_offs: Sequence[SignOff]) -> Section:
    if not sign_offs:
        return Section(
            "sign-off",
            "Sign-off",
            ["No sign-off was on record when this copy was made."],
            [
                aside(
                    "A reviewer records one with “decision-audit approve” or “decision-audit decline”; "
                    "“decision-audit report” then makes a copy that shows it."
                )
            ],
        )
    decisions = [
        Cell(
            capital(s.decision),
            ["the proposed refit"] * s.proposal,
            badge="pass" if s.decision == "approved" else "fail",
        )
        for s in sign_offs
    ]
    columns = table.filled(
        Column("By", [Cell(sign_off.by, [moment(sign_off.time)]) for sign_off in sign_offs], "text"),
        Column("Decision", decisions, "text"),
        table.texts("Reason", (sentence(sign_off.reason) for sign_off in sign_offs)),
    )
    reading = "Names are self-declared. Each decision is bound to the run's files; “decision-audit verify” checks them."
    blocks: list[Block] = [
        Table("sign-offs", capital(counted(len(sign_offs), "decision")) + " on record", columns, reading)
    ]
    return Section("sign-off", "Sign-off", [latest_sign_off(sign_offs)], blocks)
