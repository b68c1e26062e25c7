"""One reading of a table: which columns are its prediction and its outcome."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from decision_lib.spec.columns import Prediction
from decision_lib.wizard import vocabulary
from decision_lib.wizard.korean import in_english
from decision_lib.wizard.sample import SampledColumn

Family: TypeAlias = Literal["event", "classes", "amount"]


@dataclass(frozen=True)
class Guess:
    family: Family
    outcome: SampledColumn
    prediction: Prediction
    used: tuple[SampledColumn, ...]  # the columns that the model wrote
    evidence: float
    doubt: str = ""
    refusal: str = ""  # why it cannot be audited, should it be the likeliest reading


def known_levels(outcome: SampledColumn) -> dict[str, str]:
    return {key: level for key, level in outcome.levels.items() if key not in vocabulary.UNKNOWN}


def likely_event(outcome: SampledColumn, prediction: SampledColumn) -> str:
    """Return the label that the prediction is named after, else a word for yes, else the rarer one."""
    levels = known_levels(outcome)
    named = [key for key in levels if in_english(key) in prediction.words]
    likely = named or [key for key in levels if key in vocabulary.YES]
    return levels[(likely or list(levels))[-1]]
