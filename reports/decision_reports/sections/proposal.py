"""The refit that is proposed beside a frozen policy."""

from decision_lib.record import Record
from decision_reports import table
from decision_reports.blocks import Block, Fact, Facts, Section, aside
from decision_reports.comparing import saves
from decision_reports.sections.calibration import method_name
from decision_reports.sections.gates import gate_table
from decision_reports.sections.saving import comparison
from decision_reports.table import Table
from decision_reports.words import VERDICTS, Words, capital


def section(record: Record, words: Words) -> Section | None:
    if (proposal := record.proposal) is None:
        return None
    figures = [
        record.policies["audited"].replace(difference=None),
        proposal.figures.replace(difference=proposal.saving.negated()),
    ]
    columns = comparison(table.texts("Rule", ["The audited rule", "The proposed refit"]), figures, words)
    facts = [
        Fact("Proposed rule", " ".join(proposal.rule_in_words)),
        Fact("Its recalibration", capital(method_name(proposal.calibration))),
        Fact("Its verdict, by the same limits", VERDICTS[proposal.verdict]),
    ]
    blocks: list[Block] = [Facts(facts), Table("refit", f"Both rules on the same {words.rows}", columns, emphasised=0)]
    if proposal.gates:
        blocks.append(gate_table("refit-gates", "The limits, for the proposed refit", proposal.gates, words))
    blocks.append(aside("A refit replaces nothing until a reviewer adopts it: decision-audit approve --proposal."))
    conclusion = f"A rule refitted on fresh data {saves(proposal.saving, 'the audited rule', words)}."
    return Section("proposal", "The proposed refit", [conclusion], blocks)
