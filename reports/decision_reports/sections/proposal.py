"""The refit that is proposed beside a frozen policy."""

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Fact, Facts, Section, aside, for_analyst
from decision_reports.comparing import say_saving
from decision_reports.evidence import refit_withheld
from decision_reports.sections.calibration import method_name
from decision_reports.sections.gates import gate_table
from decision_reports.sections.saving import comparison
from decision_reports.table import TableBlock
from decision_reports.words import VERDICTS, PageWords


def section(record: Record, words: PageWords) -> Section | None:
    if (proposal := record.proposal) is None:
        withheld = refit_withheld(record, words)
        return Section("proposal", tr("The proposed refit"), [withheld]) if withheld else None
    refit = proposal.figures.replace(difference=proposal.saving.negated())
    columns = comparison(
        table.texts(tr("Rule"), [tr("The audited rule"), tr("The proposed refit")]), record, [refit], words
    )
    facts = [
        Fact(tr("Proposed rule"), " ".join(proposal.rule_in_words)),
        Fact(tr("Its recalibration"), capital(method_name(proposal.calibration))),
        Fact(tr("Its verdict, by the same limits"), tr(VERDICTS[proposal.verdict])),
    ]
    both = TableBlock("refit", words.say("Both rules on the same {rows}"), columns, emphasised=0)
    blocks: list[Block] = [Facts(facts), both]
    if proposal.gates:
        blocks.append(gate_table("refit-gates", tr("The limits, for the proposed refit"), proposal.gates, words))
    adopting = words.say("A refit replaces nothing until a reviewer adopts it.")
    how = for_analyst(words.say("It is adopted with “decision-audit approve --proposal”."))
    conclusion = say_saving(tr("A rule refitted on fresh data"), proposal.saving, words.policy("audited"), words)
    return Section("proposal", tr("The proposed refit"), [conclusion], [*blocks, aside(adopting), how])
