"""A slice in words, and as the lines of a spec."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from decision_lib.record.blind_spots import BlindSpot, Extent, Where
from decision_lib.spec.fields import as_list
from decision_lib.text.numerals import stated
from decision_lib.text.words import Words

_NUMBERS = {
    (True, False): "{column} is {min} or more",
    (False, True): "{column} is {max} or less",
    (True, True): "{column} is from {min} to {max}",
}
_DATES = _NUMBERS | {(True, False): "{column} is {min} or later", (False, True): "{column} is {max} or earlier"}


def slice_in_words(where: Where, words: Words) -> str:
    """
    >>> slice_in_words({"heat": Extent(min=80), "site": ("c", "h")}, Words({"heat": "the temperature"}))
    'the temperature is 80 or more, and “site” is “c” or “h”'
    """
    return ", and ".join(_condition(words.quoted(column), own, words) for column, own in where.items())


def _condition(column: str, condition: Extent | tuple[str, ...], words: Words) -> str:
    if isinstance(condition, Extent):
        limits = {key: own if isinstance(own, str) else stated(own) for key, own in condition if own is not None}
        forms = _DATES if any(isinstance(own, str) for _, own in condition) else _NUMBERS
        if condition.min == condition.max:
            return words.say("{column} is {min}", column=column, **limits)
        return words.say(forms["min" in limits, "max" in limits], column=column, **limits)
    *others, last = (f"“{level}”" for level in condition)
    one_of = "{column} is {others} or {last}" if others else "{column} is {last}"
    return words.say(one_of, column=column, others=", ".join(others), last=last)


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
