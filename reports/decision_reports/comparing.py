"""What the audited rule is set against, and how a difference is worded."""

from decision_lib.record import Record
from decision_lib.record.figures import Estimate, PolicyFigures
from decision_reports.numbers import sign
from decision_reports.words import Words


def is_todays_rule(record: Record) -> bool:
    current = record.policies.get("current")
    return bool(record.decision.rule == "current" and current and current.difference and current.difference.value == 0)


def baseline(record: Record) -> tuple[str, PolicyFigures, Estimate] | None:
    """Return what the saving is measured against, its figures, and the saving."""
    for name in ("current", "naive", "best_constant"):
        if (figures := record.policies.get(name)) and (saving := figures.difference) and saving.value is not None:
            return name, figures, saving
    return None


def saves(saving: Estimate, against: str, words: Words) -> str:
    """Say what something saves, as a predicate that claims no more than the interval shows."""
    if saving.value is None:
        return f"cannot be compared with {against}"
    if sign(saving) > 0:
        return f"saves {words.per_row(saving)} against {against}"
    if sign(saving) < 0:
        return f"loses {words.per_row(saving.negated())} against {against}"
    if saving.value == 0:
        return f"costs the same as {against} on these {words.rows}"
    verb, amount = ("saves", saving) if saving.value > 0 else ("loses", saving.negated())
    return f"{verb} {words.per_row(amount)} against {against}, a difference that could be chance"
