"""Filling in a message, in the language that is being written, so that the text remembers what it was made of."""

from collections.abc import Callable, Mapping
from functools import cache
from string import Formatter
from typing import Any, TypeAlias

from decision_lib.core.language import spoken
from decision_lib.core.particles import with_particle

Formats: TypeAlias = Mapping[str, Callable[..., str]]

_JOINED = "{parts:joined}"
FORMATS: Formats = {"joined": " ".join, "commas": ", ".join, "semicolons": "; ".join}


class Said(str):
    """A text with its English message and the values in it. A record keeps those, to say it again in another language.

    Python's string operations return plain text, which has forgotten them: combine texts with `joined` or a message.
    """

    message: str
    plural: str | None
    values: dict[str, object]


def fill(message: str, plural: str | None, value_of: Callable[[str], Any], formats: Formats) -> Said:
    """After a colon, a placeholder names one of `formats` or of Python's own. Several are applied in turn."""
    text, used = "", {"n": value_of("n")} if plural else {}
    for literal, name, ways in parts_of(spoken().wording(message, plural, used.get("n", 1))):
        text += with_particle(text, literal)
        if name is not None:
            value = used[name] = value_of(name)
            for way in ways:
                value = _written(value, way, formats)
            text += value
    said = Said(text)
    said.message, said.plural, said.values = message, plural, used
    return said


@cache
def parts_of(message: str) -> list[tuple[str, str | None, list[str]]]:
    """Return each stretch of literal text, with the name and the formats of the placeholder that follows it."""
    return [(literal, name, (ways or "").split(":")) for literal, name, ways, _ in Formatter().parse(message)]


def _written(value: object, way: str, formats: Formats) -> str:
    name, *digits = way.split(".")
    if name in formats:
        return formats[name](value, *map(int, digits))
    return spoken().digits(format(value, way)) if isinstance(value, int | float) else format(value, way)


def tr(message: str, /, **values: object) -> str:
    """Translate a label, or a message that needs none of a spec's own words. Users' text enters only as a value.

    >>> tr("{n:,} more: {who}", n=1200, who="{x}")
    '1,200 more: {x}'
    """
    return fill(message, None, values.__getitem__, FORMATS)


def tr_counted(one: str, many: str, n: int, /, **values: object) -> str:
    """Like `tr`, in the form that the count `{n}` calls for."""
    return fill(one, many, (values | {"n": n}).__getitem__, FORMATS)


def joined(*sentences: str | None) -> str:
    first, *others = [sentence for sentence in sentences if sentence] or [""]
    return tr(_JOINED, parts=(first, *others)) if others else first
