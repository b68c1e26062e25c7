"""What a policy's reviews show together, in the words that the report, the index and `history` share."""

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.running import Counted, RunningGate
from decision_lib.spec.gates import Gate
from decision_lib.text.numerals import with_interval
from decision_reports.comparing import magnitude, say_saving
from decision_reports.words import PageWords

_STANDINGS = {
    "no_breach": "no lasting breach shown",
    "too_early": "too early to tell",
    "in_doubt": "not tested, since this review's figures are in doubt",
}
_NOT_ADDED_UP = {
    "no_time": "Reviews are not added up: without dates, a {row} could be counted twice.",
    "refitted": "Reviews are not added up: this one fitted a policy of its own. Those of an approved policy are.",
}


def standing(gate: Gate, running: RunningGate, words: PageWords) -> str:
    if running.since is None:
        return words.say(_STANDINGS[running.status])
    over, under = "over its limit since week {week} of {year}", "short of its limit since week {week} of {year}"
    year, week, _ = running.since.isocalendar()
    return words.say(under if gate.max is None else over, week=week, year=year)


def breached(record: Record) -> list[tuple[Gate, RunningGate]]:
    """Return the gates with a lasting breach, the oldest first."""
    pairs = zip(record.gates, record.running.gates if record.running else (), strict=False)
    return sorted(((gate, own) for gate, own in pairs if own.since), key=lambda pair: str(pair[1].since))


def breaches(record: Record, words: PageWords) -> list[str]:
    """They name no group."""
    return [
        words.say("{limit}: {standing}.", limit=words.limit(gate), standing=standing(gate, own, words))
        for gate, own in breached(record)
    ]


def why_not_added_up(record: Record, words: PageWords) -> str:
    why = record.running and record.running.not_added_up
    return words.say(_NOT_ADDED_UP[why]) if why else ""


def rows_counted(counted: Counted, words: PageWords) -> list[str]:
    sizes = {
        "{n:rows} from {first:day} to {last:day}": counted.rows,
        "{n:rows} left until their weeks have outcomes": counted.waiting,
    }
    return [words.say(text, n=n, first=counted.first, last=counted.last) for text, n in sizes.items() if n]


def saving_to_date(record: Record, words: PageWords) -> str:
    if not (to_date := record.running and record.running.saving):
        return ""
    claim = say_saving(tr("To date, this policy"), to_date.saving, words.policy(to_date.against), words)
    span = {"n": to_date.saving.n, "first": to_date.first, "last": to_date.last}
    basis = words.say("That is on {n:rows} from {first:day} to {last:day}, each counted once.", **span)
    if to_date.total and to_date.total.value:
        loses, size = magnitude(to_date.total)
        saved = "That is a saving of {total} on {n:rows} from {first:day} to {last:day}, each counted once."
        lost = "That is a loss of {total} on {n:rows} from {first:day} to {last:day}, each counted once."
        basis = words.say(lost if loses else saved, total=with_interval(size, unit=words.in_unit), **span)
    lacking = "It leaves out {n:rows} that had no outcome, and is off if those differ from the rest."
    return joined(claim, basis, words.say(lacking, n=to_date.unlabelled) if to_date.unlabelled else "")
