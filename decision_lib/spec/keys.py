"""Which keys a spec has, and where."""

from collections.abc import Iterator
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeAlias, Union, get_args, get_origin

from pydantic import BaseModel

from decision_lib.spec.coherence import Spec

KeyPath: TypeAlias = tuple[str | int, ...]


def alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for branch in get_args(annotation) for kind in alternatives(branch)]
    return [annotation]


def _fields(kind: Any) -> dict[str, Any]:
    is_model = get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)
    return {key: field.annotation for key, field in kind.model_fields.items()} if is_model else {}


def _items(kind: Any) -> list[Any]:
    """Return the types that a list or a mapping holds."""
    if get_origin(kind) is dict:
        return alternatives(get_args(kind)[1])
    return alternatives(get_args(kind)[0]) if get_origin(kind) in (tuple, list) else []


def follow(location: KeyPath) -> tuple[KeyPath, list[str]]:
    """Return the location of a pydantic error without the names of union branches, and the keys allowed there."""
    kinds: list[Any] = [Spec]
    path: list[str | int] = []
    for part in location:
        branches = [kind for kind in kinds if kind is not type(None)]
        if len(branches) > 1:
            kinds = [kind for kind in branches if _is_branch(kind, str(part))][:1] or branches[-1:]
        elif part != "[key]":
            path.append(part)
            kinds = [inner for kind in branches for inner in _items(kind) or alternatives(_fields(kind).get(str(part)))]
    return tuple(path), [key for kind in kinds for key in _fields(kind)]


def _is_branch(kind: Any, name: str) -> bool:
    fields = _fields(kind)
    return bool(fields) and (kind.__name__ in name or any(name in get_args(tag) for tag in fields.values()))


@cache
def homes() -> dict[str, tuple[str, ...]]:
    """Return for each known key the parts of the spec that have it; the top level is the empty name."""
    found: dict[str, tuple[str, ...]] = {}
    for key, home in dict.fromkeys(_keys_under(Spec, "")):
        found[key] = (*found.get(key, ()), home)
    return found


def _keys_under(annotation: Any, home: str) -> Iterator[tuple[str, str]]:
    for kind in alternatives(annotation):
        for item in _items(kind):
            yield from _keys_under(item, home)
        for key, inner in _fields(kind).items():
            yield key, home
            yield from _keys_under(inner, f"{home}.{key}".lstrip("."))
