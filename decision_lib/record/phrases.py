"""What the record's sentences were made of, so that they can be said again in another language."""

from __future__ import annotations

import math
from datetime import date
from numbers import Integral, Real
from typing import Any, TypeAlias

from pydantic import Field

from decision_lib.core.said import Said
from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, GroupName

_Plain: TypeAlias = int | float | str | Estimate | GroupName | None


class Phrase(Value):
    """A message of the catalogue, and the values of its placeholders."""

    message: str
    plural: str | None = Field(default=None, exclude_if=lambda plural: plural is None)
    values: dict[str, _Plain | Phrase | tuple[_Plain | Phrase, ...]] = Field(
        default={}, exclude_if=lambda values: not values
    )

    @staticmethod
    def of(said: Said) -> Phrase:
        values = {name: _stated(value) for name, value in said.values.items()}
        return Phrase(message=said.message, plural=said.plural, values=values)


def _stated(value: object) -> Any:
    match value:
        case Said():
            return Phrase.of(value)
        case tuple() | list():
            return tuple(map(_stated, value))
        case GroupName():
            return GroupName(by=value.by, level=value.level)
        case date():
            return value.isoformat()
        case Integral():
            return int(value)
        case Real():
            return float(value) if math.isfinite(value) else None
    return value
