"""Where the saving comes from, and how the rule compares with every other."""

from collections.abc import Sequence
from itertools import pairwise

from decision_lib.record import Record
from decision_lib.record.decision import Step
from decision_lib.record.figures import PolicyFigures
from decision_lib.wording import listed
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Facts, Fold, Heading, Section, Text, aside
from decision_reports.charts.axis import Axis
from decision_reports.headline import baseline, is_todays_rule, saves
from decision_reports.numbers import sign
from decision_reports.sections.calibration import method_name
from decision_reports.table import Bar, Cell, Column, Table
from decision_reports.words import Words, capital, sentence

_CHANGES = {
    "cost_rule": "deciding by the costs",
    "recalibration": "recalibrating the predictions",
    "rule": "switching to the audited rule",
    "capacity": "staying within capacity",
    "abstention": "deferring doubtful ones",
    "domain": "the action outside the domain",
}


def section(record: Record, words: Words) -> Section:
    compared = baseline(record)
    title = "Where the saving comes from" if compared and (compared[2].value or 0) > 0 else "Against other rules"
    if record.policies["audited"].cost.value is None:
        return Section("saving", title, "Rules can be compared only once outcomes are known.")
    blocks = [*_waterfall(record.waterfall, words), *_policies(record, words), *_challengers(record, words)]
    return Section("saving", title, _conclusion(record, words), blocks)


def _conclusion(record: Record, words: Words) -> str:
    if (compared := baseline(record)) is None:
        return f"The audited rule {words.costs(record.policies['audited'].cost)}, and there is no other to compare."
    name, _, saving = compared
    claim = "is the one in use today" if is_todays_rule(record) else saves(saving, words.policy(name), words)
    text = f"The audited rule {claim}."
    moves = [(step.step, step.saving) for step in record.waterfall[1:] if step.saving and step.saving.value]
    if saving.value and moves:
        step, _ = max(moves, key=lambda move: (move[1].value or 0) * (saving.value or 0))
        text += f" {'The largest part' if len(moves) > 1 else 'All of it'} comes from {_CHANGES.get(step, step)}."
    cheaper = [key for key, other in record.policies.items() if other.difference and sign(other.difference) < 0]
    if others := [f"“{words.policy(key)}”" for key in cheaper if key != name]:
        text += f" It is clearly dearer than {listed(others)}."
    return text


def _waterfall(steps: Sequence[Step], words: Words) -> list[Block]:
    if len({step.cost.value for step in steps}) < 2 or any(step.cost.value is None for step in steps):
        return []
    costs = [step.cost.value or 0.0 for step in steps]
    names = [words.policy(steps[0].step), *(_CHANGES.get(step.step, step.step) for step in steps[1:])]
    figures = [table.estimate_cell(steps[0].cost), *map(_change, steps[1:]), table.estimate_cell(steps[-1].cost)]
    columns = [
        table.texts("Step", map(capital, [*names, words.policy("audited")])),
        _falls(capital(f"cost, {words.each}"), costs),
        Column("Cost or change", figures),
    ]
    reading = "Each step starts where the one above ended. A negative change lowers the cost."
    gains = " A negative cost is a gain." if min(costs) < 0 else ""
    title = "From one rule to the other, a step at a time"
    return [Table("waterfall", title, columns, reading + gains, emphasised=len(steps))]


def _falls(title: str, costs: Sequence[float]) -> Column:
    """Bars from zero would dwarf small steps, so then the scale starts elsewhere and the two costs are dots."""
    moves = [(before, after, "third" if after <= before else "other") for before, after in pairwise(costs)]
    if not 0 < max(costs) - min(costs) < max(map(abs, costs)) / 4:
        return table.solid_bars(title, [(0, costs[0], "guide"), *moves, (0, costs[-1], "main")])
    axis = Axis.linear(title, costs)
    first, last = (Bar(at, at, at) for at in (axis.position(costs[0]), axis.position(costs[-1])))
    bars = [first, *(table.solid_bar(*move, axis) for move in moves), last]
    return Column(title, [Cell("", bar=bar) for bar in bars], "bars", axis=axis)


def _change(step: Step) -> Cell:
    if step.saving and step.saving.value == 0:
        return Cell("none")
    cell = table.estimate_cell(step.saving and step.saving.negated())
    return cell._replace(text="+" + cell.text) if (cell.order or 0) > 0 else cell


def comparison(names: Column, figures: Sequence[PolicyFigures], words: Words) -> list[Column]:
    """Return the columns that set rules or models against the audited one."""
    differences = [other.difference for other in figures]
    among = "of those decided" if any(other.reject_rate.value for other in figures) else ""
    return table.filled(
        names,
        table.amounts("Cost", (other.cost for other in figures), words.each),
        table.amounts("Extra cost", differences, "over the audited rule"),
        table.interval_bars("Likely extra cost", differences, 0),
        table.rates(words.metric("error_rate"), (table.uncounted(other.error_rate) for other in figures), among),
        table.rates(words.metric("action_rate"), (table.uncounted(other.action_rate) for other in figures), among),
        table.rates_if_any(words.metric("reject_rate"), [table.uncounted(other.reject_rate) for other in figures]),
    )


def _policies(record: Record, words: Words) -> list[Block]:
    keys = sorted(record.policies, key=lambda key: (key != "audited", record.policies[key].cost.value or 0))
    figures = [
        record.policies[key].replace(difference=None) if key == "audited" else record.policies[key] for key in keys
    ]
    names = table.texts("Rule", (capital(words.policy(key)) for key in keys))
    meanings = [Fact(capital(words.policy(key)), record.policies[key].description) for key in keys]
    reading = (
        f"Rules are compared on the same {words.rows}. Where a bar lies wholly right of the upright line at 0, the "
        "audited rule is clearly cheaper."
    )
    blocks: list[Block] = [
        Table("policies", "Every rule compared", comparison(names, figures, words), reading, emphasised=0),
        Fold("What each rule does", [Facts(meanings)]),
    ]
    for key, why in record.decision.left_out.items():
        blocks.append(aside(sentence(f"Not compared with {words.policy(key)}: {why}")))
    return blocks


def _challengers(record: Record, words: Words) -> list[Block]:
    if not record.challengers:
        return []
    verdicts = [
        f"“{other.name}” {saves(other.difference.negated(), 'the audited model', words)}."
        for other in record.challengers
        if other.difference
    ]
    names = [Cell(other.name, [f"recalibration: {method_name(other.calibration)}"]) for other in record.challengers]
    figures = [record.policies["audited"].replace(difference=None), *record.challengers]
    columns = comparison(Column("Model", [Cell("The audited model"), *names], "text"), figures, words)
    return [
        Heading("Would another model do better?"),
        Text(verdicts[0]) if len(verdicts) == 1 else Bullets(verdicts),
        Table("challengers", "Each model with its own recalibration and rule", columns, emphasised=0),
    ]
