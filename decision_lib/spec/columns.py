"""What each column is."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self, TypeAlias

import numpy as np
from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from decision_lib.core.arrays import Floats, Ints
from decision_lib.core.cached import cached_property
from decision_lib.core.labels import label_key
from decision_lib.core.rounding import slack
from decision_lib.core.value import Keys
from decision_lib.spec.data import Bounds
from decision_lib.spec.fields import Finite, Share, Text, Texts, as_list, one_of
from decision_lib.spec.limits import MAX_CLASSES, MAX_FEATURES, MAX_GROUPINGS

OUTSIDE, INSIDE = "no", "yes"  # the levels of a named group


class _Named(Keys):
    column: Text

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return value if isinstance(value, dict | _Named) else {"column": value}


class GroupColumn(_Named):
    bins: tuple[Finite, ...] = ()
    """Edges that cut a number column into groups; a bin holds its lower edge."""
    exact_edges: bool | None = None
    """Put a value that misses an edge only in its last bits into the bin below, as version 0.1 did."""

    def bin_of(self, values: Floats) -> Ints:
        edges = np.array(self.bins)
        return np.searchsorted(edges if self.exact_edges else edges - slack(edges, typed=True), values, "right")

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("the edges under `bins` must rise")
        if self.exact_edges and not self.bins:
            raise ValueError("`exact_edges` goes with `bins`")
        return self


class NamedGroup(Keys):
    """The rows that meet some conditions, against the rest."""

    name: Text
    """What `by` calls it."""
    where: dict[Text, Bounds | Texts] = Field(min_length=1)
    """As in a source: a cell is one of these values, or within these bounds."""
    bins: ClassVar[tuple[float, ...]] = ()

    @property
    def column(self) -> str:
        """It stands in for one."""
        return self.name

    def __hash__(self) -> int:
        return hash(self.name)


def _kind_of_group(value: Any) -> str:
    typed = isinstance(value, dict) and "column" not in value and value.keys() & {"name", "where"}
    return "NamedGroup" if typed or isinstance(value, NamedGroup) else "GroupColumn"


GroupBy: TypeAlias = Annotated[
    Annotated[GroupColumn, Tag("GroupColumn")] | Annotated[NamedGroup, Tag("NamedGroup")], Discriminator(_kind_of_group)
]


class Feature(_Named):
    categorical: bool | None = None
    """Whether the values are names. Default: only where the column holds neither numbers nor dates."""
    date: bool | None = None
    """Whether the values are dates, which are ordered. Default: where they look like dates."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.date and self.categorical:
            raise ValueError("`date` and `categorical` exclude each other; keep one")
        return self


Grouping: TypeAlias = Annotated[tuple[GroupBy, ...], BeforeValidator(as_list)]


class Columns(Keys):
    outcome: Text
    """What happened. An empty cell means "not known yet"."""
    groups: Annotated[tuple[Grouping, ...], Field(max_length=MAX_GROUPINGS), BeforeValidator(as_list)] = ()
    """Who to report on. A list within the list is an intersection."""
    features: Annotated[tuple[Feature, ...], Field(max_length=MAX_FEATURES), BeforeValidator(as_list)] = ()
    """The model's inputs, for the applicability domain and drift."""
    id: Text | None = None
    """Names one case."""
    subject: Text | None = None
    """Names rows that are not independent: a patient, a machine."""
    weight: Text | None = None
    """How much each row counts."""
    time: Text | None = None
    """When the prediction was made."""
    model_version: Text | None = None
    """Which version of the model scored each row."""

    @property
    def named_groups(self) -> set[NamedGroup]:
        return {group for grouping in self.groups for group in grouping if isinstance(group, NamedGroup)}

    @property
    def date_features(self) -> tuple[str, ...]:
        return tuple(feature.column for feature in self.features if feature.date)


class Interval(Keys):
    """A central interval, which is read as the two quantiles at its ends."""

    low: Text
    """The column with its lower end."""
    high: Text
    """The column with its upper end."""
    level: Share
    """The share of outcomes that it is meant to hold."""


ByClass: TypeAlias = Text | Annotated[dict[Text, Text], Field(max_length=MAX_CLASSES)]
_Names: TypeAlias = Annotated[tuple[Text, ...], Field(max_length=MAX_CLASSES), BeforeValidator(as_list)]

_KEYS = ("probability", "logit", "score", "label", "probabilities", "logits", "mean", "quantiles", "members")
_READ_AS = {"label": "probability", "interval": "quantiles", "members": "mean"}
_OF_THE_EVENT = {"probabilities": "probability", "logits": "logit"}
_GOES_WITH = {"sd": "mean", "variance": "mean", "lower_means_event": "score", "confidence": "label", "means": "label"}
_WORKED_OUT = {
    "probability": "raw probability of the event",
    "logit": "raw log-odds of the event",
    "mean": "mean of the members",
    "quantiles": "median",
}
ONLY_THE_WINNER = (
    "With more than two classes, a label's confidence does not say how the others share the rest. Export every "
    "class's probability, and give them as `probabilities`"
)


class Prediction(Keys):
    """What the model said, in exactly one form."""

    probability: Text | None = None
    """The column with the probability of the event, from 0 to 1."""
    logit: Text | None = None
    """The column with the log-odds of the event."""
    score: Text | None = None
    """Any scale; higher means positive."""
    lower_means_event: bool | None = None
    """A lower `score` means positive, as with credit points."""
    label: Text | None = None
    """The column with the predicted one of two outcomes."""
    confidence: Text | None = None
    """The column with the probability of whichever `label` was predicted."""
    means: dict[Text, Text] | None = None
    """The outcome that each `label` stands for, where the model has names of its own."""
    positive: Text | None = None
    """The outcome that is the event. May be left out for 0/1 and true/false."""
    negative: Texts = ()
    """The outcomes that are no event, where there are several."""
    probabilities: ByClass | None = None
    """Class to column; or one column of lists, with `classes`."""
    logits: ByClass | None = None
    """Like `probabilities`. Log-probabilities are logits."""
    classes: _Names | None = None
    """The class of each place in a column of lists."""
    mean: Text | None = None
    """The column with the predicted amount."""
    sd: Text | None = None
    """The column with its standard deviation."""
    variance: Text | None = None
    """The column with its variance."""
    interval: Interval | None = None
    """The columns with the ends of an interval for the amount, with or without its `mean`."""
    quantiles: dict[float, Text] | None = Field(default=None, max_length=MAX_CLASSES)
    """Level to column."""
    members: _Names | None = None
    """The columns with the amounts that an ensemble's members predict."""

    @cached_property
    def key(self) -> str:
        """The form as it is written."""
        if self.interval and one_of(self, *_KEYS, required=False) in (None, "mean"):
            return "interval"
        return str(one_of(self, *_KEYS, "interval"))

    @property
    def form(self) -> str:
        """What it is read as: `probability`, `logit`, `score`, `probabilities`, `logits`, `mean` or `quantiles`."""
        return _OF_THE_EVENT[self.key] if self.list_column and self.positive else _READ_AS.get(self.key, self.key)

    @property
    def list_column(self) -> str | None:
        named = self.probabilities or self.logits
        return named if isinstance(named, str) else None

    @property
    def class_columns(self) -> dict[str, str]:
        named = self.probabilities or self.logits
        return named if isinstance(named, dict) else {}

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.classes or tuple(self.class_columns)

    @property
    def quantile_columns(self) -> dict[float, str]:
        """By level. The `mean` of an interval stands in for its median."""
        if not self.interval:
            return self.quantiles or {}
        tail, median = (1 - self.interval.level) / 2, {0.5: self.mean} if self.mean else {}
        return median | {round(tail, 15): self.interval.low, round(1 - tail, 15): self.interval.high}

    @cached_property
    def columns(self) -> tuple[str, ...]:
        if several := self.members or (self.class_columns or self.quantile_columns).values():
            return tuple(several)
        return tuple(filter(None, (self.confidence, getattr(self, self.key), self.sd, self.variance)))

    @property
    def point_name(self) -> str:
        """What a cut is on: its column, or else in words what is worked out from several."""
        return self.probability or self.logit or self.score or self.mean or _WORKED_OUT.get(self.form, "class")

    @property
    def as_one_column(self) -> Self:
        """For an event's prediction: the same on the same scale, if a column `point_name` held it."""
        return type(self).model_validate({self.form: self.point_name, "lower_means_event": self.lower_means_event})

    @field_validator("lower_means_event")
    @classmethod
    def _false_is_unset(cls, value: bool | None) -> bool | None:
        return value or None

    @field_validator("quantiles", mode="wrap")
    @classmethod
    def _each_level_once(cls, value: Any, convert: ValidatorFunctionWrapHandler) -> Any:
        levels = convert(value)
        if levels is not None and len(levels) < len(value):
            raise ValueError("one level is given twice")
        return levels

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if mistake := next(self._mistakes(), None):
            raise ValueError(mistake)
        return self

    def _mistakes(self) -> Iterator[str]:
        key = self.key
        one_of(self, "sd", "variance", "interval", required=False)
        for companion, own in _GOES_WITH.items():
            if getattr(self, companion) is not None and key != own:
                yield f"`{companion}` goes with `{own}`"
        if key == "label" and not self.confidence:
            yield "`label` needs its `confidence`. Without one, write the labels as 1 and 0, and give them as `score`"
        yield from self._mistakes_in_classes()
        if (self.positive or self.negative) and self.form not in ("probability", "logit", "score"):
            yield "`positive` and `negative` go with `probability`, `logit`, `score` or `label`"
        if not self.list_column and not isinstance(getattr(self, key), str) and len(self.columns) < 2:
            yield f"`{key}` needs at least two columns"
        if key in ("label", "interval", "members") and len(set(self.columns)) < len(self.columns):
            yield "one column is named twice"
        if not all(0 < level < 1 for level in self.quantile_columns):
            yield "quantile levels lie between 0 and 1: write 0.9, not 90"

    def _mistakes_in_classes(self) -> Iterator[str]:
        classes = list(map(label_key, self.classes or ()))
        if self.label and len(classes) > 2:
            yield ONLY_THE_WINNER
        if self.classes is not None and not self.list_column:
            yield "`classes` goes with one column of lists, named as `probabilities` or `logits`"
        if self.list_column and len(classes) < 2:
            yield f"for one column of lists, name its `classes` in order; else write `{self.key}: {{CLASS: COLUMN, …}}`"
        if self.list_column and self.positive and (len(classes) > 2 or label_key(self.positive) not in classes):
            yield "`positive` names one of exactly two `classes`"
