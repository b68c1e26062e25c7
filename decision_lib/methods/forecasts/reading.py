"""From the prediction's columns to a forecast: the one place that knows the spec's forms."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow.compute as pc

from decision_lib.core.arrays import Floats, Mask
from decision_lib.core.labels import label_key
from decision_lib.core.prose import counted
from decision_lib.core.rounding import out_of_bounds
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.forecasts.classes import BinaryForecast, ClassForecast
from decision_lib.methods.forecasts.confidence import chance_of_event, check_labels
from decision_lib.methods.forecasts.location_scale import LocationScale
from decision_lib.methods.forecasts.quantiles import QuantileForecast
from decision_lib.spec.columns import Prediction
from decision_lib.tables.batch import Batch, Wanted


def for_prediction(prediction: Prediction) -> Wanted:
    logarithms = frozenset(prediction.columns if prediction.logit or prediction.logits else ())
    if prediction.list_column:
        return Wanted(lists=prediction.columns, logarithms=logarithms)
    if prediction.label and prediction.confidence:
        return Wanted(numbers=(prediction.confidence,), labels=(prediction.label,))
    return Wanted(numbers=prediction.columns, logarithms=logarithms)


def has_prediction(prediction: Prediction, batch: Batch) -> Mask:
    wanted = for_prediction(prediction)
    empty = [
        *(np.isnan(batch.numbers[column]) for column in wanted.numbers),
        *(batch.labels[column].empty for column in wanted.labels),
        *(batch.lists[column].is_null().to_numpy(zero_copy_only=False) for column in wanted.lists),
    ]
    return ~reduce(np.logical_or, empty)


def read_forecast(prediction: Prediction, classes: Sequence[str], batch: Batch) -> Forecast:
    """Return the forecast of rows that have been checked, and all have a prediction."""
    if prediction.class_names:
        return _of_classes(prediction, classes, batch)
    if quantiles := prediction.quantile_columns:
        values = np.sort(_side_by_side(batch, prediction.columns), axis=1)  # which uncrosses them
        if prediction.mean:  # outside its interval, it widens that, and stays what a cut is on
            values[:, 1] = batch.numbers[prediction.mean]
        return QuantileForecast(np.array(sorted(quantiles)), values)
    if prediction.label:
        return BinaryForecast(chance_of_event(prediction, classes, batch), "probability")
    first = batch.numbers[prediction.columns[0]]
    if prediction.members:
        apart = _side_by_side(batch, prediction.members) - first[:, None]  # so that equal members have no spread at all
        return LocationScale(first + apart.mean(axis=1), apart.std(axis=1, ddof=1))
    if prediction.variance:
        return LocationScale(first, np.sqrt(batch.numbers[prediction.variance].clip(min=0)))
    if prediction.mean:
        return LocationScale(first, batch.numbers[prediction.sd].clip(min=0) if prediction.sd else np.zeros(len(first)))
    if prediction.probability:
        return BinaryForecast(first.clip(0, 1), "probability")
    if prediction.lower_means_event:
        return BinaryForecast(-first, "score", turned=True)
    return BinaryForecast(first, "logit" if prediction.logit else "score")


def _of_classes(prediction: Prediction, classes: Sequence[str], batch: Batch) -> Forecast:
    values, place = _by_class(prediction, batch), {label_key(name): k for k, name in enumerate(prediction.class_names)}
    if prediction.positive:
        event = place[label_key(prediction.positive)]
        if prediction.logits:
            return BinaryForecast(values[:, event] - values[:, 1 - event], "logit")
        return BinaryForecast(values[:, event].clip(0, 1), "probability")
    values = values.T[[place[label_key(name)] for name in classes]].T
    if prediction.logits:
        return ClassForecast(values, "logit")
    values.clip(0, 1, out=values)
    values /= values.sum(axis=1, keepdims=True)
    return ClassForecast(values, "probability")


def check_prediction(prediction: Prediction, batch: Batch, classes: Sequence[str] = ()) -> None:
    """Refuse impossible values. A predicted label is checked only where the outcome's `classes` are given."""
    if column := prediction.probability:
        mend = f"If this column holds scores on another scale, write `score: {column}` under `prediction`."
        _check_probability(batch, column, batch.numbers[column], mend)
    if column := prediction.confidence:
        _check_probability(batch, column, batch.numbers[column], "Write a confidence as 0.95, or as 95%.")
        if classes:
            check_labels(prediction, classes, batch)
    if prediction.class_names:
        _check_classes(prediction, batch)
    if (column := prediction.sd or prediction.variance) and batch.finds(
        wrong := out_of_bounds(batch.numbers[column], 0)
    ):
        what = "a standard deviation" if prediction.sd else "a variance"
        complaint = f"{batch.numbers[column][wrong][0]:.12g} is negative, which {what} cannot be"
        mend = "If it marks a missing value, list it under `missing`."
        raise batch.refusal(wrong, column, complaint, mend, fault="out_of_range")


def crossed_quantiles(prediction: Prediction, batch: Batch) -> int:
    columns = [column for _, column in sorted(prediction.quantile_columns.items())]
    return int((np.diff(_side_by_side(batch, columns), axis=1) < 0).any(axis=1).sum()) if columns else 0


def _side_by_side(batch: Batch, columns: Sequence[str]) -> Floats:
    # Column-major: NumPy reduces across a few long columns much faster than along many short rows.
    return np.stack([batch.numbers[column] for column in columns]).T


def _by_class(prediction: Prediction, batch: Batch) -> Floats:
    """Return a column for each of the prediction's classes, in its own order."""
    if not (column := prediction.list_column):
        return _side_by_side(batch, prediction.columns)
    lists, size = batch.lists[column], len(prediction.class_names)
    lengths = pc.list_value_length(lists).fill_null(size).to_numpy()
    if (wrong := lengths != size).any():
        complaint = f"this list has {counted(lengths[wrong][0], 'number')}, and there are {size:,} classes"
        mend = "Name one class for each place in the list, under `classes`."
        raise batch.refusal(wrong, column, complaint, mend, fault="wrong_length")
    values = np.full((len(batch), size), np.nan, order="F")
    values[has_prediction(prediction, batch)] = lists.flatten().to_numpy().reshape(-1, size)
    return values


def _check_probability(batch: Batch, column: str, values: Floats, mend: str) -> None:
    if batch.finds(wrong := out_of_bounds(values, 0, 1)):
        raise batch.refusal(wrong, column, f"{values[wrong][0]:.12g} is not a probability", mend, fault="out_of_range")


def _check_classes(prediction: Prediction, batch: Batch) -> None:
    values, first = _by_class(prediction, batch), prediction.columns[0]
    if prediction.logits:
        if batch.finds(wrong := np.isinf(values.max(axis=1))):
            mend = "A logit may be -inf, the log of 0, but the highest of a row must be finite."
            raise batch.refusal(wrong, first, "the highest of this row's logits is infinite", mend, fault="not_finite")
        return
    for name, own in zip(prediction.class_names, values.T, strict=True):
        column = prediction.class_columns.get(name, first)
        _check_probability(batch, column, own, "If these are logits or log-probabilities, write `logits`.")
    total, size = values.sum(axis=1), values.shape[1]
    rounding = np.clip(0.005 * size, 0.02, 0.1) + 1e-9  # each may be rounded to two decimals
    if batch.finds(wrong := np.abs(total - 1) > rounding):
        complaint = f"the {size} probabilities sum to {total[wrong][0]:.6g}, not 1"
        mend = "List every class under `probabilities`, each once."
        raise batch.refusal(wrong, first, complaint, mend, fault="sum_not_1")
