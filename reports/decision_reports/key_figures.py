"""The three large figures of the first screen."""

from dataclasses import dataclass

from decision_lib.record import Record
from decision_lib.record.figures import Estimate
from decision_reports.comparing import baseline, is_todays_rule
from decision_reports.numbers import interval, sign, value
from decision_reports.words import Words, capital

_WORKLOADS = {
    "reject_rate": "Deferred, not decided by the model",
    "action_rate": "Acted on",
    "service_level": "Need met in full",
    "error_rate": "Decided wrongly",
}


@dataclass(frozen=True)
class KeyFigure:
    id: str
    label: str
    value: str
    unit: str
    detail: str
    context: str = ""
    """What to hold the figure against."""
    tone: str = ""


def key_figures(record: Record, words: Words) -> tuple[KeyFigure, ...]:
    return tuple(filter(None, (_saving(record, words), _cost(record, words), _workload(record, words))))


def _between(estimate: Estimate, *, rate: bool = False) -> str:
    ends = interval(estimate, rate=rate)
    return f"Likely range {ends}" if ends else capital(estimate.reason or "")


def _today(record: Record, key: str) -> Estimate | None:
    current = None if is_todays_rule(record) else record.policies.get("current")
    estimate: Estimate | None = getattr(current, key, None)
    return estimate if estimate and estimate.value is not None else None


def _cost(record: Record, words: Words) -> KeyFigure | None:
    cost, today = record.policies["audited"].cost, _today(record, "cost")
    if cost.value is None:
        return None
    label = "Gain with this rule" if cost.value < 0 else "Cost with this rule"
    if cost.value < 0:
        cost, today = cost.negated(), today and today.negated()
    context = f"With today's rule: {value(today)}" if today else ""
    return KeyFigure("cost", label, value(cost), words.each, _between(cost), context)


def _saving(record: Record, words: Words) -> KeyFigure | None:
    if (compared := baseline(record)) is None or not compared[2].value:
        return None
    name, _, saving = compared
    noun, shown = ("loss", saving.negated()) if (saving.value or 0) < 0 else ("saving", saving)
    label = f"{capital(noun)} against {words.policy(name)}"
    context, tone = ("", noun) if sign(saving) else ("The difference could be chance", "")
    return KeyFigure(noun, label, value(shown), words.each, _between(shown), context, tone)


def _workload(record: Record, words: Words) -> KeyFigure | None:
    """Pick the one rate that says most about living with the rule."""
    for key, label in _WORKLOADS.items():
        rate: Estimate | None = getattr(record.policies["audited"], key)
        if rate and rate.value is not None and (rate.value or key != "reject_rate"):
            today = _today(record, key)
            context = f"With today's rule: {value(today, rate=True)}" if today else ""
            return KeyFigure(key, label, value(rate, rate=True), f"of {words.rows}", _between(rate, rate=True), context)
    return None
