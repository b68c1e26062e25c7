"""What can be said where outcomes are late or missing."""

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Paragraph, Section, caution
from decision_reports.evidence import some_unseen
from decision_reports.table import TableBlock
from decision_reports.words import PageWords, sentence


def section(record: Record, words: PageWords) -> Section | None:
    outcomes, rows = record.outcomes, record.rows
    if not rows.unlabelled:
        return None
    blocks: list[Block] = []
    if rows.too_young:
        blocks.append(Paragraph(words.say("For {n:rows} it is too early to know the outcome.", n=rows.too_young)))
    if (estimated := outcomes.estimated_cost) is not None:
        gain = "From the predictions alone, the gain over all audited {rows} is estimated at {amount:number.2:each}."
        cost = "From the predictions alone, the cost over all audited {rows} is estimated at {amount:number.2:each}."
        doubt = joined(words.say("That is an estimate, not a measurement."), sentence(capital(outcomes.assumption)))
        blocks += [Paragraph(words.say(gain if estimated < 0 else cost, amount=abs(estimated))), caution(doubt)]
    if len(outcomes.known_by_action) > 1 and rows.unlabelled < rows.test:
        shares = list(outcomes.known_by_action.values())
        columns = [
            table.texts(tr("Action"), map(words.action, outcomes.known_by_action)),
            table.rates(tr("No longer awaited" if some_unseen(record) else "Outcome known"), shares),
            table.interval_bars(tr("Likely range"), shares, outcomes.known.value, rate=True),
        ]
        reading = words.say("The upright line is the overall share.")
        title = "Outcomes that are in, or will never be seen" if some_unseen(record) else "Known outcomes, by action"
        blocks.append(TableBlock("known", tr(title), columns, reading))
    return Section("outcomes", tr("Missing outcomes"), [_conclusion(record, words)], blocks)


def _conclusion(record: Record, words: PageWords) -> str:
    total, known = record.rows.test, record.rows.test - record.rows.unlabelled
    if not known:
        return words.say("No outcome is known for any of the {total:rows} audited.", total=total)
    text = "Outcomes are known for {known:,} of {total:rows} ({share:percent.2}); costs and errors rest on those."
    if some_unseen(record):
        text = "Outcomes are still awaited for {waiting:,} of {total:rows}; costs and errors rest on the others."
    selective = "Those that lack one are riskier or were treated differently, so the figures may mislead."
    said = words.say(text, known=known, waiting=record.rows.unlabelled, total=total, share=known / total)
    return joined(said, words.say(selective) if record.outcomes.selective else "")
