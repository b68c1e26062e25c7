"""Guess what the columns are that are neither the prediction nor the outcome."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from decision_lib.tables.looks import dressed_amount
from decision_lib.tables.numbers import looks_like_number
from decision_lib.wizard import vocabulary
from decision_lib.wizard.sample import SampledColumn

_FEW_LEVELS = 20
_MOST_CATEGORIES = 50
_MOST_GROUPS = 5
_MOST_FEATURES = 30
# How caret, tidymodels and mlr3 name a case in their resampled predictions, and the resample.
_CASE_NUMBER = re.compile(r"\.row|row[ _.]?(index|idx|ids)", re.I)
_RESAMPLE = re.compile(r"((fold|rep|repeat|resample|bootstrap)[\W_]?\d+[\W_]?)+", re.I)


def split_column(columns: Sequence[SampledColumn]) -> SampledColumn | None:
    """Return the column that says which rows the model was trained, validated or tested on."""
    parts = vocabulary.TRAINING | vocabulary.VALIDATION | vocabulary.TEST
    return next((each for each in columns if 1 < each.variety <= _FEW_LEVELS and each.levels.keys() <= parts), None)


def logged_actions(columns: Sequence[SampledColumn]) -> SampledColumn | None:
    """Return the column that may hold today's decisions. One with few labels is likelier than `decision_id`."""
    named = [each for each in columns if each.words & vocabulary.ACTION and not each.is_time]
    few = [each for each in columns if 1 < each.variety <= _FEW_LEVELS]
    named += [each for each in few if each.levels.keys() <= vocabulary.ACTION_LABELS]
    return min(named, key=lambda each: each.variety > _FEW_LEVELS, default=None)


def chance_column(columns: Sequence[SampledColumn]) -> SampledColumn | None:
    """Return the `chance_seen` that a policy with a holdout writes."""
    return next((each for each in columns if each.words == vocabulary.CHANCE_SEEN and each.holds_shares), None)


def other_roles(columns: Sequence[SampledColumn]) -> dict[str, Any]:
    """Return the keys under `columns`, as a user would write them."""
    outputs = vocabulary.FROM_THE_MODEL | vocabulary.ACTION
    rest = [each for each in columns if (not each.words & outputs or _is_identifier(each)) and not each.is_list]
    rest = [each for each in rest if not _names_resamples(each)]
    rest += [each for each in columns if each.is_time and each.words & vocabulary.FROM_THE_MODEL]  # prediction_date
    roles: dict[str, Any] = {}
    for role, fits in _SINGLE_ROLES.items():
        if matches := [column for column in rest if fits(column)]:
            roles[role] = (min(matches, key=_narrowness) if role == "subject" else matches[0]).name
            rest = [column for column in rest if column not in matches]
    groups = sorted(filter(_is_group, rest), key=lambda column: not column.words & (vocabulary.GROUP | {"age"}))
    features = list(filter(_is_feature, rest))
    roles["groups"] = [_grouping(column) for column in groups[:_MOST_GROUPS]]
    roles["features"] = [_feature(column) for column in features[:_MOST_FEATURES]]
    return {role: names for role, names in roles.items() if names}


def _names_resamples(column: SampledColumn) -> bool:
    return not column.is_number and all(_RESAMPLE.fullmatch(str(cell)) for cell in column.cells.dropna().unique())


def _numbers_cases(column: SampledColumn) -> bool:
    return _CASE_NUMBER.fullmatch(column.name) is not None


def _narrowness(column: SampledColumn) -> tuple[bool, bool]:
    """A patient's rows include the repeats of each."""
    return not column.words & vocabulary.SUBJECT, _numbers_cases(column)


def _is_identifier(column: SampledColumn) -> bool:
    named = column.words & vocabulary.ID or (column.words and column.words <= vocabulary.SUBJECT)
    named = named or _numbers_cases(column)
    return bool(named) and not column.is_time and not column.holds_fractions and column.variety > _FEW_LEVELS


def _is_id(column: SampledColumn) -> bool:
    if column.variety < len(column.cells) or column.is_time or column.holds_fractions:
        return False
    return _is_identifier(column) or (
        column.variety > 50 and (not column.is_number or column.cells.is_monotonic_increasing)
    )


def _is_subject(column: SampledColumn) -> bool:
    """Whatever has a key that repeats: a patient, a pump, a series. The key of an action or a model is none."""
    others = vocabulary.ACTION | vocabulary.FROM_THE_MODEL | {"model"}
    named = column.words & vocabulary.SUBJECT or (column.words & vocabulary.KEY and not column.words & others)
    return _is_identifier(column) and bool(named or _numbers_cases(column)) and column.variety < column.cells.count()


def _is_version(column: SampledColumn) -> bool:
    return column.words == {"model", "version"}


_SINGLE_ROLES: dict[str, Callable[[SampledColumn], bool]] = {
    "id": _is_id,
    "subject": _is_subject,
    "time": lambda column: column.is_time,
    "weight": lambda column: column.words in ({"sample", "weight"}, {"case", "weight"}),
    "model_version": _is_version,
}


def _is_group(column: SampledColumn) -> bool:
    if column.is_number and column.words == {"age"}:
        return column.variety > 1
    named = not column.is_number or bool(column.words & vocabulary.GROUP)
    return named and 1 < column.variety <= min(_FEW_LEVELS, len(column.cells) / 2)


def _is_feature(column: SampledColumn) -> bool:
    if column.is_number:
        is_key = _is_identifier(column) and column.words & vocabulary.KEY
        return column.variety > 1 and not is_key and not np.isinf(column.numbers).any()
    return 1 < column.variety <= _MOST_CATEGORIES and not dressed_amount(list(column.levels.values()))


def _feature(column: SampledColumn) -> str | dict[str, Any]:
    """The audit takes a column with any number in it for an amount, unless it is told otherwise."""
    if column.is_number:
        named = column.words & (vocabulary.GROUP | vocabulary.CODE | vocabulary.KEY)
        is_code = bool(named) and not column.holds_fractions and column.variety <= _MOST_CATEGORIES
    else:
        is_code = any(map(looks_like_number, column.levels.values()))
    return {"column": column.name, "categorical": True} if is_code else column.name


def _grouping(column: SampledColumn) -> str | dict[str, Any]:
    if column.variety <= _FEW_LEVELS:
        return column.name
    thirds = np.unique(np.nanquantile(column.cells.to_numpy(float), [1 / 3, 2 / 3]).round())
    return {"column": column.name, "bins": thirds.astype(int).tolist()}
