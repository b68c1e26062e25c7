"""What the rule does: the costs it was given, its actions against the outcomes, and its capacity."""

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record import decision as recorded
from decision_lib.record.figures import WITHHELD, PolicyFigures
from decision_lib.text.numerals import count, number, percent
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Facts, Fold, Heading, Section, aside, present
from decision_reports.comparing import baseline, magnitude, point, service_level
from decision_reports.evidence import rows_are_estimated
from decision_reports.sections import capacity
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords

_LISTED_CELLS = 12
_GRID_COLUMNS = 12
_RATES = {
    "action_rate": "{rate:rate_and_interval}: {count:,} of the {n:,} {rows} decided",
    "error_rate": "{rate:rate_and_interval}: {count:,} of the {n:,} decisions with a known outcome",
    "false_positive_rate": "{rate:rate_and_interval}: {count:,} of the {n:,} that needed no action",
    "false_negative_rate": "{rate:rate_and_interval}: {count:,} of the {n:,} that needed action",
    "recall": "{rate:rate_and_interval}: {count:,} of the {n:,} that needed action get it",
    "precision": "{rate:rate_and_interval}: {count:,} of the {n:,} acted on needed it",
    "reject_rate": "{rate:rate_and_interval}: {count:,} of the {n:,} {rows}",
}


def section(record: Record, words: PageWords) -> Section:
    blocks = [
        Heading(tr("The costs it was given")),
        Bullets(record.decision.costs_in_words),
        aside(words.say(_assumption(record))),
        Heading(tr("What it does")),
        _tiers(record, words),
        Facts(_rates(record, words)),
        *_cells(record, words),
        _yield(record, words),
        _service(record, words),
        *capacity.blocks(record.decision, words),
    ]
    return Section("decisions", tr("The decisions and their costs"), [_conclusion(record, words)], present(blocks))


def _assumption(record: Record) -> str:
    effect = record.feedback and record.feedback.effect
    if effect in ("hides", "prevents"):
        return (
            "An outcome here is what happens to a {row} that is left alone, which is estimated where it was not seen."
        )
    if record.feedback and record.feedback.changed:
        return "These costs take the recorded outcomes at face value, although past actions seem to have changed them."
    if effect == "none":
        return "It was declared that the actions taken at the time did not change the recorded outcomes."
    return (
        "The audit assumes that the recorded outcomes were not changed by the actions taken at the time. If "
        "acting then prevented some of them, the costs here are off."
    )


def _conclusion(record: Record, words: PageWords) -> str:
    audited = record.policies["audited"]
    if kept := service_level(record, words):
        return kept
    if record.decision.has_tiers and audited.actions:
        text = "With their weights, the rule gives {counts} of the {rows}."
        if not (words.weighted and audited.action_shares):
            text = "Of the {n:rows}, the rule gives {counts}."
        return words.say(text, n=audited.rows, counts=words.tiers(audited))
    if words.weighted and audited.action_rate and audited.recall and audited.recall.value is not None:
        text = (
            "With their weights, the rule acts on {acted:rate} of the {rows} that it decides, and {reached:rate} of "
            "the {events} get the action."
        )
        reviewed = words.say("That counts those that the reviewers catch.") if audited.reject_rate.value else ""
        return joined(words.say(text, acted=audited.action_rate, reached=audited.recall), reviewed)
    if audited.tried is not None and audited.found is not None and audited.error_rate.n and not words.weighted:
        return _reach(audited.tried, audited.found, audited, words)
    if (errors := audited.error_rate).value is not None:
        return words.say("Of the {rows} that the rule decides, it gets {share:rate_and_interval} wrong.", share=errors)
    if errors == WITHHELD:
        return words.say("How often the rule errs is withheld from this copy, since it would give a small group away.")
    if audited.reject_rate.value == 1:
        return words.say("The rule decides none of the {rows} itself.")
    text = "The rule was applied to {n:rows}, but no outcome is known to judge its decisions by."
    return words.say(text, n=audited.rows)


def _reach(tried: int, found: int, audited: PolicyFigures, words: PageWords) -> str:
    if audited.cost.n < audited.rows:
        some, every = "{n:rows} that it decides and whose outcome is known", "{n:rows} whose outcome is known"
    else:
        some, every = "{n:rows} that it decides", "{n:rows}"
    judged = words.say(some if audited.reject_rate.value else every, n=audited.error_rate.n)
    text = "The rule acts on {tried:,} of the {judged}, and so reaches {found:,} of the {n:,} {events}."
    if (events := found + (audited.missed or 0)) == 1:
        text = "The rule acts on {tried:,} of the {judged}, and so reaches {found:,} of 1 that needed action."
    return words.say(text, tried=tried, judged=judged, found=found, n=events)


def _rates(record: Record, words: PageWords) -> list[Fact]:
    audited = record.policies["audited"]
    gains, cost = magnitude(audited.cost)
    facts = [Fact(tr("Gain" if gains else "Cost"), words.per_row(cost))]
    if audited.total_cost is not None and point(cost) is not None:
        facts.append(Fact(tr("Gain in all" if gains else "Cost in all"), words.amount(abs(audited.total_cost))))
    for key, with_counts in _RATES.items():
        misleads = key == "error_rate" and record.decision.has_tiers
        if (
            (rate := getattr(audited, key))
            and (key != "reject_rate" or rate.value)
            and not misleads
            and rate != WITHHELD
        ):
            text = (
                "{rate:rate_and_interval}"
                if rate.count is None or rate.value is None or words.weighted
                else with_counts
            )
            reviewed = key in ("recall", "precision") and audited.reject_rate.value
            label = words.say(
                "{metric}, with the reviewers' part" if reviewed else "{metric}", metric=words.metric(key)
            )
            facts.append(Fact(label, words.say(text, rate=rate, count=rate.count, n=rate.n)))
    if record.decision.quantile is not None:
        facts.append(Fact(tr("Service level aimed for"), percent(record.decision.quantile)))
    return facts


def _tiers(record: Record, words: PageWords) -> TableBlock | None:
    if not record.policies["audited"].actions:
        return None
    rules, actions = _main_rules(record), record.decision.actions
    columns = [
        table.texts(tr("Action"), map(words.action, actions)),
        *(
            table.counts(capital(words.policy(key)), map(rule.actions.get, actions), words.counts_note)
            for key, rule in rules.items()
        ),
    ]
    reading = "No error rate is given: it would count a middle tier as wrong, even where that was the best choice."
    return TableBlock("tiers", words.say("How many {rows} get each action"), columns, words.say(reading))


def _cells(record: Record, words: PageWords) -> list[Block]:
    """List the cells that carry the cost; where they are too many, add the whole table as a grid."""
    used = sorted((cell for cell in record.decision.cells if cell.rows), key=lambda cell: (-abs(cell.cost), -cell.rows))
    if not used:
        return []
    shown = used[:_LISTED_CELLS]
    all_costs = all(cell.cost >= 0 for cell in used)  # Shares of a sum mislead where some of its terms are gains.
    shares = all_costs and not record.policies["audited"].cost.bounds_only
    counted = tr("estimated") if rows_are_estimated(record) else words.counts_note
    columns = table.filled(
        table.texts(tr("Action"), (words.action(cell.action) for cell in shown)),
        table.texts(tr("Outcome"), (words.outcome(cell.outcome) for cell in shown)),
        table.counts(capital(words.rows), (cell.rows for cell in shown), counted),
        table.numbers(tr("Cost in all"), (cell.cost for cell in shown), note=words.unit or ""),
        table.numbers(tr("Share of the cost"), (cell.cost_share for cell in shown), rate=True) if shares else None,
        table.solid_bars(tr("Cost"), [(0, cell.cost, "main" if cell.cost > 0 else "third") for cell in shown]),
    )
    some = "Of {n:,} combinations, these {shown} weigh most."
    reading = [] if all_costs else [words.say("A negative cost is a gain.")]
    reading.append("" if shown == used else words.say(some, n=len(used), shown=len(shown)))
    if record.redaction and "small_actions" in record.redaction.parts:
        reading.append(
            words.say("An action that goes to under {n:rows} is left out.", n=record.redaction.min_group_rows)
        )
    listing = TableBlock("cells", tr("Where the cost arises"), columns, " ".join(reading))
    if shown == used or len(record.decision.outcomes) > _GRID_COLUMNS:
        return [listing]
    return [listing, Fold(tr("Every action against every outcome"), [_grid(record, words, shares=shares)])]


def _grid(record: Record, words: PageWords, *, shares: bool) -> TableBlock:
    cells = {(cell.action, cell.outcome): cell for cell in record.decision.cells if cell.rows}
    listed = () if record.redaction and "small_actions" in record.redaction.parts else record.decision.actions
    actions = list(dict.fromkeys([*listed, *(cell.action for cell in record.decision.cells)]))

    def entry(cell: recorded.Cell | None) -> TableCell:
        if cell is None:
            return TableCell("0")
        weight = percent(cell.cost_share, 2) if shares else number(cell.cost)
        return TableCell(count(cell.rows), [weight] if cell.cost else [])

    columns = [table.texts(tr("Action"), map(words.action, actions))]
    for outcome in record.decision.outcomes:
        entries = [entry(cells.get((action, outcome))) for action in actions]
        columns.append(TableColumn(words.outcome(outcome), entries))
    counted = "Under each count is its share of the cost." if shares else "Under each count is its cost."
    estimated = "Under each estimate is its share of the cost." if shares else "Under each estimate is its cost."
    reading = words.say(estimated if rows_are_estimated(record) else counted)
    return TableBlock("grid", words.say("{rows:capital} by action (rows) and outcome (columns)"), columns, reading)


def _main_rules(record: Record, *others: str) -> dict[str, PolicyFigures]:
    compared = baseline(record)
    keys = dict.fromkeys(["audited", *(compared[:1] if compared else ()), *others])
    return {key: record.policies[key] for key in keys if key in record.policies}


def _yield(record: Record, words: PageWords) -> TableBlock | None:
    if record.policies["audited"].tried is None or record.policies["audited"].cost.value is None:
        return None
    rules = _main_rules(record, "naive", "always")
    screening = record.policies["audited"].utility is not None
    columns = table.filled(
        table.texts(tr("Rule"), (capital(words.policy(key)) for key in rules)),
        table.counts(
            tr("Tried" if screening else "Acted on"), (rule.tried for rule in rules.values()), words.counts_note
        ),
        table.counts(tr("Found"), (rule.found for rule in rules.values()), words.counts_note),
        table.counts(tr("Missed"), (rule.missed for rule in rules.values()), words.counts_note),
        table.numbers(tr("Utility"), (rule.utility for rule in rules.values()), note=tr("gains less costs")),
    )
    return TableBlock("yield", tr("What each rule finds and misses"), columns, emphasised=0)


def _service(record: Record, words: PageWords) -> TableBlock | None:
    if record.policies["audited"].service_level is None:
        return None
    rules = _main_rules(record, "raw_bayes", "fixed_margin", "naive")
    columns = table.filled(
        table.texts(tr("Rule"), (capital(words.policy(key)) for key in rules)),
        table.numbers(tr("Promised"), (rule.promised_service_level for rule in rules.values()), rate=True),
        table.rates(tr("Delivered"), (table.uncounted(rule.service_level) for rule in rules.values())),
        table.numbers(tr("Average amount"), (rule.mean_quantity for rule in rules.values())),
    )
    reading = words.say("The service level is the share of {rows} whose need was met in full.")
    if (margin := record.decision.margin) is not None:
        reading = joined(reading, words.say("The one margin for all is {margin:number}.", margin=margin))
    return TableBlock("service", tr("Service level, promised and delivered"), columns, reading, emphasised=0)
