"""What the record says of its own evidence, as far as the wording of many sections depends on it."""

from decision_lib.record import Record
from decision_reports.words import PageWords


def some_unseen(record: Record) -> bool:
    """Whether some rows count although nobody saw what happens to them when left alone."""
    return bool(record.feedback and (record.feedback.unseen_share or record.feedback.drawn_share))


def rows_are_estimated(record: Record) -> bool:
    """Whether the rows of each action and outcome are estimates, not counts."""
    return some_unseen(record) or bool(record.feedback and record.feedback.holdout)


def doubt(record: Record, words: PageWords) -> str:
    """Say why no cost or saving can be taken as a fact, or nothing where they can."""
    if record.feedback and record.feedback.outcomes_in_doubt:
        return words.say("Costs and savings are in doubt: past actions seem to have changed the recorded outcomes.")
    if record.feedback and record.feedback.revealing_costs:
        return words.say("Costs and savings are in doubt: the rule reads a cost that gives the outcome away.")
    return ""


def guessed(record: Record, words: PageWords) -> str:
    """Say what a figure without an interval rests on, where costs have only bounds."""
    text = "Costs have only bounds. This takes the forecast for the {rows} that nobody could see."
    return words.say(text) if record.has_bounded_costs else ""


def refit_withheld(record: Record, words: PageWords) -> str:
    """Say why a review of a frozen policy proposes nothing, where doubt is the reason."""
    if record.proposal or not (record.feedback and record.provenance.frozen_policy and record.rows.validation):
        return ""
    if record.feedback.outcomes_in_doubt:
        return words.say("No refit is proposed, because it would learn from outcomes that look changed.")
    if record.feedback.revealing_costs:
        return words.say("No refit is proposed, because it would rely on a cost that gives the outcome away.")
    return ""
