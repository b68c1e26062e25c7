"""The base of everything that is checked once, never changed, and stored as JSON."""

import json
from pathlib import Path
from typing import Any, ClassVar, Self, cast

from pydantic import BaseModel, ConfigDict, ValidationError

from decision_lib.errors import InputError


class Value(BaseModel):
    # Schemas are built on first use, which keeps imports quick. A cut may be infinite, and JSON has no such number.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="strings", use_attribute_docstrings=True
    )

    def __eq__(self, other: object) -> bool:
        """Compare fields alone. Pydantic would also compare cached properties, which may be arrays."""
        return type(self) is type(other) and all(
            getattr(self, name) == getattr(other, name) for name in type(self).model_fields
        )

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other fields. Unlike `model_copy`, it inherits no cached property."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return cast(Self, type(self).model_construct(self.model_fields_set | changes.keys(), **fields | changes))


class Stored(Value):
    """A value with a file of its own, which carries a format number."""

    NOUN: ClassVar[str]
    NEWEST_FORMAT: ClassVar[int] = 1

    format: int = 1

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"{path}: cannot read the {cls.NOUN} ({error.strerror}).") from None
        return cls.from_json(content, str(path))

    @classmethod
    def from_json(cls, content: str | bytes, place: str) -> Self:
        try:
            fields = json.loads(content)
            newer = fields["format"] > cls.NEWEST_FORMAT
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{place}: this is not a {cls.NOUN} written by decision-audit.") from None
        if newer:
            raise InputError(
                f"{place}: this {cls.NOUN} has format {fields['format']}, and this version reads up to "
                f"{cls.NEWEST_FORMAT}. Upgrade decision-audit."
            )
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            raise InputError(f"{place}: this is not a whole {cls.NOUN} ({key}: {first['msg']}).") from None
