"""The report's vocabulary: plain names for what the record calls by key, and the spec's own names where given."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from decision_lib.core.prose import listed
from decision_lib.record import Record
from decision_lib.record.figures import PolicyFigures
from decision_lib.spec.gates import Gate
from decision_lib.text.words import METRICS, Words

VERDICTS = {"pass": "Pass", "fail": "Fail", "inconclusive": "Inconclusive", "no_gates": "No limits set"}
SEVERITIES = {"critical": "Critical", "warning": "Warning", "note": "Note"}
DECISIONS = {"approved": "Approved", "declined": "Declined"}

# As they read inside a sentence.
_POLICIES = {
    "audited": "the audited rule",
    "current": "today's rule",
    "bayes": "the recalibrated cost-based rule",
    "raw_bayes": "the cost-based rule on raw predictions",
    "tuned": "the threshold tuned on validation data",
    "parity": "the equal-treatment rule",
    "single_threshold": "one threshold that treats groups equally",
    "naive": "the rule that ignores costs",
    "fixed_margin": "one safety margin for all",
    "always": "always acting",
    "never": "never acting",
    "best_constant": "the best single action for all",
}
_POLICIES_OF_KIND = {
    "threshold": {"naive": "a 50% threshold on raw predictions"},
    "matrix": {"naive": "taking the model's first choice"},
    "go_no_go": {"naive": "trying those predicted to hit", "always": "trying all", "never": "trying none"},
    "quantity": {"naive": "providing the predicted amount", "best_constant": "the best single amount for all"},
}
_LIMITS = {
    ("overall", "max"): "{metric:metric} at most {limit}",
    ("overall", "min"): "{metric:metric} at least {limit}",
    ("each", "max"): "{metric:metric} at most {limit}, in each group by {by:grouping}",
    ("each", "min"): "{metric:metric} at least {limit}, in each group by {by:grouping}",
    ("gap", "max"): "{metric:metric} by {by:grouping}: groups at most {limit:points} apart",
    ("ratio", "min"): "{metric:metric} by {by:grouping}: the lowest group at least {limit} of the highest",
}
_OUTCOMES_OF_KIND = {"threshold": ("No event", "Event"), "go_no_go": ("No hit", "Hit")}

# Control characters drive a terminal, and direction overrides reorder the figures that follow them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!")) else text + "."


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def moment(time: datetime) -> str:
    return (time.astimezone(UTC) if time.tzinfo else time).strftime("%Y-%m-%d %H:%M UTC")


def day(time: datetime) -> str:
    return moment(time)[:10]


@dataclass(frozen=True)
class PageWords(Words):
    """The words of the record's own sentences, and those that only a page needs."""

    kind: str = "threshold"
    outcomes: Sequence[str] = ()
    has_error_rate: bool = True  # of tiers it would mislead

    @classmethod
    def of(cls, record: Record) -> Self:
        decision = record.decision
        return cls(
            record.report.names, record.about.cost_unit, decision.kind, decision.outcomes, not decision.has_tiers
        )

    def formats(self) -> dict[str, Callable[..., str]]:
        return super().formats() | {
            "capital": capital,
            "day": day,
            "policy": self.policy,
            "metric": self.metric,
            "in_unit": self._with_unit,
            "points": lambda share: share.replace("%", " points"),
        }

    def action(self, action: str) -> str:
        return self.names.get(action, "Measure") if action == "measure" else super().action(action)

    def policy(self, key: str) -> str:
        return _POLICIES_OF_KIND[self.kind].get(key) or _POLICIES.get(key, key)

    def metric(self, key: str) -> str:
        return METRICS["shortfall_rate" if (key, self.kind) == ("error_rate", "quantity") else key]

    def limit(self, gate: Gate) -> str:
        form = _LIMITS[gate.compare or ("each" if gate.by else "overall"), "min" if gate.max is None else "max"]
        share = gate.of_a_rate or gate.compare == "ratio"
        limit = self.say("{limit:percent.6}" if share else "{limit:number.6} {each}", limit=gate.limit)
        return self.say(form, metric=gate.metric, by=gate.by, limit=limit)

    def tiers(self, figures: PolicyFigures) -> str:
        counts = (self.say("“{action:action}” to {n:,}", action=action, n=n) for action, n in figures.actions.items())
        return listed(list(counts))

    def outcome(self, outcome: str) -> str:
        """A bare "1" does not say which outcome is the event."""
        plain = _OUTCOMES_OF_KIND.get(self.kind)
        if not plain or outcome not in self.outcomes or self.name(outcome) != outcome:
            return self.name(outcome)
        return plain[self.outcomes.index(outcome)] + (f" ({outcome})" if self.kind == "threshold" else "")
