"""What each finding says, and what it advises."""

from collections.abc import Collection, Mapping

from decision_lib.core.said import joined, tr
from decision_lib.text.findings import data, decisions, feedback, groups, model, shift
from decision_lib.text.findings.wording import Variants
from decision_lib.text.words import Words

WORDINGS = feedback.WORDINGS | model.WORDINGS | data.WORDINGS | decisions.WORDINGS | shift.WORDINGS | groups.WORDINGS


def title_of(code: str) -> str:
    """A record of a later version may hold a code that this one lacks."""
    return tr(WORDINGS[code].title) if code in WORDINGS else code.replace("_", " ").capitalize()


def worded(code: str, variant: Collection[str], values: Mapping[str, object], words: Words) -> tuple[str, str, str]:
    """Return a finding's message, its advice, and the mend that ends the advice. `variant` names the choices.

    >>> worded("crossed_quantiles", (), {"n": 1200}, Words({"row": "day"}))
    ('Quantiles cross in 1,200 audited days, and were sorted.', '', '')
    """
    message, advice, mend = (words.say(_chosen(sentences, variant), **values) for sentences in WORDINGS[code][1:])
    if isinstance(n := values.get("other_groups"), int) and n:
        also = words.say_counted(
            "This finding also concerns {n:,} other group.", "This finding also concerns {n:,} other groups.", n
        )
        message = joined(message, also)
    return message, joined(advice, mend), mend


def _chosen(sentences: Variants, variant: Collection[str]) -> str:
    if isinstance(sentences, str):
        return sentences
    return next((sentences[name] for name in variant if name in sentences), "")
