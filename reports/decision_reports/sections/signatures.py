"""Who signed, and why."""

from collections.abc import Sequence

from decision_lib.core.said import joined, tr
from decision_lib.record.provenance import SignOff
from decision_lib.text.dates import moment
from decision_reports import table
from decision_reports.blocks import Section, for_analyst
from decision_reports.table import TableBlock, TableCell
from decision_reports.words import DECISIONS, PageWords, sentence

_SIGNED = {
    "approved": "{subject} was approved by {by} on {time:day}.",
    "declined": "{subject} was declined by {by} on {time:day}.",
}


def latest(sign_offs: Sequence[SignOff], words: PageWords) -> str:
    """The audit and its proposed refit are signed off apart. Whoever meets a decline must learn its reason."""
    said = []
    for own in {sign_off.proposal: sign_off for sign_off in sign_offs}.values():
        subject = tr("The proposed refit" if own.proposal else "This audit")
        said.append(words.say(_SIGNED[own.decision], subject=subject, by=own.by, time=own.time))
        if own.decision == "declined" and own.reason:
            said.append(sentence(words.say("The reason: {reason}", reason=own.reason)))
    return joined(*said)


def _decision(sign_off: SignOff) -> TableCell:
    notes = [tr("The proposed refit")] if sign_off.proposal else []
    tone = "pass" if sign_off.decision == "approved" else "fail"
    return TableCell(tr(DECISIONS[sign_off.decision]), notes, badge=tone)


def section(sign_offs: Sequence[SignOff], words: PageWords) -> Section:
    title = tr("Sign-off")
    how = for_analyst(
        words.say(
            "A reviewer's decision is recorded with “decision-audit approve” or “decision-audit decline”. "
            "“decision-audit report” then makes a copy that shows it, and “decision-audit verify” checks the files."
        )
    )
    if not sign_offs:
        return Section("sign-off", title, [words.say("No sign-off was on record when this copy was made.")], [how])
    columns = table.filled(
        table.texts(tr("By"), (TableCell(sign_off.by, [moment(sign_off.time)]) for sign_off in sign_offs)),
        table.texts(tr("Decision"), map(_decision, sign_offs)),
        table.texts(tr("Reason"), (sentence(sign_off.reason) for sign_off in sign_offs)),
    )
    heading = words.say_counted("{n} decision on record", "{n:,} decisions on record", len(sign_offs))
    reading = words.say("Names are self-declared. Each decision is bound to the run's files.")
    return Section(
        "sign-off", title, [latest(sign_offs, words)], [TableBlock("sign-offs", heading, columns, reading), how]
    )
