"""How far the answer depends on costs that nobody knows exactly."""

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.decision import BreakEven, Sensitivity, SensitivityRow
from decision_lib.text.numerals import number, percent, rough
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fact, Position, Section, Slider, folded, present
from decision_reports.comparing import is_todays_rule, on_fewer_rows, sign
from decision_reports.evidence import doubt, guessed
from decision_reports.sections.curves import cost_curve, decision_curve
from decision_reports.table import TableBlock
from decision_reports.words import PageWords

_YARDSTICKS = ("current", "naive", "best_constant", "never")
_TIED = 1e-6  # of the stated cost


def section(record: Record, words: PageWords) -> Section:
    title, sensitivity = tr("If the costs are different"), record.sensitivity
    if record.redaction and "comparisons" in record.redaction.parts:
        return Section("sensitivity", title, [words.say("The figures at other costs are withheld from this copy.")])
    if sensitivity is None or not sensitivity.table or record.policies["audited"].cost.value is None:
        return Section("sensitivity", title, [words.say("Other costs can be tried only where outcomes are known.")])
    evens = {even.against: even for even in sensitivity.break_even if _can_be_compared(even.against, record)}
    against = next((key for key in _YARDSTICKS if key in evens), "")
    lead = evens.pop(against, None)
    conclusion = [_compared(lead, record, sensitivity, words)] if lead else []
    conclusion += _if_halved_or_doubled(sensitivity, words)
    if why := doubt(record, words):
        conclusion[:0] = [why, words.say("These comparisons are at face value.")]
    others = [_compared(even, record, sensitivity, words) for even in evens.values() if even.against != "naive"]
    reading = joined(_reading(record, sensitivity, words), guessed(record, words), *on_fewer_rows(record, words))
    detail = _table(sensitivity, against, reading, words), decision_curve(record, words)
    blocks = [
        _slider(sensitivity, lead, reading, words),
        Bullets(others) if others else None,
        *_fees(sensitivity, words),
        cost_curve(record, words),
        folded(tr("The figures at other costs"), *detail),
    ]
    fallback = words.say("Which rule is cheapest depends on the ratio of the costs.")
    return Section("sensitivity", title, conclusion or [fallback], present(blocks))


def _can_be_compared(key: str, record: Record) -> bool:
    difference = record.policies[key].difference
    return not (difference and difference.bounds_only) and not (key == "current" and is_todays_rule(record))


def _is_equal(even: BreakEven, sensitivity: Sensitivity) -> bool:
    """Whether the two rules cost the same at every cost. Format 1 has the costs, but not the savings."""
    rows, other = sensitivity.table, even.against
    return all(row.savings.get(other) == 0 or row.policies[other] == row.policies["audited"] for row in rows)


def _compared(even: BreakEven, record: Record, sensitivity: Sensitivity, words: PageWords) -> str:
    """A break-even has no interval, so it must not sound surer than the saving that it starts from."""
    saving = record.policies[even.against].difference
    unsure = (
        "At the stated costs, the difference could be chance." if saving and saving.value and not sign(saving) else ""
    )
    return joined(_holds(even, sensitivity, words), tr(unsure))


def _holds(even: BreakEven, sensitivity: Sensitivity, words: PageWords) -> str:
    """Say for which true costs the audited rule is cheaper than another."""
    factor = even.low_factor or even.high_factor
    if _is_equal(even, sensitivity):
        text = "Whatever {cost} is, the audited rule costs the same as {other:policy} on these {rows}."
    elif factor is None and even.ever:
        text = "Whatever {cost} is, the audited rule is cheaper than {other:policy}."
    elif factor is None:
        text = "Whatever {cost} is, the audited rule is dearer than {other:policy}."
    elif abs(factor - 1) < _TIED and even.low_factor:
        text = "The audited rule ties with {other:policy} at the stated costs, and is cheaper if {cost} is any higher."
    elif abs(factor - 1) < _TIED:
        text = "The audited rule ties with {other:policy} at the stated costs, and is cheaper if {cost} is any lower."
    elif even.low_factor:
        text = "The audited rule is cheaper than {other:policy} only if {cost} is above {point}."
    else:
        text = "The audited rule is cheaper than {other:policy} only if {cost} is below {point}."
    point = factor and _break_even(factor, sensitivity, words)
    return words.say(text, other=even.against, cost=sensitivity.varies, point=point)


def _break_even(factor: float, sensitivity: Sensitivity, words: PageWords) -> str:
    if factor < 1:
        apart = words.say("{gap:percent.2} lower than stated", gap=1 - factor)
    else:
        text = "{gap:percent.2} higher than stated" if factor < 2 else "{k:rough} times as high as stated"
        apart = words.say(text, gap=factor - 1, k=factor)
    if sensitivity.stated_cost is None:
        return words.say("a level {apart}", apart=apart)
    return words.say("{amount}, which is {apart}", amount=_in_money(factor, sensitivity, words), apart=apart)


def _in_money(factor: float, sensitivity: Sensitivity, words: PageWords) -> str:
    """Write a point of break-even. One near the stated cost needs more digits to stand apart from it."""
    if sensitivity.stated_cost is None:
        return words.say("{factor:number} × stated", factor=factor)
    cost = factor * sensitivity.stated_cost
    return words.in_unit(rough(cost) if abs(factor - 1) > 0.1 else number(cost, 4))


def _if_halved_or_doubled(sensitivity: Sensitivity, words: PageWords) -> list[str]:
    rows = {row.factor: row for row in sensitivity.table}
    half, double = rows.get(0.5), rows.get(2)
    if half is None or double is None or half.changed is None:
        return []
    if half.mean_quantity is None:
        text = "Halving {cost} would change {half:percent.2} of the decisions, and doubling it {double:percent.2}."
        return [words.say(text, cost=sensitivity.varies, half=half.changed, double=double.changed)]
    text = (
        "If {cost} were halved, the amount to provide would be {half:number} on average, "
        "and if it were doubled {double:number}."
    )
    return [words.say(text, cost=sensitivity.varies, half=half.mean_quantity, double=double.mean_quantity)]


def _supposed(factor: float, stated: float | None, words: PageWords) -> str:
    """Write a cost or a fee in money, unless it differs by row."""
    if stated is None:
        return words.say("as stated" if factor == 1 else "{factor:number} × stated", factor=factor)
    return words.say("{cost:price} (as stated)" if factor == 1 else "{cost:amount}", cost=factor * stated)


def _sets_amounts(sensitivity: Sensitivity) -> bool:
    return any(row.mean_quantity is not None for row in sensitivity.table)


def _threshold(row: SensitivityRow) -> float | None:
    """A threshold on a chance is of no use where the model gives none."""
    never_pays = row.threshold is None and row.ratio and row.action_rate == 0
    return None if row.cost is None else 1.0 if never_pays else row.threshold


def _changed(row: SensitivityRow) -> float | None:
    """Nearly every amount changes with the ratio, which says nothing."""
    return row.changed if row.mean_quantity is None else None


def _slider(sensitivity: Sensitivity, lead: BreakEven | None, reading: str, words: PageWords) -> Slider:
    def position(row: SensitivityRow) -> Position:
        amounts = [(tr("Cost of the audited rule"), row.policies["audited"]), (tr("Cost of a retuned rule"), row.cost)]
        if lead and (saving := row.savings.get(lead.against)) is not None:
            label = "Loss against {other:policy}" if saving < 0 else "Saving against {other:policy}"
            amounts.insert(0, (words.say(label, other=lead.against), abs(saving)))
        facts = [Fact(label, words.amount(x)) for label, x in amounts if x is not None]
        if lead and (factor := lead.low_factor or lead.high_factor):
            facts.insert(1, Fact(tr("Break-even"), _in_money(factor, sensitivity, words)))
        if row.mean_quantity is not None:
            facts.append(Fact(tr("Its average amount"), number(row.mean_quantity)))
        shares = [
            ("Its service level" if _sets_amounts(sensitivity) else "Its threshold", _threshold(row)),
            ("Share it acts on", row.action_rate),
            ("Decisions it changes", _changed(row) if row.action_rate is None else None),
        ]
        facts += [Fact(tr(label), percent(x)) for label, x in shares if x is not None]
        return Position(_supposed(row.factor, sensitivity.stated_cost, words), facts)

    rows = sensitivity.table
    start = min(range(len(rows)), key=lambda index: abs(rows[index].factor - 1))
    return Slider(words.say("Suppose {cost} is", cost=sensitivity.varies), [*map(position, rows)], start, reading)


def _reading(record: Record, sensitivity: Sensitivity, words: PageWords) -> str:
    said = ["Costs and savings are per {row}, and carry no interval."]
    if record.decision.kind == "matrix" and len(record.decision.actions) > 2:
        said.append("The lesser mistakes on that outcome change in step.")
    if any(row.cost is not None for row in sensitivity.table):
        said.append(
            "The retuned rule is the cost-based rule for that cost, within the same capacity, and with no deferral."
            if sensitivity.within_caps
            else "The retuned rule is the cost-based rule for that cost, with no cap and no deferral."
        )
    return joined(*map(words.say, said))


def _table(sensitivity: Sensitivity, against: str, reading: str, words: PageWords) -> TableBlock:
    rows, best = sensitivity.table, tr("retuned rule")
    threshold = tr("Service level" if _sets_amounts(sensitivity) else "Threshold")
    columns = table.filled(
        table.texts(capital(sensitivity.varies), (_supposed(r.factor, sensitivity.stated_cost, words) for r in rows)),
        table.numbers(tr("Cost ratio"), (row.ratio for row in rows)),
        *(
            table.numbers(tr("Cost"), (row.policies.get(key) for row in rows), note=words.policy(key))
            for key in ("audited", against)
        ),
        table.numbers(tr("Cost"), (row.cost for row in rows), note=best),
        table.numbers(threshold, map(_threshold, rows), rate=True, note=best),
        table.numbers(tr("Acted on"), (row.action_rate for row in rows), rate=True, note=best),
        table.numbers(tr("Average amount"), (row.mean_quantity for row in rows), note=best),
        table.numbers(tr("Decisions changed"), map(_changed, rows), rate=True, note=best),
    )
    ratio = words.say("The cost ratio is {ratio}.", ratio=sensitivity.ratio_of) if sensitivity.stated_ratio else ""
    stated = next((index for index, row in enumerate(rows) if row.factor == 1), None)
    return TableBlock("ratios", tr("The answer at other costs"), columns, joined(ratio, reading), emphasised=stated)


def _fees(sensitivity: Sensitivity, words: PageWords) -> list[Block]:
    if not (rows := sensitivity.fees):
        return []
    stated, reading = [row.factor for row in rows].index(1), _fee_margin(sensitivity.fee_break_even, words)
    columns = table.filled(
        table.texts(tr("Fee"), (_supposed(row.factor, rows[stated].fee, words) for row in rows)),
        table.numbers(tr("Cost"), (row.audited for row in rows), note=words.policy("audited")),
        table.numbers(tr("Cost"), (row.cost for row in rows), note=tr("retuned for that fee")),
        table.numbers(tr("Deferred"), (row.reject_rate for row in rows), rate=True, note=tr("retuned for that fee")),
    )
    return [TableBlock("fees", tr("The answer at other fees for deferring"), columns, reading, emphasised=stated)]


def _fee_margin(even: BreakEven | None, words: PageWords) -> str:
    if even is None or (even.ever and even.high_factor is None):
        return ""
    if not even.ever:
        return words.say("Deferring these {rows} would not pay even without a fee.")
    if even.high_ratio is None:
        return words.say("Deferring these {rows} pays up to {k:number.2} times the stated fee.", k=even.high_factor)
    return words.say("Deferring these {rows} pays up to a fee of {fee:amount}.", fee=even.high_ratio)
