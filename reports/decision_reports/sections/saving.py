"""Where the saving comes from, and how the rule compares with every other."""

from collections.abc import Sequence
from itertools import pairwise

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.decision import Challenger, Step
from decision_lib.record.figures import Estimate, PolicyFigures
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Facts, Fold, Heading, Paragraph, Section, aside
from decision_reports.charts.axis import Axis
from decision_reports.comparing import (
    baseline,
    cost_where_logged,
    is_todays_rule,
    leaning,
    magnitude,
    on_fewer_rows,
    outlook,
    say_saving,
    sign,
    todays_rule,
    uncapped,
    why_alone,
)
from decision_reports.evidence import doubt
from decision_reports.sections.calibration import method_name
from decision_reports.table import Bar, TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords, sentence

_CHANGES = {
    "cost_rule": "deciding by the costs",
    "recalibration": "recalibrating the predictions",
    "rule": "switching to the audited rule",
    "capacity": "staying within capacity",
    "abstention": "deferring the doubtful ones",
    "domain": "the action outside the domain",
    "holdout": "leaving a random share of the actions undone",
}


def section(record: Record, words: PageWords) -> Section:
    compared = baseline(record)
    why = doubt(record, words)
    title = tr(
        "Where the saving comes from" if compared and leaning(compared[2]) > 0 and not why else "Against other rules"
    )
    if record.policies["audited"].cost.value is None:
        return _before_outcomes(record, title, words)
    blocks = [*_waterfall(record, words), *_policies(record, words), *_challengers(record, words)]
    conclusion = [why, words.say("These comparisons are at face value.")] if why else _conclusion(record, words)
    return Section("saving", title, conclusion, blocks)


def _before_outcomes(record: Record, title: str, words: PageWords) -> Section:
    rules = {key: rule for key, rule in record.policies.items() if key != "best_constant"}  # that is one of hindsight
    if not any(rule.changed for rule in rules.values()):
        return Section("saving", title, [words.say("Rules can be compared only once outcomes are known.")])
    columns = table.filled(
        table.texts(tr("Rule"), (capital(words.policy(key)) for key in rules)),
        table.numbers(tr("Expected cost"), (rule.expected_cost for rule in rules.values()), note=words.each),
        table.rates(tr("Decided otherwise"), (rule.changed for rule in rules.values()), tr("than by the audited rule")),
        table.rates(words.metric("action_rate"), (_share(rule.action_rate) for rule in rules.values())),
        table.numbers(tr("Average amount"), (rule.mean_quantity for rule in rules.values())),
    )
    reading = words.say(
        "The expected costs are not measured. They rest on the forecast alone, and favour the rule built on it."
    )
    conclusion = [
        words.say("No outcome is known yet, so the rules are compared by their decisions."),
        outlook(record, words),
    ]
    return Section(
        "saving", title, conclusion, [TableBlock("policies", tr("Every rule compared"), columns, reading, emphasised=0)]
    )


def _conclusion(record: Record, words: PageWords) -> list[str]:
    if (compared := baseline(record)) is None:
        return [why_alone(record)]
    name, _, saving = compared
    said = _main_step(record.waterfall, saving, words)
    if is_todays_rule(record):
        said.append(words.say("The audited rule is the one in use today."))
    else:
        said.append(say_saving(tr("The audited rule"), saving, words.policy(name), words))
    cheaper = [key for key, other in record.policies.items() if other.difference and sign(other.difference) < 0]
    if others := [words.policy(key) for key in cheaper if key != name]:
        said.append(words.say("The audited rule is clearly dearer than {others:quoted_list}.", others=others))
        said += uncapped(record, words)
    return said


def _main_step(steps: Sequence[Step], saving: Estimate, words: PageWords) -> list[str]:
    moves = {step.step: step.saving.value for step in steps[1:] if step.saving and step.saving.value}
    if not moves or not sign(saving) or any(step.saving and step.saving.bounds_only for step in steps[1:]):
        return []
    step = max(moves, key=lambda step: moves[step] * sign(saving))
    if len(moves) == 1 and step == "rule":
        return []
    if sign(saving) > 0:
        one, many = "All of the saving comes from {change}.", "What adds most to the saving is {change}."
    else:
        one, many = "All of the loss comes from {change}.", "What adds most to the loss is {change}."
    return [words.say(one if len(moves) == 1 else many, change=tr(_CHANGES[step]))]


def _waterfall(record: Record, words: PageWords) -> list[Block]:
    steps = record.waterfall
    if len({step.cost.value for step in steps}) < 2 or any(step.cost.value is None for step in steps):
        return []
    costs = [step.cost.value or 0.0 for step in steps]
    names = [words.policy(steps[0].step), *(tr(_CHANGES[step.step]) for step in steps[1:])]
    notes = [[tr("on the model's raw predictions")] if step.step == "cost_rule" else [] for step in steps]
    figures = [table.estimate_cell(steps[0].cost), *map(_change, steps[1:]), table.estimate_cell(steps[-1].cost)]
    columns = table.filled(
        table.texts(tr("Step"), [*map(TableCell, map(capital, names), notes), capital(words.policy("audited"))]),
        None if any(step.cost.bounds_only for step in steps) else _falls(words.say("Cost, {each}"), costs),
        TableColumn(tr("Cost or change"), figures),
    )
    reading = words.say("Each step starts where the one above ended. A negative change lowers the cost.")
    gains = words.say("A negative cost is a gain.") if min(costs) < 0 else ""
    if logged := cost_where_logged(record):
        only = "Every step is on the {n:rows} with a logged action and an outcome; the other {rest:,} are left out."
        reading = joined(reading, words.say(only, n=logged.n, rest=record.rows.test - logged.n))
    title = tr("From one rule to the other, a step at a time")
    return [TableBlock("waterfall", title, columns, joined(reading, gains), emphasised=len(steps))]


def _falls(title: str, costs: Sequence[float]) -> TableColumn:
    """Bars from zero would dwarf small steps, so then the scale starts elsewhere and the two costs are dots."""
    moves = [(before, after, "third" if after <= before else "other") for before, after in pairwise(costs)]
    from_zero = not 0 < max(costs) - min(costs) < max(map(abs, costs)) / 4
    axis = Axis.linear(title, [0, *costs] if from_zero else costs)
    places = [axis.position(cost) for cost in costs]
    spans = [(0, costs[0], "guide"), *moves, (0, costs[-1], "main")]
    bars = [table.solid_bar(*span, axis) for span in spans]
    if not from_zero:
        bars[0], bars[-1] = (Bar(at, at, at) for at in (places[0], places[-1]))
    joined = (
        bar and bar._replace(above=above, below=below)
        for bar, above, below in zip(bars, [None, *places], [*places, None], strict=True)
    )
    cells = [TableCell("", bar=bar) for bar in joined]
    return TableColumn(title, cells, "bars", axis=axis, mark=axis.inside(0) if from_zero else None)


def _change(step: Step) -> TableCell:
    if step.saving and step.saving.bounds_only:
        return table.estimate_cell(step.saving.negated())
    if step.saving and step.saving.value == 0:
        return TableCell(tr("none"))
    cell = table.estimate_cell(step.saving and step.saving.negated())
    return cell._replace(text="+" + cell.text) if (cell.order or 0) > 0 else cell


def _share(rate: Estimate | None) -> Estimate | None:
    """A rule that acts on all, or defers none, mostly does so by design, where an interval would only puzzle."""
    return Estimate(value=rate.value) if rate and rate.value in (0, 1) else table.uncounted(rate)


def comparison(names: TableColumn, record: Record, others: list[PolicyFigures], words: PageWords) -> list[TableColumn]:
    """Return the columns that set rules or models against the audited one, which comes first."""
    figures = [record.policies["audited"].replace(difference=None), *others]
    differences = [other.difference for other in figures]
    among = tr("of those decided") if any(other.reject_rate.value for other in figures) else ""
    tiers = [
        table.counts(words.action(a), [other.actions.get(a) for other in figures], words.counts_note or words.rows)
        for a in figures[0].actions
    ]
    errors = table.rates(words.metric("error_rate"), (table.uncounted(other.error_rate) for other in figures), among)
    return table.filled(
        names,
        table.amounts(tr("Cost"), (other.cost for other in figures), words.each),
        table.amounts(tr("Extra cost"), differences, tr("over the audited rule")),
        table.interval_bars(tr("Likely extra cost"), differences, 0),
        *(tiers or [errors]),
        table.rates(words.metric("action_rate"), (_share(other.action_rate) for other in figures), among),
        table.rates_if_any(words.metric("reject_rate"), [_share(other.reject_rate) for other in figures]),
    )


def _alike(record: Record) -> list[list[str]]:
    """Return the rules, the audited one first and then by cost, with those together whose figures are all the same."""
    alike: dict[object, list[str]] = {}
    shown = [key for key in record.policies if key not in record.decision.left_out]
    for key in sorted(shown, key=lambda key: (key != "audited", record.policies[key].cost.value or 0)):
        rule = record.policies[key]
        figures = (rule.cost.value, rule.error_rate, rule.action_rate, rule.reject_rate, rule.mean_quantity)
        alike.setdefault(key if key == "current" else figures, []).append(key)
    return list(alike.values())


def _meaning(key: str, record: Record) -> str:
    return todays_rule(record) if key == "current" else record.policies[key].description


def _named(keys: Sequence[str], record: Record, words: PageWords) -> TableCell:
    first, *others = keys
    notes = [_meaning(first, record).rstrip(".")] if first in ("best_constant", "current") else []
    notes += [words.say("same as {rule:policy}", rule=key) for key in others]
    return TableCell(capital(words.policy(first)), notes)


def _policies(record: Record, words: PageWords) -> list[Block]:
    alike = _alike(record)
    names = table.texts(tr("Rule"), (_named(keys, record, words) for keys in alike))
    columns = comparison(names, record, [record.policies[keys[0]] for keys in alike[1:]], words)
    meanings = [Fact(capital(words.policy(key)), _meaning(key, record)) for keys in alike for key in keys]
    reading = words.say(
        "Rules are compared on the same {rows}. Where a bar lies wholly right of the upright line at 0, the "
        "audited rule is clearly cheaper."
    )
    blocks: list[Block] = [
        TableBlock(
            "policies", tr("Every rule compared"), columns, joined(reading, *on_fewer_rows(record, words)), emphasised=0
        ),
        Fold(tr("What each rule does"), [Facts(meanings)]),
    ]
    for why in dict.fromkeys(record.decision.left_out.values()):
        rules = [words.policy(key) for key, its in record.decision.left_out.items() if its == why]
        blocks.append(aside(sentence(words.say("Not compared with {rules:quoted_list}: {why}", rules=rules, why=why))))
    return blocks


def _challengers(record: Record, words: PageWords) -> list[Block]:
    if not record.challengers:
        return []
    verdicts = [_verdict(other, len(record.challengers), words) for other in record.challengers if other.difference]
    names = [
        TableCell(other.name, [words.say("recalibration: {method}", method=method_name(other.calibration))])
        for other in record.challengers
    ]
    columns = comparison(
        table.texts(tr("Model"), [tr("The audited model"), *names]), record, [*record.challengers], words
    )
    unequal = words.say("Only the challengers' rules are newly fitted, so a difference may be the rule's doing.")
    reading = unequal if record.decision.rule == "current" or record.provenance.frozen_policy else ""
    return [
        Heading(tr("Would another model do better?")),
        Paragraph(verdicts[0]) if len(verdicts) == 1 else Bullets(verdicts),
        TableBlock("challengers", tr("Each model with its own recalibration and rule"), columns, reading, emphasised=0),
    ]


def _verdict(challenger: Challenger, among: int, words: PageWords) -> str:
    saving = (challenger.difference or Estimate()).negated()
    if not challenger.within_chance:
        return say_saving(f"“{challenger.name}”", saving, tr("the audited model"), words)
    loses, size = magnitude(saving)
    ahead = "“{name}” saves {size:per_row} against the audited model, which among {n} challengers could be chance."
    behind = "“{name}” loses {size:per_row} against the audited model, which among {n} challengers could be chance."
    return words.say(behind if loses else ahead, name=challenger.name, size=size, n=among)
