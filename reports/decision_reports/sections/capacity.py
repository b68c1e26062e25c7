"""The part of the decisions' section about caps, and about the rows that a budget is spent on."""

from decision_lib.core.said import joined, tr, tr_counted
from decision_lib.record.decision import Capacity, DecisionSummary, RankedRow
from decision_lib.record.figures import WITHHELD
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Fold, Heading, Paragraph
from decision_reports.comparing import expected_yield
from decision_reports.table import TableBlock, TableCell
from decision_reports.words import PageWords

_SHOWN_OPEN = 20


def blocks(decision: DecisionSummary, words: PageWords) -> list[Block]:
    caps = [Paragraph(joined(_use(cap, words), _price(cap, words))) for cap in decision.capacities]
    expected = expected_yield(decision.forecast, words)
    outlook = [*([Paragraph(expected)] if expected else []), *_candidates(decision, words)]
    return [
        *([Heading(tr("Capacity")), *caps] if caps else []),
        *([Heading(tr("What to expect where the outcome is not known")), *outlook] if outlook else []),
    ]


def _use(cap: Capacity, words: PageWords) -> str:
    if cap.per:
        use = "The cap turned some away on {full:,} of {periods}, and the most used in one was {most:,}."
        if not cap.full_periods:
            use = "In none of {periods} did more qualify; the most used in one was {most:,}."
    else:
        use = "Here it came to {rate:rate_and_interval}." if cap.max_rate else "Of those, {most:,} are used."
    periods = _periods(cap.periods or 0, cap.per) if cap.per else ""
    return joined(
        words.say("“{action:action}” is capped at {cap:cap}.", action=cap.action or "abstain", cap=cap.stated),
        words.say(use, rate=cap.rate, full=cap.full_periods, periods=periods, most=cap.most_used),
        words.say("That counts the half of the table that was fitted on, too.") if cap.shared else "",
    )


def _periods(n: int, per: str) -> str:
    return {
        "day": tr_counted("{n} day", "{n:,} days", n),
        "week": tr_counted("{n} week", "{n:,} weeks", n),
        "month": tr_counted("{n} month", "{n:,} months", n),
    }[per]


def _price(cap: Capacity, words: PageWords) -> str:
    if not cap.binding:
        return words.say("The cap did not bind when the rule was fitted.") if cap.max_rate else ""
    if cap.cost == WITHHELD:
        return words.say("What the cap costs is withheld from this copy.")
    if cap.cost.value is None:
        return words.say("What the cap costs cannot be measured without outcomes.")
    return words.say("Against no cap, it changes the cost by {cost:per_row}.", cost=cap.cost)


def _candidates(decision: DecisionSummary, words: PageWords) -> list[Block]:
    if not (rows := decision.candidates):
        return []

    def name(row: RankedRow) -> TableCell:
        return TableCell(row.id or words.say("{file}, row {number}", file=row.file, number=row.row))

    columns = table.filled(
        table.texts(capital(words.row), map(name, rows)),
        table.counts(tr("Rank"), range(1, len(rows) + 1)),
        table.texts(tr("Action"), (words.action(row.action) for row in rows)) if len(decision.actions) > 2 else None,
        table.numbers(tr("Chance"), (row.chance for row in rows), rate=True),
        table.numbers(tr("Expected gain"), (row.expected_gain for row in rows), note=words.unit or ""),
    )
    reading = words.say("These rest on the predictions alone. The run's table of decisions has every {row}.")
    listing = TableBlock(
        "candidates", tr("What to spend the budget on, the best first"), columns, reading, sortable=True
    )
    return [listing if len(rows) <= _SHOWN_OPEN else Fold(words.say("The best {n:rows}", n=len(rows)), [listing])]
