"""The summary of the validation rows that a policy carries, and that drift is measured against."""

from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.cached import cached_property
from decision_lib.core.value import Value
from decision_lib.core.wide import thinned
from decision_lib.methods.drift.levels import Shares
from decision_lib.methods.drift.novelty import Novelty
from decision_lib.methods.drift.numbers import KNOTS, Quantiles
from decision_lib.methods.drift.observed import EffectiveUnits, Observed, outcome_worth
from decision_lib.methods.drift.worth import Bands
from decision_lib.tables.batch import Labels


class Banded(Value):
    """The prediction or the outcome. The tuples hold `Bands.sums`, each over the weight of all rows."""

    column: Quantiles | Shares
    share: tuple[float, ...]
    labelled: tuple[float, ...]
    cost: tuple[float, ...]
    expected_cost: tuple[float, ...]

    @classmethod
    def learn(cls, values: Floats | Labels, rows: Observed) -> Self:
        column = (
            Shares.learn(values, rows.weight) if isinstance(values, Labels) else Quantiles.learn(values, rows.weight)
        )
        share, labelled, cost, expected_cost = (Bands(column).sums(values, rows) / rows.weight_of()).tolist()
        return cls(column=column, share=share, labelled=labelled, cost=cost, expected_cost=expected_cost)

    @cached_property
    def bands(self) -> Bands:
        return Bands(self.column)

    def sums(self) -> Floats:
        return np.array([self.share, self.labelled, self.cost, self.expected_cost])


class Contrast(Value):
    """How the positive rows differ from the negative ones."""

    bands: tuple[float, ...]
    """In their share of each band of the prediction."""
    cost: float


class FlagRate(Value):
    rate: float
    """The chance rate, or the validation rows' own rate where that is higher."""
    units: float
    """How many it was measured on."""


class DriftReference(Value):
    rows: int
    units: float
    """The effective number of subjects, or else of rows."""
    numeric: dict[str, Quantiles]
    categorical: dict[str, Shares]
    groups: dict[str, Shares]
    prediction: Banded
    outcome: Banded
    positive: str | None
    """Of two classes, the one whose share is the outcome rate."""
    contrast: Contrast | None
    expected_cost: Quantiles | None
    cost_scale: float
    expected_cost_scale: float
    """Mean absolute costs: gains and losses may cancel, and a share of their mean would then say nothing."""
    flags: FlagRate | None
    outcome_worth: float = 1.0
    """What a unit is worth as evidence on the outcome, where some stand for others."""
    dates: tuple[str, ...] = ()
    """The numeric columns that hold days since 1970."""
    novelty: dict[str, Novelty] = {}
    """Of each column of labels."""


def learn_reference(
    validation: Observed, *, chance_rate: float | None, chance_units: int | None = None
) -> DriftReference:
    """Summarise the validation rows, for a `DriftTally` to count later rows against.

    Parameters
    ----------
    validation
        A numeric column is kept as up to 512 quantiles, and a column of labels as each level's share.
    chance_rate, chance_units
        The share of rows that the domain flags by chance, and how many units that was measured on; None without one.
    """
    units, weight, expected = EffectiveUnits(), validation.weight, validation.expected_cost
    units.add(validation)
    classes = validation.outcome.levels if isinstance(validation.outcome, Labels) else ()
    prediction, known = Banded.learn(validation.prediction, validation), validation.known
    knots = thinned(KNOTS, len(validation.numeric))
    return DriftReference(
        rows=len(validation),
        units=units.result(),
        numeric={name: Quantiles.learn(values, weight, knots) for name, values in validation.numeric.items()},
        categorical={name: Shares.learn(labels, weight) for name, labels in validation.categorical.items()},
        groups={name: Shares.learn(labels, weight) for name, labels in validation.groups.items()},
        prediction=prediction,
        outcome=Banded.learn(known.outcome, known),
        positive=classes[1] if len(classes) == 2 else None,
        contrast=_contrast(known, prediction.bands),
        expected_cost=None if expected is None else Quantiles.learn(expected, weight),
        cost_scale=_mean_absolute(known.cost, known.weight),
        expected_cost_scale=0 if expected is None else _mean_absolute(expected, weight),
        flags=_flag_rate(validation, units.result(), chance_rate, chance_units),
        outcome_worth=outcome_worth(validation.by_state),
        dates=validation.dates,
        novelty={name: Novelty.learn(labels, weight, validation.subject) for name, labels in validation.labels.items()},
    )


def _contrast(rows: Observed, bands: Bands) -> Contrast | None:
    if not (bands.ordered and isinstance(rows.outcome, Labels) and len(rows.outcome.levels) == 2):
        return None
    band, known = bands.of(rows.prediction), ~np.isnan(rows.cost)
    weights = [
        (known & (rows.outcome.codes == code)) * (1.0 if rows.weight is None else rows.weight) for code in (0, 1)
    ]
    if not all(weight.any() for weight in weights):
        return None
    towards = weights[1] / weights[1].sum() - weights[0] / weights[0].sum()
    return Contrast(bands=np.bincount(band, towards, bands.size).tolist(), cost=np.nansum(towards * rows.cost))


def _mean_absolute(costs: Floats, weight: Floats | None) -> float:
    known = ~np.isnan(costs) if weight is None else ~np.isnan(costs) * weight
    return float(np.nansum(np.abs(costs) * known) / (known.sum() or 1))


def _flag_rate(validation: Observed, units: float, chance: float | None, chance_units: int | None) -> FlagRate | None:
    if chance is None:
        return None
    own = 0 if validation.outside is None else validation.weight_of(validation.outside) / validation.weight_of()
    # Rows that were already outside at validation, beyond a declared range say, are no news.
    if own >= chance:
        return FlagRate(rate=own, units=units)
    return FlagRate(rate=chance, units=min(chance_units or units / 2, units))
