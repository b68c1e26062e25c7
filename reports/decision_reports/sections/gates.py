"""The limits that the verdict rests on."""

from collections.abc import Sequence

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.running import RunningGate
from decision_lib.record.verdict import GateResult, GroupCheck, Status
from decision_lib.text.words import capital
from decision_reports import running, table
from decision_reports.blocks import Block, Fold, Section, aside
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords, sentence

RESULTS: dict[Status, str] = {"fail": "Broken", "inconclusive": "Not settled", "pass": "Met"}
# For one limit, two, and more.
_ALL_ALIKE: dict[Status, tuple[str, str, str]] = {
    "fail": ("The one limit is broken.", "Both limits are broken.", "All {n} limits are broken."),
    "inconclusive": (
        "The one limit is not settled.",
        "Neither limit is settled.",
        "None of the {n} limits is settled.",
    ),
    "pass": ("The one limit is met.", "Both limits are met.", "All {n} limits are met."),
}
_ACROSS_REVIEWS = (
    "Across reviews, a running test adds up this policy's weeks and counts each {row} once. It finds a breach that is "
    "small but lasts. A limit that holds every week gets a false alarm in at most one year of twenty. The test does "
    "not change the verdict, and its silence does not show that a limit is met."
)
_GROUPS_LISTED = 100


def section(record: Record, words: PageWords) -> Section | None:
    if not record.gates:
        return None
    across = record.running.gates if record.running else ()
    blocks: list[Block] = [gate_table("gates", tr("Each limit and its result"), record.gates, words, across)]
    blocks += [_by_group(index, gate, words) for index, gate in enumerate(record.gates) if gate.groups]
    method = words.say(
        "A limit is met when the data show, with {confidence} confidence, that it holds; that test looks one way only, "
        "so the likely range may just cross a limit that is met. It is broken when they show a breach, allowing for "
        "the number of checks. Otherwise it is not settled."
    )
    notes = [method, words.say(_ACROSS_REVIEWS) if across else running.why_not_added_up(record, words)]
    return Section(
        "limits", tr("Limits behind the verdict"), _conclusion(record, words), [*blocks, aside(joined(*notes))]
    )


def _conclusion(record: Record, words: PageWords) -> list[str]:
    statuses, n = [gate.status for gate in record.gates], len(record.gates)
    if len(set(statuses)) > 1:
        counts = {
            "fail": words.say_counted("{n} is broken", "{n} are broken", statuses.count("fail")),
            "inconclusive": words.say_counted(
                "{n} is not settled", "{n} are not settled", statuses.count("inconclusive")
            ),
            "pass": words.say_counted("{n} is met", "{n} are met", statuses.count("pass")),
        }
        tallies = [text for status, text in counts.items() if status in statuses]
        return [words.say("Of {n} limits, {tallies:list}.", n=n, tallies=tallies)]
    tally = words.say(_ALL_ALIKE[statuses[0]][min(n, 3) - 1], n=n)
    if statuses[0] == "pass" and record.verdict != "pass":
        return [tally, words.say("The audit still cannot pass, for the reason given at the top.")]
    return [tally]


def gate_table(
    table_id: str, title: str, gates: Sequence[GateResult], words: PageWords, across: Sequence[RunningGate] = ()
) -> TableBlock:
    columns = [
        table.texts(tr("Limit"), (TableCell(words.limit(gate), _why(gate)) for gate in gates)),
        table.badges(tr("Result"), ((tr(RESULTS[gate.status]), gate.status) for gate in gates)),
        TableColumn(tr("Measured"), [measured(gate) for gate in gates]),
    ]
    if across:
        columns.append(
            table.texts(tr("Across reviews"), (_across(*pair, words) for pair in zip(gates, across, strict=True)))
        )
    return TableBlock(table_id, title, columns)


def _across(gate: GateResult, own: RunningGate, words: PageWords) -> TableCell:
    groups = [words.say("{groups:quoted_list.3}", groups=list(map(words.group, own.groups)))] if own.groups else []
    return TableCell(capital(running.standing(gate, own, words)), [*groups, *running.rows_counted(own, words)])


def measured(gate: GateResult) -> TableCell:
    if gate.compare == "gap" and gate.of_a_rate:
        return table.gap_cell(gate.estimate)
    cell = table.estimate_cell(gate.estimate, rate=gate.of_a_rate or gate.compare == "ratio")
    return cell._replace(notes=[*cell.notes, tr("all groups together")]) if gate.by and not gate.compare else cell


def _why(gate: GateResult) -> list[str]:
    """The reason of a settled limit on one figure only repeats the rest of its line."""
    return [sentence(gate.reason)] if gate.by or gate.deferred or gate.status == "inconclusive" else []


def _deciding(gate: GateResult) -> list[GroupCheck]:
    """Return the groups, worst first. Of very many, keep the worst, or for a gap or ratio both ends."""
    worse = 1 if gate.max is not None else -1
    checks = sorted(gate.groups, key=lambda c: (list(RESULTS).index(c.status), -worse * (c.estimate.value or 0)))
    if gate.compare and len(checks) > _GROUPS_LISTED:
        known, half = [check for check in checks if check.estimate.value is not None], _GROUPS_LISTED // 2
        return known[:half] + known[half:][-half:]
    return checks[:_GROUPS_LISTED]


def _by_group(index: int, gate: GateResult, words: PageWords) -> Block:
    checks, some = _deciding(gate), "Of {n:,} groups, these {shown} matter most to it; audit.json has all."
    reading = [] if gate.compare else [words.say("The upright line is the limit.")]
    reading.append(words.say(some, n=len(gate.groups), shown=len(checks)) if len(checks) < len(gate.groups) else "")
    estimates, rate = [check.estimate for check in checks], gate.of_a_rate
    pooled = [tr("pooled with other small groups")]
    results = [TableCell(tr(RESULTS[c.status]), pooled if c.pooled else [], badge=c.status) for c in checks]
    columns = table.filled(
        table.levels(checks, words),
        None if gate.compare else table.texts(tr("Result"), results),
        (table.rates if rate else table.amounts)(words.metric(gate.metric), estimates),
        table.interval_bars(tr("Likely range"), estimates, None if gate.compare else gate.limit, rate=rate),
        table.counts(capital(words.rows), (check.rows for check in checks)),
    )
    groups = TableBlock(f"gate-{index}", words.limit(gate), columns, " ".join(reading), sortable=True)
    summary = words.say("{metric:metric} by {by:grouping}, group by group", metric=gate.metric, by=gate.by)
    return groups if gate.status == "fail" else Fold(summary, [groups])
