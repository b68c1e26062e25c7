"""The record's fields that hold sentences of ours, as against keys and users' text."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, TypeAlias, TypeVar, cast, get_args

from pydantic import WrapValidator

from decision_lib.core.said import Said
from decision_lib.core.value import Value

_Part = TypeVar("_Part")
_KEEPS_ITS_MAKING = WrapValidator(lambda text, check: text if isinstance(text, Said) else check(text))

Sentence: TypeAlias = Annotated[str, _KEEPS_ITS_MAKING]
"""It is English. `Record.phrases` has what it was made of."""


def with_sentences(part: _Part, change: Callable[[str], str]) -> _Part:
    """Return a part of a record in which every `Sentence`, at any depth, went through `change`."""
    changed: object = part
    if isinstance(part, str):
        changed = change(part)
    elif isinstance(part, tuple):
        changed = tuple(with_sentences(item, change) for item in part)
    elif isinstance(part, dict):
        changed = {key: with_sentences(item, change) for key, item in part.items()}
    elif isinstance(part, Value):
        changed = part.replace(**{name: with_sentences(getattr(part, name), change) for name in _worded(type(part))})
    return cast(_Part, changed)


@cache
def _worded(kind: type[Value]) -> list[str]:
    def holds_a_sentence(annotation: object) -> bool:
        if isinstance(annotation, type) and issubclass(annotation, Value):
            return annotation is not kind and bool(_worded(annotation))
        return annotation is _KEEPS_ITS_MAKING or any(map(holds_a_sentence, get_args(annotation)))

    return [name for name, field in kind.model_fields.items() if holds_a_sentence(field.rebuild_annotation())]
