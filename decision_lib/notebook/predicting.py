"""What to ask a fitted model, and how the audit is to read the answer. It needs only scikit-learn's methods."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from decision_lib.core.arrays import Array, Floats
from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.core.prose import quoted, quoted_list
from decision_lib.core.value import Value
from decision_lib.tables.cells import spell

# Pairs of labels that say by themselves which is the event: the second.
_EVIDENT = [("0", "1"), ("-1", "1"), ("no", "yes"), ("n", "y"), ("f", "t"), ("negative", "positive")]
_METHODS = ("predict_proba", "decision_function", "predict")


@dataclass(frozen=True)
class Predictor:
    """A model's answers as columns of numbers."""

    model: Any
    method: str
    classes: tuple[str, ...]  # in the order of its answers; none if these are amounts or bare scores
    columns: dict[str, int]  # by name: which of its answers

    def __call__(self, inputs: Any) -> dict[str, Floats]:
        return self.read(_ask(self.model, self.method, inputs))

    def read(self, answers: Array) -> dict[str, Floats]:
        numbers = self._by_class(answers)
        return {name: numbers[:, place] for name, place in self.columns.items()}

    def _by_class(self, answers: Array) -> Array:
        said, count = f"model: `{self.method}` returns", len(self.classes)
        if self.method == "predict" and answers.ndim == 1 and count:
            keys = np.array([label_key(label) for label in labels_of(answers)])
            chosen = keys[:, None] == np.array([label_key(name) for name in self.classes])
            if (strange := ~chosen.any(axis=1)).any():
                complaint = f"{said} {quoted(answers[strange][0])}, which is none of {quoted_list(self.classes)}."
                raise InputError(f"{complaint}\nList them all as `classes`.")
            return np.asarray(chosen, float)
        if answers.ndim == 1 and count == 2:  # one answer is about the second class
            return np.column_stack([1 - answers if self.method == "predict_proba" else -answers, answers])
        if answers.ndim == 1 and not count:
            return answers[:, None]
        if answers.shape[1:] != (count,):
            expected = f"one for each of {count} classes" if count else "one"
            raise InputError(
                f"{said} an array of shape {answers.shape}, and a row needs {expected}.\n"
                "Audit one output at a time: put its predictions in a frame, and call `audit`."
            )
        return answers


class Predicted(NamedTuple):
    predictor: Predictor
    prediction: dict[str, Any]  # the spec's key
    columns: dict[str, Floats]


class Question(NamedTuple):
    """What the user said about the decision and the classes."""

    decision: Mapping[str, Any]
    positive: object
    classes: Sequence[object] | None

    @classmethod
    def of(cls, decision: Any, positive: object, classes: Sequence[object] | None, prediction: Any) -> Self:
        """The event may also be named where a spec has it. The spec refuses a decision that is no mapping."""
        stated = dict(prediction or {}).get("positive")
        if not (stated is None or positive is None):
            raise InputError("positive: it is also given under `prediction`.\nKeep one of the two.")
        keys = dict(decision) if isinstance(decision, Mapping | Value) else {}
        question = cls(keys, stated if positive is None else positive, classes)
        if question.of_amounts and not (question.positive is None and classes is None):
            raise InputError(f"positive, classes: a `{keys['kind']}` decision is about an amount.\nLeave them out.")
        return question

    @property
    def of_amounts(self) -> bool:
        return self.decision.get("kind") in ("go_no_go", "quantity")


def first_predictions(
    model: Any, inputs: Any, outcomes: Callable[[], list[str]], question: Question, free: Callable[[str], str]
) -> Predicted:
    """Settle how the model is read. `outcomes` gives those that occur; `free` makes a name that no column has."""
    of_amounts = question.of_amounts
    method = _method_of(model, of_amounts)
    answers = _ask(model, method, inputs)
    classes = () if of_amounts else _classes(model, method, answers, outcomes, question.classes)
    if of_amounts:
        columns = {free("predicted"): 0}
        prediction: dict[str, Any] = {"mean": next(iter(columns))}
    elif _is_about_an_event(question, classes):
        form = "probability" if method == "predict_proba" else "score"
        detects = _estimator_type(model) == "outlier_detector"  # the less usual a row, the lower its score
        event = _event(classes or outcomes(), question.positive, ambiguous={"-1"} if detects else ())
        others = [name for name in classes if name != event]
        prediction = {form: free(f"model_{form}"), "positive": event, "negative": others, "lower_means_event": detects}
        classes = (*classes, event) if classes and event not in classes else classes  # labels that show no event yet
        columns = {prediction[form]: classes.index(event) if classes else 0}
    else:
        form, stem = ("logits", "score") if method == "decision_function" else ("probabilities", "probability")
        prediction = {form: {name: free(f"model_{stem}_{name}") for name in classes}}
        columns = {column: place for place, column in enumerate(prediction[form].values())}
    predictor = Predictor(model, method, classes, columns)
    return Predicted(predictor, prediction, predictor.read(answers))


def labels_of(values: Any) -> list[str]:
    """Return them as the reader spells cells.

    >>> labels_of(np.array([False, True])), labels_of(np.array([1.0, 2.5]))
    (['false', 'true'], ['1', '2.5'])
    """
    return [str(spell(value)) for value in values]


def last_step(model: Any) -> Any:
    """Return the estimator that answers, within any pipelines and searches."""
    if steps := getattr(model, "steps", None):
        return last_step(steps[-1][1])
    return last_step(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def _method_of(model: Any, of_amounts: bool) -> str:
    methods = [name for name in _METHODS if callable(getattr(model, name, None))]
    if not methods:
        raise InputError(
            f"model: a {type(model).__name__} has none of `predict_proba`, `decision_function` and `predict`.\n"
            "Give the fitted model first. For predictions that are made already, call `audit`."
        )
    if of_amounts and ("predict" not in methods or hasattr(model, "classes_")):
        raise InputError(
            f"decision: this kind needs an amount, and the {type(last_step(model)).__name__} is a classifier.\n"
            "Give a `threshold` or a `matrix` decision."
        )
    method = "predict" if of_amounts else methods[0]
    by_pairs = getattr(last_step(model), "decision_function_shape", None) == "ovo"
    if method == "decision_function" and by_pairs and len(getattr(model, "classes_", ())) > 2:
        raise InputError('model: it scores pairs of classes, not classes.\nSet `decision_function_shape="ovr"`.')
    return method


def _ask(model: Any, method: str, inputs: Any) -> Array:
    answers = np.asarray(getattr(model, method)(inputs))
    return answers[:, 0] if answers.shape[1:] == (1,) else answers


def _estimator_type(model: Any) -> object:
    try:
        return last_step(model).__sklearn_tags__().estimator_type
    except AttributeError:  # before scikit-learn 1.6, or not of its kind
        return getattr(model, "_estimator_type", None)


def _classes(
    model: Any, method: str, answers: Array, outcomes: Callable[[], list[str]], stated: Sequence[object] | None
) -> tuple[str, ...]:
    """Return the classes in the order of the model's answers. That order is never guessed from their names."""
    if (known := getattr(model, "classes_", None) if stated is None else stated) is not None:
        if len(known) < 2 or isinstance(known[0], np.ndarray):
            raise InputError("model: an audit needs one output, with at least two classes.\nCheck its `classes_`.")
        return tuple(labels_of(known))
    seen = outcomes()
    if method == "predict" and answers.ndim == 1 and _estimator_type(model) in (None, "classifier"):
        numbers = answers.dtype.kind in "fiu"
        said = labels_of(np.unique(answers))
        if numbers and not {*map(label_key, said)} <= {*map(label_key, seen)}:
            return ()
        return tuple({label_key(name): name for name in (*said, *seen)}.values())
    if answers.ndim == 1:
        return ()
    numbered = tuple(map(str, range(answers.shape[1])))
    if not {*map(label_key, seen)} <= {*numbered}:
        raise InputError(
            f"model: it has no `classes_`, so it is not known which of {quoted_list(seen)} each column of `{method}` "
            "is about.\nList them in that order as `classes`."
        )
    return numbered


def _is_about_an_event(question: Question, classes: Sequence[str]) -> bool:
    if question.decision.get("kind") != "matrix" or not classes or question.positive is not None:
        return True
    return bool(question.decision.get("costs")) and _evident_event(classes) is not None  # as for tiers of one risk


def _evident_event(classes: Sequence[str]) -> str | None:
    by_key = {label_key(name): name for name in classes}
    return next((by_key.get(event, event) for other, event in _EVIDENT if by_key.keys() <= {other, event}), None)


def _event(classes: Sequence[str], positive: object, ambiguous: Collection[str]) -> str:
    """Of "bad" and "good", scikit-learn's second class is the wrong guess, and would turn the costs round."""
    evident = None if any(name in ambiguous for name in classes) else _evident_event(classes)
    if (event := evident if positive is None else labels_of([positive])[0]) is None:
        raise InputError(
            f"model: its classes are {quoted_list(classes)}, and the decision is about one event.\n"
            f"Say which class that is, as in `positive={classes[0]!r}`."
        )
    by_key = {label_key(name): name for name in classes}
    if label_key(event) not in by_key and len(classes) > 1:
        raise InputError(f"positive: {quoted(event)} is not a class.\nName one of {quoted_list(classes)}.")
    return by_key.get(label_key(event), event)
