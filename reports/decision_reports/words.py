"""The report's vocabulary: plain names for what the record calls by key, and the spec's own names where given."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from decision_lib.core.prose import listed
from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.figures import PolicyFigures
from decision_lib.spec.gates import Gate
from decision_lib.text.gates import limit_of
from decision_lib.text.numerals import count, share
from decision_lib.text.words import Words, capital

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
    ("gap", "max"): "{metric:metric} by {by:grouping}: groups at most {limit} apart",
    ("ratio", "min"): "{metric:metric} by {by:grouping}: the lowest group at least {limit} of the highest",
}
_OUTCOMES_OF_KIND = {"threshold": ("No event ({label})", "Event ({label})"), "go_no_go": ("No hit", "Hit")}

# Control characters drive a terminal, and direction overrides reorder the figures that follow them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!")) else text + "."


@dataclass(frozen=True)
class PageWords(Words):
    """The words of the record's own sentences, and those that only a page needs."""

    outcomes: Sequence[str] = ()
    has_error_rate: bool = True  # of tiers it would mislead
    weighted: bool = False  # then a count of rows is no guide to a share

    @classmethod
    def of(cls, record: Record) -> Self:
        decision, acted_on = record.decision, record.policies["audited"].action_rate
        weighted = record.rows.weighted or bool(acted_on and acted_on.is_weighted)  # format 1 has no flag
        return replace(
            cls.of_record(record), outcomes=decision.outcomes, has_error_rate=not decision.has_tiers, weighted=weighted
        )

    def formats(self) -> dict[str, Callable[..., str]]:
        return super().formats() | {"policy": self.policy}

    def action(self, action: str) -> str:
        return self.names.get(action, tr("Measure")) if action == "measure" else super().action(action)

    def policy(self, key: str) -> str:
        name = _POLICIES_OF_KIND[self.kind].get(key) or _POLICIES.get(key)
        if name is None and key.startswith("challenger "):
            return tr("challenger {name}", name=key.partition(" ")[2])
        return tr(name) if name else key

    def limit(self, gate: Gate) -> str:
        form = _LIMITS[gate.compare or ("each" if gate.by else "overall"), "min" if gate.max is None else "max"]
        return self.say(form, metric=gate.metric, by=gate.by, limit=limit_of(gate, self))

    def tiers(self, figures: PolicyFigures) -> str:
        given = (self.say("“{action:action}” to {n}", action=a, n=self.given(figures, a)) for a in figures.actions)
        return listed(list(given))

    def given(self, figures: PolicyFigures, action: str) -> str:
        """Say how many get one of several tiers: a count, or under weights a share."""
        if self.weighted and figures.action_shares:
            return share(figures.action_shares[action])
        return count(figures.actions[action])

    @property
    def counts_note(self) -> str:
        """For the heading of a column of counts."""
        return tr("unweighted") if self.weighted else ""

    def outcome(self, outcome: str) -> str:
        """A bare "1" does not say which outcome is the event."""
        plain = _OUTCOMES_OF_KIND.get(self.kind)
        if not plain or outcome not in self.outcomes or self.name(outcome) != outcome:
            return self.name(outcome)
        happened = self.outcomes.index(outcome)
        if "event" in self.names:
            return capital(self.bare_event) if happened else tr("No {event}", event=self.bare_event)
        return tr(plain[happened], label=outcome)
