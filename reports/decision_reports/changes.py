"""What became of the cost between two runs, and when that cannot be said. The report and the index share the words."""

from collections.abc import Sequence
from itertools import takewhile

from decision_lib.core.said import tr
from decision_lib.record.figures import Estimate
from decision_lib.record.provenance import PastRun
from decision_lib.text.numerals import value
from decision_reports.table import TableCell, estimate_cell
from decision_reports.words import PageWords


def apart(one: Estimate, other: Estimate) -> bool:
    return any(a.low is not None and b.high is not None and a.low > b.high for a, b in ((one, other), (other, one)))


def unlike(before: PastRun, now: PastRun) -> list[str]:
    """Name what gives the two runs' costs different meanings. Of a run from version 0.1, only the spec's hash tells."""
    old, new = before.cost_basis, now.cost_basis
    if old is None or new is None:
        return [] if before.spec_sha256 == now.spec_sha256 else [tr("the spec")]
    differences = {
        "the stated costs": old.costs_sha256 != new.costs_sha256,
        "the unit of cost": old.unit != new.unit,
        "how outcomes are counted": old.counting_sha256 != new.counting_sha256,
    }
    return [tr(name) for name, differs in differences.items() if differs]


def comparable(runs: Sequence[PastRun]) -> list[PastRun]:
    """Return the runs whose costs make one trend: those since the cost last changed its meaning, and not in doubt."""
    alike = takewhile(lambda run: not unlike(run, runs[-1]), reversed(runs))
    return [run for run in alike if not run.cost_in_doubt][::-1]


def cost_caveats(run: PastRun, now: PastRun, words: PageWords) -> list[str]:
    """Return the notes that a run's cost needs in a list whose unit and meaning are those of `now`."""
    notes = [words.say("in doubt")] if run.cost_in_doubt else []
    if run.cost_basis and now.cost_basis and (unit := run.cost_basis.unit) != now.cost_basis.unit:
        notes.append(words.say("in {unit}" if unit else "with no unit", unit=unit))
    return [*notes, words.say("not comparable")] if unlike(run, now) else notes


def cost_cell(run: PastRun, now: PastRun, words: PageWords) -> TableCell:
    cell = estimate_cell(run.cost)
    return cell._replace(notes=[*cell.notes, *cost_caveats(run, now, words)])


def cost_change(before: PastRun, now: PastRun, words: PageWords) -> str:
    """Return a whole clause, or nothing where either cost is unknown or in doubt."""
    old, new = before.cost, now.cost
    if old.value is None or new.value is None or before.cost_in_doubt or now.cost_in_doubt:
        return ""
    if changed := unlike(before, now):
        return words.say("the cost cannot be compared, because {changed:list} changed", changed=changed)
    change = words.say(_movement(old, new), old=old, new=new)
    others = _other_causes(before, now, words)
    return words.say("{change} (with {others:list})", change=change, others=others) if others else change


def _movement(old: Estimate, new: Estimate) -> str:
    if old.bounds_only or new.bounds_only:
        return "the cost, which was {old:value}, is {new:value:each}"
    if old.value == new.value:
        return "the cost is unchanged"
    if value(old) == value(new):
        return "the cost is about the same"
    rose = "the cost rose from {old:value} to {new:value:each}"
    fell = "the cost fell from {old:value} to {new:value:each}"
    if not apart(old, new):
        rose = "the cost rose from {old:value} to {new:value:each}, though the likely ranges overlap"
        fell = "the cost fell from {old:value} to {new:value:each}, though the likely ranges overlap"
    return rose if (new.value or 0) > (old.value or 0) else fell


def _other_causes(before: PastRun, now: PastRun, words: PageWords) -> list[str]:
    """Name what, besides time, may have moved the cost."""
    old, new = before.model_versions, now.model_versions
    causes = {
        "model version {new:quoted_list.3} in place of {old:quoted_list.3}": bool(old and new and old != new),
        "another policy": before.policy_sha256 != now.policy_sha256,
        "older {rows}": has_older_rows(now, before),
    }
    return [words.say(cause, old=old, new=new) for cause, holds in causes.items() if holds]


def has_older_rows(run: PastRun, before: PastRun) -> bool:
    return bool(run.last_day and before.last_day and run.last_day < before.last_day)
