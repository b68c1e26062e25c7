"""What the rule does: the costs it was given, its actions against the outcomes, and its capacity."""

from decision_lib.record import Record
from decision_lib.record import decision as recorded
from decision_lib.record.figures import PolicyFigures
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Facts, Fold, Heading, Section, Text, aside, present
from decision_reports.comparing import baseline
from decision_reports.numbers import number, percent, with_interval
from decision_reports.table import Cell, Column, Table
from decision_reports.words import Words, capital, counted

_LISTED_CELLS = 12
_GRID_COLUMNS = 12


def section(record: Record, words: Words) -> Section:
    blocks = [
        Heading("The costs it was given"),
        Bullets(record.decision.costs_in_words),
        aside(
            "The audit assumes that the recorded outcomes were not changed by the actions taken at the time. If "
            "acting then prevented some of them, the costs here are off."
        ),
        Heading("What it does"),
        Facts(_rates(record.policies["audited"], record, words)),
        *_cells(record, words),
        _yield(record, words),
        _service(record, words),
        *_forecast(record.decision.forecast, words),
        *_capacities(record.decision.capacities, words),
    ]
    return Section("decisions", "The decisions and their costs", [_conclusion(record, words)], present(blocks))


def _conclusion(record: Record, words: Words) -> str:
    audited = record.policies["audited"]
    if audited.service_level and audited.service_level.value is not None:
        met = f"The amount provided met the need for {with_interval(audited.service_level, rate=True)} of {words.rows}"
        promised = audited.promised_service_level
        return f"{met}." if promised is None else f"{met}, where the forecast promised {percent(promised)}."
    if audited.tried is not None and audited.found is not None and audited.error_rate.n:
        return _reach(audited.tried, audited.found, audited, words)
    if audited.error_rate.value is not None:
        return (
            f"Of the {words.rows} that the rule decides, it gets {with_interval(audited.error_rate, rate=True)} wrong."
        )
    if audited.reject_rate.value == 1:
        return f"The rule decides none of the {words.rows} itself."
    return f"The rule was applied to {words.count(audited.rows)}, but no outcome is known to judge its decisions by."


def _reach(tried: int, found: int, audited: PolicyFigures, words: Words) -> str:
    judged = audited.error_rate.n
    conditions = ["that it decides"] * bool(audited.reject_rate.value)
    conditions += ["whose outcome is known"] * (audited.cost.n < audited.rows)
    among = f"{words.count(judged)} {' and '.join(conditions)}".rstrip()
    events = counted(found + (audited.missed or 0), "event" if audited.utility is None else "hit")
    return f"The rule acts on {tried:,} of the {among}, and so reaches {found:,} of the {events}."


def _rates(audited: PolicyFigures, record: Record, words: Words) -> list[Fact]:
    meanings = {
        "action_rate": f"{words.rows} decided",
        "error_rate": "decisions with a known outcome",
        "false_positive_rate": "that needed no action",
        "false_negative_rate": "that needed action",
        "reject_rate": words.rows,
    }
    noun, cost = ("Gain", audited.cost.negated()) if (audited.cost.value or 0) < 0 else ("Cost", audited.cost)
    facts = [Fact(noun, words.per_row(cost))]
    if audited.total_cost is not None and cost.value is not None:
        facts.append(Fact(f"{noun} in all", words.in_unit(number(abs(audited.total_cost)))))
    for key, among in meanings.items():
        if (rate := getattr(audited, key)) and (key != "reject_rate" or rate.value):
            share = "" if rate.count is None or rate.value is None else f": {rate.count:,} of the {rate.n:,} {among}"
            facts.append(Fact(words.metric(key), with_interval(rate, rate=True) + share))
    if record.decision.quantile is not None:
        facts.append(Fact("Service level aimed for", percent(record.decision.quantile)))
    return facts


def _cells(record: Record, words: Words) -> list[Block]:
    """List the cells that carry the cost; where they are too many, add the whole table as a grid."""
    used = sorted((cell for cell in record.decision.cells if cell.rows), key=lambda cell: (-abs(cell.cost), -cell.rows))
    if not used:
        return []
    shown = used[:_LISTED_CELLS]
    columns = table.filled(
        table.texts("Action", (words.action(cell.action) for cell in shown)),
        table.texts("Outcome", (words.outcome(cell.outcome) for cell in shown)),
        table.counts(capital(words.rows), (cell.rows for cell in shown)),
        table.numbers("Cost in all", (cell.cost for cell in shown), note=words.unit or ""),
        table.numbers("Share of the cost", (cell.cost_share for cell in shown), rate=True)
        if _all_costs(used)
        else None,
        table.solid_bars("Cost", [(0, cell.cost, "main" if cell.cost > 0 else "third") for cell in shown]),
    )
    reading = f"Of {len(used):,} combinations, these {len(shown)} weigh most." if shown != used else ""
    listing = Table(
        "cells",
        "Where the cost arises",
        columns,
        reading if _all_costs(used) else f"A negative cost is a gain. {reading}",
    )
    if shown == used or len(record.decision.outcomes) > _GRID_COLUMNS:
        return [listing]
    return [listing, Fold("Every action against every outcome", [_grid(record, words)])]


def _all_costs(cells: list[recorded.Cell]) -> bool:
    """Shares of a sum mislead where some of its terms are gains."""
    return all(cell.cost >= 0 for cell in cells)


def _grid(record: Record, words: Words) -> Table:
    cells = {(cell.action, cell.outcome): cell for cell in record.decision.cells if cell.rows}
    actions = list(dict.fromkeys([*record.decision.actions, *(action for action, _ in cells)]))
    shares = _all_costs(list(cells.values()))

    def entry(cell: recorded.Cell | None) -> Cell:
        if cell is None:
            return Cell("0")
        weight = percent(cell.cost_share, 2) if shares else number(cell.cost)
        return Cell(f"{cell.rows:,}", [weight] if cell.cost else [])

    columns = [table.texts("Action", map(words.action, actions))]
    for outcome in record.decision.outcomes:
        columns.append(Column(words.outcome(outcome), [entry(cells.get((action, outcome))) for action in actions]))
    reading = f"Under each count is its {'share of the cost' if shares else 'cost'}."
    return Table("grid", f"{capital(words.rows)} by action (rows) and outcome (columns)", columns, reading)


def _main_rules(record: Record, *others: str) -> dict[str, PolicyFigures]:
    compared = baseline(record)
    keys = dict.fromkeys(["audited", *(compared[:1] if compared else ()), *others])
    return {key: record.policies[key] for key in keys if key in record.policies}


def _yield(record: Record, words: Words) -> Table | None:
    if record.policies["audited"].tried is None or record.policies["audited"].cost.value is None:
        return None
    rules = _main_rules(record, "naive", "always")
    screening = record.policies["audited"].utility is not None
    columns = table.filled(
        table.texts("Rule", (capital(words.policy(key)) for key in rules)),
        table.counts("Tried" if screening else "Acted on", (rule.tried for rule in rules.values())),
        table.counts("Found", (rule.found for rule in rules.values())),
        table.counts("Missed", (rule.missed for rule in rules.values())),
        table.numbers("Utility", (rule.utility for rule in rules.values()), note="gains less costs"),
    )
    return Table("yield", "What each rule finds and misses", columns, emphasised=0)


def _service(record: Record, words: Words) -> Table | None:
    if record.policies["audited"].service_level is None:
        return None
    rules = _main_rules(record, "raw_bayes", "fixed_margin", "naive")
    columns = table.filled(
        table.texts("Rule", (capital(words.policy(key)) for key in rules)),
        table.numbers("Promised", (rule.promised_service_level for rule in rules.values()), rate=True),
        table.rates("Delivered", (table.uncounted(rule.service_level) for rule in rules.values())),
        table.numbers("Average amount", (rule.mean_quantity for rule in rules.values())),
    )
    reading = f"The service level is the share of {words.rows} whose need was met in full."
    if record.decision.margin is not None:
        reading += f" The one margin for all is {number(record.decision.margin)}."
    return Table("service", "Service level, promised and delivered", columns, reading, emphasised=0)


def _forecast(forecast: recorded.YieldForecast | None, words: Words) -> list[Block]:
    if forecast is None or not forecast.rows:
        return []
    text = f"For the {words.count(forecast.rows)} with no outcome yet, the rule says to act on {forecast.tried:,}."
    if forecast.tried:
        noun = "gain" if forecast.expected_gain >= 0 else "loss"
        gain = f"{noun} of {words.in_unit(number(abs(forecast.expected_gain), 2))}"
        text += (
            f" Expect to find about {number(forecast.expected_found, 2)} ({number(forecast.low, 2)} to "
            f"{number(forecast.high, 2)}), for a net {gain} against not acting. "
            "This is a forecast from the predictions."
        )
    return [Heading("What to expect where the outcome is not known"), Text(text)]


def _capacities(capacities: tuple[recorded.Capacity, ...], words: Words) -> list[Block]:
    sentences = []
    for cap in capacities:
        share = with_interval(cap.rate, rate=True)
        used = f"{capital(cap.on)} are capped at {percent(cap.max_rate)} of {words.rows}; here they came to {share}."
        if not cap.binding:
            sentences.append(f"{used} The cap did not bind when the rule was fitted.")
        elif cap.cost.value is None:
            sentences.append(f"{used} What the cap costs cannot be measured without outcomes.")
        else:
            sentences.append(f"{used} Against no cap, it changes the cost by {words.per_row(cap.cost)}.")
    return [Heading("Capacity"), *map(Text, sentences)] if sentences else []
