"""From a fitted model and its rows to a spec and frames of predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from decision_lib.core.arrays import Floats, Mask
from decision_lib.core.errors import InputError
from decision_lib.core.names import is_name
from decision_lib.core.prose import quoted, quoted_list
from decision_lib.core.value import Value
from decision_lib.notebook.arguments import UNNAMED
from decision_lib.notebook.model_inputs import (
    Beside,
    ModelInputs,
    collected,
    features_among,
    joined,
    name_of,
    same_cells,
    some_rows,
)
from decision_lib.notebook.predicting import Predictor, Question, first_predictions, labels_of, last_step
from decision_lib.spec.columns import Columns
from decision_lib.spec.limits import MAX_GROUPINGS
from decision_lib.tables.frames import is_frame
from decision_lib.tables.headers import header_key

WITNESSES = 30
COLUMN_KEYWORDS = tuple(key for key in Columns.model_fields if key != "outcome")

NOT_TRAINING_ROWS = (
    "These figures hold only if the model was not trained on these rows. Training rows would flatter it, and the audit "
    "cannot tell."
)
_SEEN_IN_TRAINING = (
    "{seen:,} of these {rows:,} rows have the very inputs of a training row. If the model was trained on them, these "
    "figures flatter it: audit it on other rows."
)
_LEAKED = "The outcome, {outcome}, is among the columns that the model is given. If it uses that, no figure holds."
_LEFT_OUT = "The domain and the drift checks leave out {inputs}: they need numbers, dates or a few categories."


@dataclass(frozen=True)
class FittedModel:
    inputs: ModelInputs
    predictor: Predictor
    witnesses: Any  # a few of the audited rows, as the model takes them
    answers: Mapping[str, Floats]  # what it said of them

    def scored(self, X: Any, beside: list[Beside]) -> pd.DataFrame:
        """Return the rows with the model's predictions."""
        taken, frame = self.inputs.read(X := collected(X))
        return _with_predictions(joined(X, frame, beside), self.predictor(taken))

    def to_decide(self, X: Any, beside: list[Beside]) -> pd.DataFrame:
        """Like `scored`. A row that the model cannot take gets no prediction, and stops no other."""
        self._check_unchanged()
        taken, frame = self.inputs.read(X := collected(X))
        numbers = frame[list(self.inputs.names)].select_dtypes("number").to_numpy(float, na_value=np.nan)
        try:
            predicted = self._among(taken, ~np.isinf(numbers).any(axis=1))
        except ValueError:  # only by trying does one learn whether a model takes empty cells
            if not np.isnan(numbers).any():
                raise
            predicted = self._among(taken, np.isfinite(numbers).all(axis=1))
        return _with_predictions(joined(X, frame, beside), predicted)

    def _among(self, taken: Any, rows: Mask) -> dict[str, Floats]:
        if rows.any() and rows.all():
            return self.predictor(taken)
        predicted = {name: np.full(len(rows), np.nan) for name in self.answers}
        for name, own in (self.predictor(some_rows(taken, np.flatnonzero(rows))) if rows.any() else {}).items():
            predicted[name][rows] = own
        return predicted

    def _check_unchanged(self) -> None:
        now = self.predictor(self.witnesses)
        if not all(
            np.allclose(now[name], own, rtol=1e-4, atol=1e-6, equal_nan=True) for name, own in self.answers.items()
        ):
            raise InputError(
                "model: it no longer predicts what it did for the audit, as after being fitted again.\n"
                "Audit it again. If it is random by design, give its predictions to `result.policy.decide`."
            )


class ModelAudit(NamedTuple):
    model: FittedModel
    keys: dict[str, Any]
    frames: dict[str, pd.DataFrame]
    notices: tuple[str, ...]


class ModelRows(NamedTuple):
    X: Any
    y: Any
    extra: Any = None


def model_audit(
    model: Any, rows: ModelRows, question: Question, keys: Mapping[str, Any], validation: Any, training: Any
) -> ModelAudit:
    """Predict, and name each column for what it is. `frames` has the rows to judge under `test`."""
    X, y, extra = collected(rows.X), rows.y, rows.extra
    keys, columns, beside = _sorted_out(keys)
    inputs = ModelInputs.of(model, X, {*_texts([keys, columns, question.decision, y if isinstance(y, str) else ()])})
    taken, own = inputs.read(X)
    beside += extra_columns(extra)
    frame = joined(X, own, beside)
    used = {header_key(str(name)) for name in (*frame.columns, *frame.index.names)}

    def free(name: str) -> str:
        while header_key(name) in used:
            name += "_"
        used.add(header_key(name))
        return name

    outcome = y if isinstance(y, str) else free(name_of(y) or "outcome")
    frame = joined(X, own, [*beside, *_outcomes(y, outcome, frame)])
    seen = cache(lambda: sorted(labels_of(frame[outcome].dropna().unique())))
    predictor, prediction, predicted = first_predictions(model, taken, seen, question, free)
    frames, few = {"test": _with_predictions(frame, predicted)}, np.arange(min(len(frame), WITNESSES))
    fitted = FittedModel(inputs, predictor, some_rows(taken, few), {name: own[few] for name, own in predicted.items()})
    if validation is not None:
        frames["validation"] = _validation_rows(fitted, validation, outcome)
    if training is not None:
        frames["training"] = inputs.read(collected(training))[1]

    called = y if isinstance(y, str) else name_of(y)
    leaked = [name for name in inputs.names if name == called and same_cells(frame[name], frame[outcome])]
    notices = [_seen_in_training(frame, frames.get("training"), inputs) or NOT_TRAINING_ROWS]
    notices += [_LEAKED.format(outcome=quoted(name)) for name in leaked]
    if "features" not in columns:
        candidates = [name for name in inputs.names if name not in (columns.get("id"), *leaked)]
        columns["features"] = features = features_among(frame, candidates)
        kept = {feature["column"] for feature in features}
        if (left_out := [name for name in candidates if name not in kept]) or not inputs.names:
            notices.append(_LEFT_OUT.format(inputs=quoted_list(left_out, 5) or "the model's inputs"))
    keys["prediction"] = prediction | dict(keys.get("prediction") or {})
    keys["columns"] = columns | {"outcome": outcome}
    return ModelAudit(fitted, {"name": _name_of(model), **keys}, frames, tuple(notices))


def extra_columns(extra: Any) -> list[Beside]:
    if isinstance(extra, Mapping):
        return [Beside.column(f"extra[{name!r}]", str(name), cells) for name, cells in extra.items()]
    return [] if extra is None else [Beside.table("extra", extra)]


def _sorted_out(keys: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any], list[Beside]]:
    """Return the spec's keys, those under `columns`, and the columns that were given in place of their names."""
    keys, beside = dict(keys), list[Beside]()
    columns = {key: value for key, value in dict(keys.pop("columns", None) or {}).items() if value is not None}
    if "outcome" in columns:
        raise InputError("columns.outcome: `y` is the outcome.\nGive its values, or its column's name, as `y`.")

    def named(key: str, given: Any) -> Any:
        if is_frame(given):
            beside.append(Beside.table(key, given))
            return list(beside[-1].frame.columns) if key == "groups" else beside[-1].frame.columns[0]
        listed = isinstance(given, list | tuple)
        if listed and key == "groups" and len(given) <= MAX_GROUPINGS:
            return [named(key, own) for own in given]
        if listed or hasattr(given, "__array__"):
            unnamed = key if all(key not in own.frame for own in beside) else f"{key}_{len(beside) + 1}"
            beside.append(Beside.column(key, name := name_of(given) or unnamed, given))
            return name
        return given

    for key in COLUMN_KEYWORDS:
        if (given := keys.pop(key, None)) is None:
            continue
        if key in columns:
            raise InputError(f"{key}: it is also given under `columns`.\nKeep one of the two.")
        if isinstance(given, pd.Index) and key in ("groups", "features"):  # some of `X.columns`
            given = list(given)
        columns[key] = given if key == "features" else named(key, given)
    return keys, columns, beside


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | Value):
        yield from _texts([*dict(value).values(), *(dict(value).get("where") or ())])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


def _outcomes(y: Any, name: str, frame: pd.DataFrame) -> list[Beside]:
    if not isinstance(y, str):
        return [Beside.column("y", name, y)]
    if y not in frame:
        raise InputError(
            f"y: neither X nor `extra` has a column {quoted(y)}.\nGive its name, or the outcomes themselves."
        )
    return []


def _validation_rows(model: FittedModel, given: Any, outcome: str) -> pd.DataFrame:
    if not (isinstance(given, tuple | list) and len(given) in (2, 3)):
        raise InputError(f"validation: expected `(X, y)` or `(X, y, extra)`, and got {type(given).__name__}.")
    X, y, extra = ModelRows(*given)
    try:
        if isinstance(y, str):
            return model.scored(X, extra_columns(extra)).rename(columns={y: outcome})
        return model.scored(X, [*extra_columns(extra), Beside.column("y", outcome, y)])
    except InputError as error:
        raise InputError(f"validation, {error}") from None


def _with_predictions(frame: pd.DataFrame, predicted: Mapping[str, Any]) -> pd.DataFrame:
    if (count := len(next(iter(predicted.values())))) != len(frame):
        raise InputError(f"model: it gave {count:,} predictions for {len(frame):,} rows.\nIt must not drop any row.")
    return frame.assign(**predicted)


def _seen_in_training(frame: pd.DataFrame, training: pd.DataFrame | None, inputs: ModelInputs) -> str | None:
    """Only a row that is unlike every other here tells: a few categories repeat by nature."""
    names = [feature["column"] for feature in features_among(frame, inputs.names)] if training is not None else []
    if training is None or not names:
        return None
    own, trained = (pd.util.hash_pandas_object(rows[names], index=False) for rows in (frame, training))
    seen = int(np.count_nonzero(own.isin(trained)))
    telling = own.nunique() > 0.9 * len(own) and seen > 0.1 * len(own)
    return _SEEN_IN_TRAINING.format(seen=seen, rows=len(frame)) if telling else None


def _name_of(model: Any) -> str:
    name = type(last_step(model)).__name__.strip("_")
    return name if is_name(name) else UNNAMED
