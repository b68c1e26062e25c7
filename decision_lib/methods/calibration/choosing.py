"""The calibrators, and the choice among them."""

from dataclasses import dataclass, field, replace
from typing import Annotated, TypeAlias, get_args

import numpy as np
from pydantic import Field

from decision_lib.core.arrays import Floats, Hashes, Ints, Mask
from decision_lib.core.errors import InputError
from decision_lib.core.hashing import draw
from decision_lib.core.threads import in_threads
from decision_lib.methods.calibration.base import Method, Unchanged
from decision_lib.methods.calibration.continuous import Residual, Scale
from decision_lib.methods.calibration.counts import SmallCounts
from decision_lib.methods.calibration.few_events import cautious_platt
from decision_lib.methods.calibration.isotonic import Isotonic
from decision_lib.methods.calibration.logistic import Beta, Platt
from decision_lib.methods.calibration.losses import behind_the_best, first_as_good, log_loss, pinball_loss
from decision_lib.methods.calibration.multiclass import Dirichlet, Temperature, TemperatureBias
from decision_lib.methods.calibration.remap import Remap
from decision_lib.methods.forecasts.base import ContinuousForecast, Forecast
from decision_lib.methods.forecasts.classes import BinaryForecast, ClassForecast
from decision_lib.methods.forecasts.location_scale import LocationScale
from decision_lib.methods.forecasts.quantiles import QuantileForecast
from decision_lib.record.calibration import Candidate

FOLDS = 5
MOST_ROWS_TO_CHOOSE = 200_000
MOST_AMOUNTS_TO_CHOOSE = 20_000  # an amount says more than a class does
MOST_VALUES_TO_CHOOSE = 500_000  # rows times classes
FEWEST_TO_FIT = 5
FEWEST_TO_TRUST = 30

_OfClasses: TypeAlias = Platt | Beta | Isotonic | Temperature | TemperatureBias | Dirichlet
Calibrator: TypeAlias = Annotated[
    Unchanged | _OfClasses | Scale | Residual | SmallCounts | Remap, Field(discriminator="method")
]


def _name(method: type[Method]) -> str:
    return str(method.model_fields["method"].default)


METHODS: dict[str, type[Method]] = {_name(method): method for method in get_args(get_args(Calibrator)[0])}


@dataclass(frozen=True)
class Family:
    """What `auto` tries for one family of forecast."""

    candidates: tuple[type[Method], ...]  # in order of preference
    plain: type[Method]  # the one for a single group's few rows
    tolerance: float = 0.0  # in standard errors: how far behind the best a preferred candidate may be
    most_rows: int = MOST_ROWS_TO_CHOOSE


FAMILIES: dict[type[Forecast], Family] = {
    BinaryForecast: Family((Platt, Unchanged, Beta, Isotonic), Platt, 0.5),
    ClassForecast: Family((Unchanged, Temperature, TemperatureBias, Dirichlet), TemperatureBias, 1.0),
    LocationScale: Family((Unchanged, SmallCounts, Residual), Residual, 0.5, MOST_AMOUNTS_TO_CHOOSE),
    QuantileForecast: Family((Unchanged, Remap), Remap, 0.5, MOST_AMOUNTS_TO_CHOOSE),
}


@dataclass(frozen=True)
class Sample:
    """Labelled validation rows."""

    forecast: Forecast
    outcome: Floats
    weight: Floats
    units: Hashes
    partial: bool = False  # some rows were seen seldom or never, so the fit must reach from the others to them
    level: float | None = None  # of the quantile of an amount that the decision rests on, if one holds for all rows

    def take(self, index: Ints | Mask) -> "Sample":
        forecast, outcome = self.forecast.take(index), self.outcome[index]
        return replace(self, forecast=forecast, outcome=outcome, weight=self.weight[index], units=self.units[index])

    def fit(self, method: type[Method]) -> Method:
        return method.fit(self.forecast, self.outcome, self.weight)

    def loss(self, calibrator: Method) -> Floats:
        """Return each row's log loss, or for an amount its pinball loss."""
        forecast = calibrator.apply(self.forecast)
        if isinstance(forecast, ContinuousForecast):
            return pinball_loss(forecast, self.outcome, self.level)
        return log_loss(forecast, self.outcome)

    @property
    def information(self) -> int:
        """How many rows there are to learn from: for classes, those outside the commonest class."""
        outcome = self.outcome[self.weight > 0]
        outcome = outcome.clip(max=1) if isinstance(self.forecast, BinaryForecast) else outcome  # it may stand for more
        of_classes = isinstance(self.forecast, BinaryForecast | ClassForecast)
        return len(outcome) - int(np.bincount(outcome.astype(np.intp), minlength=1).max() if of_classes else 0)


@dataclass(frozen=True)
class Choice:
    calibrator: Method = field(default_factory=Unchanged)
    candidates: tuple[Candidate, ...] = ()
    chosen_on_rows: int | None = None


def choose_calibrator(method: str, sample: Sample) -> Choice:
    """Fit the named calibrator, or for `auto` the first of its family's that is about as good as the best.

    That is the first whose cross-validated loss L has L − L_best ≤ tolerance · se(L − L_best). The folds and the
    standard error keep a subject's rows together. With under `FEWEST_TO_FIT` rows of the rarer outcomes,
    probabilities get `cautious_platt` or no change; whatever else cannot be compared gets its family's plain one.

    Examples
    --------
    No smooth curve fits a risk that jumps:

    >>> p = np.linspace(0.01, 0.99, 2000)
    >>> y = (np.random.default_rng(0).random(2000) < np.where(p > 0.5, 0.9, 0.1)) * 1.0
    >>> sample = Sample(BinaryForecast(p, "probability"), y, np.ones(2000), np.arange(2000, dtype=np.uint64))
    >>> choose_calibrator("auto", sample).calibrator.method
    'isotonic'
    """
    family, usable_raw = FAMILIES[type(sample.forecast)], sample.forecast.is_distribution
    if method == "none":
        return Choice()
    if method == "auto" and usable_raw and sample.information < FEWEST_TO_FIT:
        if sample.information and isinstance(sample.forecast, BinaryForecast):
            return Choice(cautious_platt(sample.forecast, sample.outcome, sample.weight))
        return Choice()
    if not sample.information:
        raise InputError(
            f"calibration: `{method}` cannot be fitted, since all {len(sample.outcome):,} validation rows have the "
            "same outcome.\nGive validation rows with both outcomes, or audit today's rule with `calibration: none`."
        )
    if method != "auto":
        return Choice(sample.fit(METHODS[method]))
    if sample.information < FEWEST_TO_FIT:
        return Choice(sample.fit(family.plain))
    return _by_cross_validation(family, sample)


def _by_cross_validation(family: Family, sample: Sample) -> Choice:
    methods = [
        method
        for method in family.candidates
        if method.suits(sample.forecast, sample.outcome)
        and not (method is Isotonic and sample.partial)  # it follows a few heavy rows, and is flat beyond
    ]
    if isinstance(sample.forecast, ContinuousForecast) and not sample.forecast.spread.all():
        methods.sort(key=lambda method: method is Unchanged)  # it promises certainty, and gets no benefit of the doubt
    width = sample.forecast.value.shape[1] if isinstance(sample.forecast, ClassForecast) else 1
    most = min(family.most_rows, max(MOST_VALUES_TO_CHOOSE // width, 5000))
    tried = sample.take(draw(sample.units, "choice") < most / len(sample.outcome))
    fold = (draw(tried.units, "calibration folds") * FOLDS).astype(int)
    folds = [(tried.take(fold != k), tried.take(fold == k)) for k in np.unique(fold)]
    if len(folds) < 2 or not all(fitted.information for fitted, _ in folds):  # too few subjects to hold any out
        return Choice(sample.fit(family.plain))
    means, errors = _compare(methods, folds)
    candidates = tuple(
        Candidate(method=_name(method), loss=mean, standard_error=error)
        for method, mean, error in zip(methods, means, errors, strict=True)
    )
    sampled = len(tried.outcome) if len(tried.outcome) < len(sample.outcome) else None
    return Choice(sample.fit(methods[first_as_good(means, errors, family.tolerance)]), candidates, sampled)


def _compare(methods: list[type[Method]], folds: list[tuple[Sample, Sample]]) -> tuple[Floats, Floats]:
    """Return each method's held-out loss, and the paired standard error of its distance from the best."""

    def held_out(fold: tuple[Sample, Sample]) -> list[Floats]:
        fitted, held = fold
        return [held.loss(fitted.fit(method)) for method in methods]

    losses = np.hstack(list(in_threads(held_out, folds)))
    _, units = np.unique(np.concatenate([held.units for _, held in folds]), return_inverse=True)
    return behind_the_best(losses, np.concatenate([held.weight for _, held in folds]), units)
