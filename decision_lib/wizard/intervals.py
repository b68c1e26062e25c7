"""Guess at an interval from the names of its ends, such as yhat_lower and yhat_upper, or ETS-lo-95 and ETS-hi-95."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from decision_lib.core.prose import quoted
from decision_lib.spec.columns import Interval, Prediction
from decision_lib.wizard import vocabulary
from decision_lib.wizard.guess import Guess
from decision_lib.wizard.korean import in_english
from decision_lib.wizard.sample import SampledColumn

Ends: TypeAlias = Mapping[float | None, tuple[SampledColumn, SampledColumn]]  # by the level that their names give

_USUAL_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_PROPHET_LEVEL = 0.8
_MOSTLY = 0.9
_END = re.compile(rf"(?<![a-z])({'|'.join(sorted(vocabulary.BOUND))})(?:_?(?:bound|limit))?(?![a-z])")
_LEVEL = re.compile(r"(?<![\d.])(?:0\.[5-9]\d*|[5-9]\d(?:\.\d+)?)(?![\d.])")


@cache
def _parts(name: str) -> tuple[str, float | None, bool] | None:
    """Return what is bounded, at which level, and whether this is the lower end.

    >>> _parts("AutoARIMA-lo-95"), _parts("yhat_upper"), _parts("LowerBound"), _parts("flow")
    (('autoarima', 0.95, True), ('yhat', None, False), ('', None, True), None)
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", in_english(name)).casefold()
    if not (end := next(reversed(list(_END.finditer(name))), None)):
        return None
    rest = f"{name[: end.start()]} {name[end.end() :]}"
    stated = next(reversed(_LEVEL.findall(rest)), None)
    level = stated and float(stated + "e-2" * (float(stated) > 1))
    return _plain("".join(rest.rsplit(stated, 1)) if stated else rest), level or None, end[1] in vocabulary.LOWER


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", in_english(name).casefold())


def paired_ends(numbers: Sequence[SampledColumn]) -> dict[str, Ends]:
    """Return the intervals by what they bound."""
    ends = {parts: column for column in numbers if (parts := _parts(column.name))}
    found: dict[str, Ends] = {}
    for (stem, level, is_lower), low in ends.items():
        if is_lower and (high := ends.get((stem, level, False))) and ordered([low, high]):
            found[stem] = {**found.get(stem, {}), level: (low, high)}
    return found


def interval_columns(numbers: Sequence[SampledColumn]) -> list[SampledColumn]:
    """Return the ends of all intervals, and the columns that they are named after."""
    paired = paired_ends(numbers)
    ends = [column for by_level in paired.values() for pair in by_level.values() for column in pair]
    return [column for column in numbers if column in ends or _plain(column.name) in paired]


def named_intervals(outcome: SampledColumn, numbers: Sequence[SampledColumn]) -> Iterator[Guess]:
    paired = paired_ends(numbers)
    means = [column for column in numbers if column.words & vocabulary.MEAN and not _parts(column.name)]
    for stem, ends in paired.items():
        low, high = next(iter(ends.values()))
        if low.words & vocabulary.EXTREME and not low.words & vocabulary.MEAN:
            continue  # a day's least and greatest temperature
        namesakes = [column for column in numbers if _plain(column.name) == stem]
        middle = next((column for column in namesakes or means if ordered([low, column, high])), None)
        if _coverage(outcome, low, high) > 0.2 or low.words & vocabulary.MEAN:
            yield interval_guess(outcome, ends, middle, beside_a_mean=bool(means))


def interval_guess(
    outcome: SampledColumn, ends: Ends, middle: SampledColumn | None, *, beside_a_mean: bool = False
) -> Guess:
    by_level = {level: pair for level, pair in ends.items() if level}
    doubt, mean = "", middle and middle.name
    if not by_level:
        level, doubt = _unstated_level(outcome, *ends[None])
        by_level = {level: ends[None]}
    if len(by_level) == 1:
        [(level, (low, high))] = by_level.items()
        prediction = Prediction(mean=mean, interval=Interval(low=low.name, high=high.name, level=level))
    else:
        names = {0.5: mean} if mean else {}
        for level, (low, high) in by_level.items():
            names |= Prediction(interval=Interval(low=low.name, high=high.name, level=level)).quantile_columns
        prediction = Prediction(quantiles=dict(sorted(names.items())))
    used = (*([middle] if middle else []), *(column for pair in by_level.values() for column in pair))
    evidence = 5 + bool(middle.words & vocabulary.MEAN) if middle else 1.5 if beside_a_mean else 3
    of_one_case = 0.5 * bool(used[-1].words & vocabulary.OF_ONE_CASE)
    return Guess("amount", outcome, prediction, used, evidence + of_one_case, doubt)


def _unstated_level(outcome: SampledColumn, low: SampledColumn, high: SampledColumn) -> tuple[float, str]:
    held = _coverage(outcome, low, high)
    level, why = min(_USUAL_LEVELS, key=lambda level: abs(level - held)), f"since it holds {held:.0%} of the outcomes"
    if low.name == "yhat_lower":
        level, why = _PROPHET_LEVEL, "which is Prophet's default"
    return level, (
        f"The interval from {quoted(low.name)} to {quoted(high.name)} is taken to be meant for {level:.0%}, {why}. "
        "Give the model's own level with --level."
    )


def _coverage(outcome: SampledColumn, low: SampledColumn, high: SampledColumn) -> float:
    known = ~np.isnan(outcome.numbers + low.numbers + high.numbers)
    return float(outcome.cells.between(low.cells, high.cells).sum() / max(known.sum(), 1))


def ordered(columns: Sequence[SampledColumn]) -> bool:
    """Return whether each column is at most the next, in nearly all rows that have both."""
    gaps = [(high.cells - low.cells).dropna() for low, high in pairwise(columns)]
    return all((gap >= 0).mean() >= _MOSTLY for gap in gaps)
