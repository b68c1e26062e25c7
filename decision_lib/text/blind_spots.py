"""A slice in words, and as the lines of a spec."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import yaml

from decision_lib.core.prose import one_of
from decision_lib.core.said import tr
from decision_lib.record.blind_spots import BlindSpot, Extent, Where
from decision_lib.spec.fields import as_list
from decision_lib.text.words import Words

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBERS = {
    (True, False): "{column:quoted} is {min} or more",
    (False, True): "{column:quoted} is {max} or less",
    (True, True): "{column:quoted} is from {min} to {max}",
}
_DATES = _NUMBERS | {
    (True, False): "{column:quoted} is {min} or later",
    (False, True): "{column:quoted} is {max} or earlier",
}


def slice_in_words(where: Where, words: Words) -> str:
    """
    >>> slice_in_words({"heat": Extent(min=80), "site": ("c", "h")}, Words({"heat": "the temperature"}))
    'the temperature is 80 or more, and “site” is “c” or “h”'
    """
    conditions = (_condition(column, own, words) for column, own in where.items())
    return reduce(lambda first, second: tr("{first}, and {second}", first=first, second=second), conditions)


def _condition(column: str, condition: Extent | tuple[str, ...], words: Words) -> str:
    if not isinstance(condition, Extent):
        levels = one_of([f"“{level}”" for level in condition])
        return words.say("{column:quoted} is {level}", column=column, level=levels)
    dated = any(isinstance(own, str) for _, own in condition)
    limits = {
        key: words.say("{x:day}" if _DAY.fullmatch(str(own)) else "{x}" if dated else "{x:stated}", x=own)
        for key, own in condition
        if own is not None
    }
    if condition.min == condition.max:
        return words.say("{column:quoted} is {level}", column=column, level=limits["min"])
    return words.say((_DATES if dated else _NUMBERS)["min" in limits, "max" in limits], column=column, **limits)


def mending_lines(spots: Sequence[BlindSpot], settings: Mapping[str, Any]) -> str:
    """Return the keys of the spec that change, whole, so that each can take the place of the old one."""
    groups = [
        *map(_as_typed, settings["groups"] or ()),
        *(spot.model_dump(include={"name", "where"}) for spot in spots),
    ]
    by = [*as_list(settings["by"] or []), *(spot.name for spot in spots)]
    method = "auto" if settings["method"] == "none" else settings["method"]
    heading = "  groups:  # keep those that are listed already, and add:" if settings["groups"] is None else "  groups:"
    lines = ["columns:", heading, *(f"    - {_on_one_line(group)}" for group in groups)]
    lines.append(f"calibration: {_on_one_line({'method': method, 'by': by if by[1:] else by[0]})}")
    return "\n".join(lines + ["rule: bayes"] * (settings["rule"] in ("tuned", "current")))


def _as_typed(grouping: Sequence[Mapping[str, Any]]) -> object:
    parts = [part["column"] if part.keys() == {"column"} else part for part in grouping]
    return parts if parts[1:] else parts[0]


def _on_one_line(value: object) -> str:
    as_list_of_one = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**9)
    return as_list_of_one.strip()[1:-1]
