"""From the arguments of a call to a spec and its frames."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from decision_lib.core.errors import InputError
from decision_lib.loading.sources import ROLES
from decision_lib.spec import Spec
from decision_lib.spec.data import Data
from decision_lib.spec.loading import load_spec
from decision_lib.tables.frames import as_pandas, is_frame

UNNAMED = "model"


def spec_and_frames(
    first: object, keys: Mapping[str, Any], by_role: Mapping[str, object]
) -> tuple[Spec, dict[str, pd.DataFrame]]:
    """`first` is a spec, one table, or None. A frame may also stand under `data`, where a path would."""
    given = [(role, frame) for role, frame in by_role.items() if frame is not None]
    if is_frame(first):
        given.append(("table", first))
    elif not isinstance(first, str | Path | Mapping | Spec | None):
        raise InputError(
            f"audit: the first argument is a spec, its path, or a frame, and got {type(first).__name__}.\n"
            "For a fitted model, call `audit_model(model, X, y, decision=…)`."
        )
    stated = first if isinstance(first, str | Path | Spec) else {"name": UNNAMED}
    keys = {**first, **keys} if isinstance(first, Mapping) else dict(keys)
    if keys.get("data") is not None:
        keys["data"], within = _without_frames(keys["data"], one_table=any(role == "table" for role, _ in given))
        given += within.items()
    frames: dict[str, pd.DataFrame] = {}
    for role, frame in given:
        if role in frames:
            raise InputError(f"audit: the {role} frame is given twice.\nKeep one of them.")
        frames[role] = as_pandas(frame, f"the {role} frame")
    return load_spec(stated, keys), frames


def _without_frames(data: Any, one_table: bool) -> tuple[Any, dict[str, object]]:
    """Take the frames out of `data`, and leave what it says of them, such as `where`."""
    if is_frame(data):
        data = {"table": data}
    if not isinstance(data, dict):
        return data, {}
    bare = one_table and not data.keys() & {"table", "validation", "test", "path", "query"}
    if bare or is_frame(data.get("path")):  # one table's keys may stand directly under `data`
        own = {key: value for key, value in data.items() if key in Data.model_fields}
        data = own | {"table": {key: value for key, value in data.items() if key not in own}}
    data, frames = dict(data), {}
    for role in ROLES:
        source = {"path": data[role]} if is_frame(data.get(role)) else data.get(role)
        if isinstance(source, dict) and is_frame(source.get("path")):
            frames[role], data[role] = source["path"], source | {"path": None}
    return data, frames


def check_keywords(call: str, keys: Collection[str], own: Collection[str]) -> None:
    """Refuse a misspelling of the call's `own` keywords. The spec names those of its keys."""
    for key in (key for key in keys if key not in Spec.model_fields):
        for nearest in get_close_matches(key, [*own, *Spec.model_fields], n=1, cutoff=0.7):
            if nearest in own:
                raise InputError(f"{call}: there is no keyword `{key}`; did you mean `{nearest}`?")
