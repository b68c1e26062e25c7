"""What can be said where outcomes are late or missing."""

from decision_lib.record import Record
from decision_reports import table
from decision_reports.blocks import Block, Section, Text, caution
from decision_reports.numbers import number, percent
from decision_reports.table import Table
from decision_reports.words import Words, capital, sentence


def section(record: Record, words: Words) -> Section | None:
    outcomes, rows = record.outcomes, record.rows
    if not rows.unlabelled:
        return None
    blocks: list[Block] = []
    if rows.too_young:
        blocks.append(Text(f"For {words.count(rows.too_young)} it is too early to know the outcome."))
    if outcomes.estimated_cost is not None:
        noun = "gain" if outcomes.estimated_cost < 0 else "cost"
        amount = f"{number(abs(outcomes.estimated_cost), 2)} {words.each}"
        blocks.append(
            Text(f"From the predictions alone, the {noun} over all audited {words.rows} is estimated at {amount}.")
        )
        blocks.append(caution(f"That is an estimate, not a measurement. {sentence(capital(outcomes.assumption))}"))
    if len(outcomes.known_by_action) > 1 and rows.unlabelled < rows.test:
        shares = list(outcomes.known_by_action.values())
        columns = [
            table.texts("Action", map(words.action, outcomes.known_by_action)),
            table.rates("Outcome known", shares),
            table.interval_bars("Likely range", shares, outcomes.known.value, rate=True),
        ]
        blocks.append(Table("known", "Known outcomes, by action", columns, "The upright line is the overall share."))
    return Section("outcomes", "Missing outcomes", _conclusion(record, words), blocks)


def _conclusion(record: Record, words: Words) -> list[str]:
    total, known = record.rows.test, record.rows.test - record.rows.unlabelled
    if not known:
        return [f"No outcome is known for any of the {words.count(total)} audited."]
    share = f"{known:,} of {words.count(total)} ({percent(known / total, 2)})"
    doubt = ", which differ from the rest and may mislead" if record.outcomes.selective else ""
    return [f"Outcomes are known for {share}; costs and errors rest on those{doubt}."]
