"""Whether the audited rows are like those that the rule was fitted on."""

from collections.abc import Sequence

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.drift import Drift, DriftCheck
from decision_lib.text.numerals import number, percent
from decision_lib.text.words import capital, level_name
from decision_reports import table
from decision_reports.blocks import Block, Fold, Section, aside
from decision_reports.table import TableBlock, TableCell, TableColumn
from decision_reports.words import PageWords


def section(record: Record, words: PageWords) -> Section | None:
    title, drift = tr("Has the data changed?"), record.drift
    if drift is None or not (checks := _ranked(drift)):
        return None
    drifted, steady = [c for c in checks if c.drifted], [c for c in checks if not c.drifted]
    method = (
        "The {n:rows} audited were compared with the {reference:,} that the rule was "
        "fitted on. A change counts as drift only when it is both beyond chance and large enough to matter. Size "
        "is 0 where nothing moved and 1 where old and new have nothing in common. The p-value is how often chance "
        "alone gives such a change, allowing for the number of checks."
    )
    how = aside(words.say(method, n=drift.rows, reference=drift.reference_rows))
    blocks: list[Block] = (
        [_table("drifted", tr("What has drifted, largest first"), drifted, words), how] if drifted else []
    )
    if steady:
        summary = words.say_counted("{n} check found no drift", "{n:,} checks found no drift", len(steady))
        blocks.append(
            Fold(summary, [_table("steady", tr("No drift found"), steady, words), *([] if drifted else [how])])
        )
    if causes := [words.drifting(check) for check in drifted]:
        conclusion = words.say("The data has drifted since the rule was fitted, in {causes:list}.", causes=causes)
    elif drift.alarm:
        conclusion = words.say("The data has drifted since the rule was fitted.")
    else:
        conclusion = words.say("No drift was found since the rule was fitted.")
    return Section("drift", title, [conclusion], blocks)


def newest_rows(record: Record, words: PageWords) -> Section | None:
    """Under an open alarm: the rows that an audit's lag leaves out."""
    if not (recent := record.alarm and record.alarm.recent):
        return None
    drift, audited = recent.drift, record.policies["audited"]
    rows = "The newest {n:rows}, from {first:day} to {last:day}," if recent.first else "The newest {n:rows}"
    rows = words.say(rows, n=drift.rows, first=recent.first, last=recent.last)
    seen = "{newest} have drifted in {causes}." if drift.alarm else "{newest} show no drift in what is checked here."
    shares = {
        "action_rate": (recent.action_rate, audited.action_rate),
        "reject_rate": (recent.reject_rate, audited.reject_rate),
        "flag_rate": (recent.flag_rate, record.domain.flag_rate if record.domain else None),
    }
    lines = [
        (capital(words.metric(metric)), percent(now, 2), percent(then.value, 2))
        for metric, (now, then) in shares.items()
        if now is not None and then and then.value is not None and (now or then.value)
    ]
    if recent.expected_cost is not None:
        expected = words.say("{cost:number.2}, expected", cost=recent.expected_cost)
        lines.append((words.say("Cost, {each}"), expected, words.say("{cost:value}, measured", cost=audited.cost)))
    blocks: list[Block] = []
    if drifted := [check for check in _ranked(drift) if check.drifted]:
        blocks.append(_table("newest-drift", tr("What has drifted, largest first"), drifted, words))
    if lines:
        columns = map(table.texts, map(tr, ("What", "Newest", "Audited")), zip(*lines, strict=True))
        blocks.append(TableBlock("newest-figures", tr("What the rule does, when no alarm overrules it"), list(columns)))
    caveat = (
        "No outcome of the newest {rows} is used. An expected cost holds only if the predictions are still right, "
        "which the drift puts in doubt."
    )
    conclusion = words.say(seen, newest=rows, causes=words.causes(drift))
    return Section("newest", tr("Since the alarm"), [conclusion], [*blocks, aside(words.say(caveat))])


def _ranked(drift: Drift) -> list[DriftCheck]:
    inputs = {(check.name, check.summary, check.drifted) for check in drift.features}
    groups = [check for check in drift.groups if (check.name, check.summary, check.drifted) not in inputs]
    checks = [c for c in (drift.prediction, drift.outcome, drift.flag_rate, *drift.features, *groups) if c]
    ranks = {name: rank for rank, name in enumerate(drift.causes)}
    return sorted(checks, key=lambda check: (ranks.get(check.name, len(ranks)), -(check.distance or 0)))


def _change(check: DriftCheck) -> TableCell:
    shifts = [f"{level_name(s.level)}: {percent(s.before, 2)} → {percent(s.after, 2)}" for s in check.shifts]
    return TableCell(capital(check.summary), shifts)


def _p_value(p: float | None) -> TableCell:
    return TableCell("" if p is None else tr("under 0.001") if p < 0.001 else number(p, 2))


def _table(table_id: str, title: str, checks: Sequence[DriftCheck], words: PageWords) -> TableBlock:
    sizes = [TableCell("" if check.distance is None else tr("{size:.2f}", size=check.distance)) for check in checks]
    columns = table.filled(
        table.texts(tr("What"), (capital(words.drifting(check)) for check in checks)),
        table.texts(tr("Change"), map(_change, checks)),
        TableColumn(tr("Size"), sizes, note=tr("0 to 1")),
        TableColumn(tr("p-value"), [_p_value(check.p_value) for check in checks]),
    )
    return TableBlock(table_id, title, columns)
