"""A predicted label and its confidence, as the chance of the event."""

from collections.abc import Sequence

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.labels import label_key, with_database_truth
from decision_lib.core.prose import quoted, quoted_list
from decision_lib.spec.columns import ONLY_THE_WINNER, Prediction
from decision_lib.tables.batch import Batch

_WRITTEN_TO = 0.01  # a confidence may be rounded to two decimals


def chance_of_event(prediction: Prediction, classes: Sequence[str], batch: Batch) -> Floats:
    """`classes` are the negative outcome and the positive."""
    return implied_chance(_says_event(prediction, classes, batch), batch.numbers[str(prediction.confidence)])


def implied_chance(says_event: Floats, confidence: Floats) -> Floats:
    """Return the confidence where the event was predicted, and the rest of it elsewhere.

    The rest is rounded, or 1 − 0.7 would lie above a cut at 0.3.

    >>> implied_chance(np.array([1.0, 0.0]), np.array([0.7, 0.7])).tolist()
    [0.7, 0.3]
    """
    confidence = confidence.clip(0, 1)
    return np.select([says_event == 1, says_event == 0], [confidence, (1 - confidence).round(15)], np.nan)


def follows_one_threshold(says_event: Floats, chance: Floats) -> bool:
    """Return whether the event is predicted from some chance upwards. That need not be one half."""
    known = ~np.isnan(chance)
    highest_without = chance.max(where=known & (says_event == 0), initial=0)
    return bool(highest_without <= chance.min(where=known & (says_event == 1), initial=1) + _WRITTEN_TO)


def check_labels(prediction: Prediction, classes: Sequence[str], batch: Batch) -> None:
    """Refuse a label that is no outcome, and labels that no one threshold would give."""
    column = str(prediction.confidence)
    says_event, confidence = _says_event(prediction, classes, batch), batch.numbers[column]
    if len(batch) > 1 and not follows_one_threshold(says_event, implied_chance(says_event, confidence)):
        low = (confidence < 0.5) & ~np.isnan(says_event)
        complaint = f"at {confidence[low][0]:.12g} the other of two labels is likelier, and other rows then name it"
        mend = f"If this column is the chance of the event, write `probability: {column}` alone. {ONLY_THE_WINNER}."
        raise batch.refusal(low, column, complaint, mend, fault="out_of_range")


def _says_event(prediction: Prediction, classes: Sequence[str], batch: Batch) -> Floats:
    """Return 1 or 0 for each row, and NaN where it has no label or no confidence."""
    column = str(prediction.label)
    labels, index = batch.labels[column], {label_key(name): float(k) for k, name in enumerate(classes)}
    index |= {label_key(label): index.get(label_key(meant), -1) for label, meant in (prediction.means or {}).items()}
    says_event = labels.look_up(with_database_truth(index), unknown=-1, empty=np.nan)
    says_event[np.isnan(batch.numbers[str(prediction.confidence)])] = np.nan
    if batch.finds(strange := says_event == -1):
        label = quoted(labels.levels[labels.codes[strange][0]])
        naming = (
            "Under `prediction`, name the event with `positive`; or say which outcome each label stands for, as in "
            f"`means: {{{label}: OUTCOME}}`."
        )
        many = len({labels.keys[code] for code in np.unique(labels.codes[~np.isnan(says_event)])}) > 2
        complaint = f"the predicted {label} is neither of the outcomes {quoted_list(classes)}"
        raise batch.refusal(strange, column, complaint, f"{ONLY_THE_WINNER}." if many else naming)
    return says_event
