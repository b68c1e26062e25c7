"""Forecasts of a class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints, Mask, as_array
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import CategoricalForecast, Forecast, first_true, scatter

LOG_OF_LEAST = -745.0  # of the smallest float; it stands in for the log of 0


@dataclass(frozen=True)
class BinaryForecast(CategoricalForecast):
    """The chance of an event, kept on the scale it came in: a logit of −104 has no probability apart from 0."""

    value: Floats
    scale: Literal["probability", "logit", "score"]
    turned: bool = False  # `value` is minus the model's own score, so that it always rises with the chance

    @cached_property
    def point(self) -> Floats:
        """On the model's own scale, and finite."""
        if self.scale == "logit":
            return np.nan_to_num(self.value, posinf=-LOG_OF_LEAST, neginf=LOG_OF_LEAST)
        return -self.value if self.turned else self.value

    @property
    def ranking(self) -> Floats:
        return self.value if self.turned else self.point

    @property
    def is_distribution(self) -> bool:
        return self.scale != "score"

    @cached_property
    def probability(self) -> Floats:
        assert self.is_distribution, "a score has no probabilities"
        return self.value if self.scale == "probability" else as_array(special.expit(self.value))

    @cached_property
    def logit(self) -> Floats:
        """Infinite at an exact 0 or 1; a score stands for itself."""
        return as_array(special.logit(self.value)) if self.scale == "probability" else self.value

    @cached_property
    def probabilities(self) -> Floats:
        return np.column_stack([1 - self.probability, self.probability])

    def take(self, index: Ints | Mask) -> Self:
        return type(self)(self.value[index], self.scale, self.turned)

    def columns(self, classes: Sequence[str]) -> dict[str, Floats]:
        return {"probability": self.probability} if self.is_distribution else {"score": self.point}

    @classmethod
    def stitch(cls, parts: Sequence[Self], rows: Sequence[Ints]) -> Forecast:
        if all(part.scale == "logit" for part in parts):
            return cls(scatter([part.value for part in parts], rows), "logit")
        return cls(scatter([part.probability for part in parts], rows), "probability")


@dataclass(frozen=True)
class ClassForecast(CategoricalForecast):
    """One column for each class: probabilities that sum to 1, or logits.

    The columns are kept contiguous, since NumPy is slow along many short rows.
    """

    value: Floats
    scale: Literal["probability", "logit"]

    @cached_property
    def point(self) -> Ints:
        return first_true(self.value.max(axis=1) == self.value.T)

    @property
    def likeliest(self) -> Ints:
        return self.point

    @cached_property
    def probabilities(self) -> Floats:
        return self.value if self.scale == "probability" else softmax(self.value)

    @cached_property
    def log_probabilities(self) -> Floats:
        """Minus infinity at an exact 0."""
        with np.errstate(divide="ignore"):
            return np.log(self.value) if self.scale == "probability" else log_softmax(self.value)

    def take(self, index: Ints | Mask) -> Self:
        rows = np.flatnonzero(index) if index.dtype == bool else index
        return type(self)(self.value.T.take(rows, axis=1).T, self.scale)

    def columns(self, classes: Sequence[str]) -> dict[str, Floats]:
        return {f"probability_{name}": self.probabilities[:, k] for k, name in enumerate(classes)}

    @classmethod
    def stitch(cls, parts: Sequence[Self], rows: Sequence[Ints]) -> Forecast:
        return cls(scatter([part.probabilities for part in parts], rows), "probability")


# SciPy's own cannot be traced. These take the same steps, so they give the same last bits.


def softmax(logits: Floats) -> Floats:
    odds = logits - logits.max(axis=1, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=1, keepdims=True)
    return as_array(odds)


def log_softmax(logits: Floats) -> Floats:
    below = logits - logits.max(axis=1, keepdims=True)
    return as_array(below - np.log(np.exp(below).sum(axis=1, keepdims=True)))
