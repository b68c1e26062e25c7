"""The base of everything that is checked once, never changed, and stored as JSON."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, cast

from pydantic import BaseModel, ConfigDict, ValidationError

from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError, NewerFormat


class Value(BaseModel):
    # Schemas are built on first use, which keeps imports quick. A cut may be infinite, and JSON has no such number.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="strings", ignored_types=(cached_property,)
    )

    def __eq__(self, other: object) -> bool:
        """Compare fields alone. Pydantic would also compare cached properties, which may be arrays."""
        return type(self) is type(other) and all(
            getattr(self, name) == getattr(other, name) for name in type(self).model_fields
        )

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other fields. It inherits no cached property."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return cast(Self, type(self).model_construct(self.model_fields_set | changes.keys(), **fields | changes))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic's own would keep the cached properties of the old fields."""
        return self.replace(**update or {})


class Keys(Value):
    """A part of the spec. Its fields' docstrings reach its JSON Schema, which costs a parse of its source."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Stored(Value):
    """A value with a file of its own, which carries a format number."""

    NOUN: ClassVar[str]
    NEWEST_FORMAT: ClassVar[int] = 1

    format: int = 1

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Show the plain fields alone. All of them would fill a notebook."""
        return (
            (name, value) for name, value in self if isinstance(value, str | int) and name in type(self).model_fields
        )

    def to_json(self) -> str:
        """Return it as JSON of the newest format."""
        return self.model_dump_json(indent=1) + "\n"

    @cached_property
    def content(self) -> bytes:
        """The bytes of its file: those that were loaded, whatever their layout, or else those of `to_json`."""
        return self.to_json().encode()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def save(self, path: str | Path) -> None:
        """Write the file. One that was loaded is copied byte for byte, so it keeps its hash."""
        Path(path).write_bytes(self.content)

    @classmethod
    def migrated(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Return a file's fields as the newest format lays them out."""
        return fields

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file of this or any earlier format. Raise `InputError` if it is damaged, or of a newer one."""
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
            raise NewerFormat(
                f"{place}: this {cls.NOUN} has format {fields['format']}, and this version reads up to "
                f"{cls.NEWEST_FORMAT}. Upgrade decision-audit."
            )
        try:
            stored = cls.model_validate(cls.migrated(fields))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            raise InputError(f"{place}: this is not a whole {cls.NOUN} ({key}: {first['msg']}).") from None
        vars(stored)["content"] = content.encode() if isinstance(content, str) else content
        return stored
