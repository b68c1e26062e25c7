"""Guess at the forecast of an amount: a mean, its spread, quantiles, an interval, or an ensemble's members."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.prose import quoted_list
from decision_lib.spec.columns import Prediction
from decision_lib.spec.limits import MAX_CLASSES
from decision_lib.wizard import vocabulary
from decision_lib.wizard.guess import Guess
from decision_lib.wizard.intervals import interval_guess, named_intervals, ordered
from decision_lib.wizard.korean import in_english
from decision_lib.wizard.sample import SampledColumn

_QUANTILE = re.compile(r"(?:(?:^|[\W_])(?:q|p|quantile|percentile)[\W_]?(?P<digits>\d{1,3})|(?P<share>0\.\d+))$", re.I)
_QUARTER = re.compile(r"q[\W_]?[1-4]$", re.I)
_NUMBERED = re.compile(r"(.*?)(\d{1,4})(\D*)")
_FEWEST_MEMBERS = 3
_OF_A_MEMBER = vocabulary.MEMBER | vocabulary.MEAN | {"prob", "proba", "probability", "logit"}
_OF_A_SPREAD = vocabulary.SD | vocabulary.VARIANCE


def amounts(
    outcome: SampledColumn, numbers: Sequence[SampledColumn], *, chosen: bool, only_outcome: bool
) -> Iterator[Guess]:
    intervals = list(named_intervals(outcome, numbers))
    ends = {column for guess in intervals for column in guess.used if column.name != guess.prediction.mean}
    rest = [column for column in numbers if column not in ends]
    ensembles = [guess for members in numbered_alike(rest) for guess in _ensemble(outcome, members)]
    rest = [column for column in rest if chosen or not any(column in guess.used for guess in ensembles)]
    found = [*intervals, *ensembles, *_quantiles(outcome, rest), *_means(outcome, rest, chosen)]
    if chosen and len(numbers) > 1 and not any(len(guess.used) == len(numbers) for guess in found):
        found += _unnamed(outcome, numbers)
    for guess in found:
        if only_outcome or outcome.words & vocabulary.OUTCOME or _tracks(outcome, _centre(guess)):
            yield guess


@cache
def quantile_level(name: str) -> float | None:
    """
    >>> [quantile_level(name) for name in ("q0.1", "P90", "demand_q025", "q5", "q975", "p_fail")]
    [0.1, 0.9, 0.025, 0.05, 0.975, None]
    """
    found = _QUANTILE.search(in_english(name).strip())
    return float(found["share"] or "0." + found["digits"].zfill(2)) if found else None


def _quantiles(outcome: SampledColumn, numbers: Sequence[SampledColumn]) -> Iterator[Guess]:
    quantiles = {level: column for column in numbers if (level := quantile_level(column.name))}
    if len(quantiles) > 1 and not all(_QUARTER.search(column.name) for column in quantiles.values()):
        used = tuple(quantiles[level] for level in sorted(quantiles, key=lambda level: abs(level - 0.5)))
        names = {level: quantiles[level].name for level in sorted(quantiles)}
        rising = ordered([quantiles[min(quantiles)], quantiles[max(quantiles)]])
        doubt = "" if rising else f"{quoted_list(names.values(), 4)} are taken as quantiles, but are not in order."
        yield Guess("amount", outcome, Prediction(quantiles=names), used, 5 if rising else 1, doubt)


def _means(outcome: SampledColumn, numbers: Sequence[SampledColumn], chosen: bool) -> Iterator[Guess]:
    spreads = [column for column in numbers if column.words & _OF_A_SPREAD]
    spreads = [column for column in spreads if column.is_never_negative]
    for mean in numbers:
        if mean not in spreads and (chosen or (mean.words & vocabulary.MEAN and not mean.words & vocabulary.BOUND)):
            yield _mean(outcome, mean, max(spreads, key=lambda column: len(column.words & mean.words), default=None))


def _mean(outcome: SampledColumn, mean: SampledColumn, spread: SampledColumn | None) -> Guess:
    if spread is None:
        return Guess("amount", outcome, Prediction(mean=mean.name), (mean,), 2)
    key = "variance" if spread.words & vocabulary.VARIANCE else "sd"
    return Guess("amount", outcome, Prediction.model_validate({"mean": mean.name, key: spread.name}), (mean, spread), 4)


def numbered_alike(numbers: Sequence[SampledColumn]) -> Iterator[list[SampledColumn]]:
    """Find columns such as m1, m2 and m3. Quantiles would be in order, and counted otherwise."""
    families: dict[tuple[str, str], dict[int, SampledColumn]] = {}
    for column in numbers:
        named = column.words & _OF_A_MEMBER and not column.words & vocabulary.EARLIER
        if named and (found := _NUMBERED.fullmatch(column.name)):
            families.setdefault((found[1], found[3]), {})[int(found[2])] = column
    for family in families.values():
        members = [family[number] for number in sorted(family)[:MAX_CLASSES]]
        if len(members) >= _FEWEST_MEMBERS and not (quantile_level(members[-1].name) and ordered(members)):
            yield members


def _ensemble(outcome: SampledColumn, members: Sequence[SampledColumn]) -> Iterator[Guess]:
    """Members miss the outcome by about as much as each other."""
    errors = [_error(outcome, member.numbers) for member in members]
    if max(errors) <= 4 * median(errors) and max(errors) <= 10 * min(errors):
        yield Guess("amount", outcome, Prediction(members=tuple(each.name for each in members)), tuple(members), 3.5)


def _unnamed(outcome: SampledColumn, chosen: Sequence[SampledColumn]) -> Iterator[Guess]:
    """Tell by their values what the columns are that the user has named."""
    low, *middle, high = rising = sorted(chosen, key=lambda column: column.cells.mean())
    between = _error(outcome, (low.numbers + high.numbers) / 2)
    if len(middle) < 2 and ordered(rising) and all(between < _error(outcome, end.numbers) for end in (low, high)):
        yield interval_guess(outcome, {None: (low, high)}, next(iter(middle), None))
    elif all(_tracks(outcome, column.numbers) for column in chosen):
        yield from () if ordered(rising) else _ensemble(outcome, chosen)
    elif not middle and chosen[1].is_never_negative and not chosen[1].words & vocabulary.BOUND:
        yield _mean(outcome, *chosen)


def _centre(guess: Guess) -> Floats:
    without_a_mean = guess.prediction.interval and not guess.prediction.mean
    return np.asarray(np.mean([each.numbers for each in guess.used[: 2 if without_a_mean else 1]], axis=0))


def _error(outcome: SampledColumn, forecast: Floats) -> float:
    squares = (outcome.numbers - forecast) ** 2
    return float(squares[known].mean()) if (known := ~np.isnan(squares)).any() else np.inf


def _tracks(outcome: SampledColumn, forecast: Floats) -> bool:
    """Return whether the forecast is nearer to a column than its own mean is."""
    return bool(_error(outcome, forecast) < outcome.cells[~np.isnan(forecast)].var(ddof=0))
