"""`X` in all its forms: as the model takes it, and as columns beside which others can stand."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from decision_lib.core.arrays import Ints
from decision_lib.core.errors import InputError
from decision_lib.core.prose import counted, quoted, quoted_list
from decision_lib.spec.limits import MAX_FEATURES
from decision_lib.tables import MAX_LEVELS
from decision_lib.tables.frames import as_pandas, is_frame
from decision_lib.tables.looks import FEW_LEVELS, FIRST_CELLS, look_like_dates

_WIDEST_SPARSE = 200  # columns; a wider matrix holds words or codes, and may not fit in memory once it is dense


@dataclass(frozen=True)
class ModelInputs:
    """The columns that a model takes, in its order. Texts, images and very wide arrays count as having none."""

    names: tuple[str, ...]
    by_name: bool  # the model knows them
    made_up: bool  # nobody gave them

    @classmethod
    def of(cls, model: Any, X: Any, other_uses: Collection[str]) -> Self:
        """`other_uses` are the names that the spec mentions, which explain columns that the model has no room for."""
        if names := _names_known_to(model):
            return cls(names, by_name=True, made_up=False)
        if not is_frame(X):
            shape = X.shape if hasattr(X, "shape") else np.asarray(X, object).shape
            few = len(shape) == 2 and shape[1] <= (_WIDEST_SPARSE if sparse.issparse(X) else MAX_FEATURES)
            return cls(tuple(f"x{place}" for place in range(shape[1] if few else 0)), by_name=False, made_up=True)
        names = tuple(map(str, as_pandas(X).columns))
        if (count := getattr(model, "n_features_in_", None) or len(names)) == len(names):
            return cls(names, by_name=False, made_up=False)
        if len(rest := tuple(name for name in names if name not in other_uses)) != count:
            raise InputError(
                f"X: it has {counted(len(names), 'column')}, and the model takes {count:,}, whose names it does not "
                "know.\nGive only those as X, in the order of training, and the others as `extra`."
            )
        return cls(rest, by_name=False, made_up=False)

    def read(self, X: Any) -> tuple[Any, pd.DataFrame]:
        """Return what to give the model, and all of the columns of `X`."""
        if not is_frame(X):
            frame = self._array_as_frame(X)
            return frame if self.by_name else X, frame
        frame = as_pandas(X)
        own = {str(name): name for name in frame.columns}
        frame = frame.rename(columns=str)
        if absent := [name for name in self.names if name not in own]:
            if self.made_up and len(own) == len(self.names):
                return X, frame.set_axis(self.names, axis="columns")
            raise InputError(
                f"X: the model takes {quoted_list(absent)}, which X lacks.\nIt has {quoted_list(own, 30)}."
            )
        taken = [own[name] for name in self.names or own]
        if isinstance(X, pa.Table | pa.RecordBatch):
            return X.select(taken).to_pandas(), frame
        return X[taken], frame

    def _array_as_frame(self, X: Any) -> pd.DataFrame:
        index = X.index if isinstance(X, pd.Series) else pd.RangeIndex(X.shape[0] if hasattr(X, "shape") else len(X))
        if not self.names:
            return pd.DataFrame(index=index)
        cells = X.toarray() if sparse.issparse(X) else X if isinstance(X, np.ndarray) else np.asarray(X, object)
        if cells.shape[1:] != (len(self.names),):
            raise InputError(
                f"X: its shape is {cells.shape}, and the model takes {counted(len(self.names), 'column')}.\n"
                "Give X as rows of only those, even for one row, and any others as `extra`."
            )
        return pd.DataFrame(cells, index=index, columns=list(self.names)).infer_objects()


def _names_known_to(model: Any) -> tuple[str, ...]:
    names = tuple(map(str, getattr(model, "feature_names_in_", ())))
    unnamed = tuple(f"Column_{place}" for place in range(len(names)))  # as LightGBM calls those of an array
    return () if names == unnamed else names


def collected(X: Any) -> Any:
    """Return a lazy frame's rows, which a second query might give in another order."""
    if isinstance(X, str | Mapping) or not (is_frame(X) or hasattr(X, "__len__")):
        raise InputError(
            f"X: expected a frame, an array or a list of rows, and got {type(X).__name__}.\n"
            "The call is `audit_model(model, X, y, decision=…)`. To decide one row, give `pandas.DataFrame([row])`."
        )
    return X.collect() if is_frame(X) and not hasattr(X, "shape") else X


def some_rows(taken: Any, positions: Ints) -> Any:
    """Return rows of a model's inputs, in the same form."""
    if isinstance(taken, list | tuple):
        return [taken[position] for position in positions]
    return (taken.tocsr() if sparse.issparse(taken) else getattr(taken, "iloc", taken))[positions]


def name_of(given: object) -> str | None:
    name = given.columns[0] if isinstance(given, pd.DataFrame) and given.shape[1] == 1 else getattr(given, "name", None)
    return name if isinstance(name, str) and name.strip() else None


@dataclass(frozen=True)
class Beside:
    """Columns that are given beside `X`."""

    argument: str
    frame: pd.DataFrame
    indexed: bool  # by the user, so that it must agree with the others

    @classmethod
    def table(cls, argument: str, given: Any) -> Self:
        """Of a frame, or a named series."""
        if isinstance(given, pd.Series):
            given = given.to_frame()
        return cls(argument, as_pandas(given, argument).rename(columns=str), isinstance(given, pd.DataFrame))

    @classmethod
    def column(cls, argument: str, name: str, given: Any) -> Self:
        if hasattr(given, "to_arrow") and not is_frame(given):  # a series of Polars
            given = given.to_arrow()
        if isinstance(given, pa.Array | pa.ChunkedArray):
            given = pa.table({name: given})
        if is_frame(given) or isinstance(given, pd.Series):
            own = cls.table(argument, given)
        else:  # a list's own types are kept, where NumPy would spell a number as text, or round a long id
            cells = given if hasattr(given, "dtype") else np.array(given, object)
            own = cls(argument, pd.DataFrame(cells if np.ndim(cells) in (1, 2) else None), False)
        if own.frame.shape[1] != 1:
            raise InputError(f"{argument}: expected one value for each row, and got the shape {np.shape(given)}.")
        return cls(argument, own.frame.set_axis([name], axis="columns"), own.indexed)


def joined(X: Any, frame: pd.DataFrame, beside: Sequence[Beside]) -> pd.DataFrame:
    """Return the columns of `X` with the others, row by row. An index that says otherwise is refused."""
    indexes = {"X": X.index} if isinstance(X, pd.DataFrame | pd.Series) else {}
    frame, added = frame.reset_index(drop=True), dict[str, Any]()
    for own in beside:
        if len(own.frame) != len(frame):
            counts = f"it has {counted(len(own.frame), 'row')}, and X has {len(frame):,}"
            raise InputError(f"{own.argument}: {counts}.\nGive one for each row of X, in the same order.")
        if own.indexed:
            indexes[own.argument] = own.frame.index
            _check_same_index(indexes, next(iter(indexes)), own.argument)
        for name, cells in own.frame.reset_index(drop=True).items():
            known = frame[name] if name in frame else added.setdefault(str(name), cells)
            if known is not cells and not same_cells(known, cells):
                raise InputError(
                    f"{own.argument}: another column {quoted(name)} has other values.\n"
                    "Rename one of them, a series with `.rename(NAME)`."
                )
    frame = pd.concat([frame, pd.DataFrame(added, index=frame.index)], axis="columns")
    return frame.set_axis(next(iter(indexes.values()), frame.index))


def _check_same_index(indexes: Mapping[str, pd.Index], first: str, other: str) -> None:
    if indexes[first].equals(indexes[other]):
        return
    pairs = list(zip(map(quoted, indexes[other]), map(quoted, indexes[first]), strict=True))
    place = next((place for place, (own, its) in enumerate(pairs) if own != its), 0)
    raise InputError(
        f"{other}: its index is not that of {first}; row {place + 1:,} is {pairs[place][0]} here, and "
        f"{pairs[place][1]} there.\n"
        f"To match them by label, give `{other}.loc[{first}.index]`; by position, `{other}.set_axis({first}.index)`."
    )


def same_cells(one: pd.Series[Any], other: pd.Series[Any]) -> bool:
    if one.equals(other):
        return True
    first, second = (own.astype(object).where(own.notna(), None).tolist() for own in (one, other))
    return bool(first == second)


def features_among(frame: pd.DataFrame, names: Sequence[str]) -> list[dict[str, Any]]:
    """Return the inputs that have a range or a few levels, as `columns.features` lists them."""
    kinds = {name: _kind_of(frame[name]) for name in names} if len(names) <= MAX_FEATURES else {}
    return [{"column": name, **kind} for name, kind in kinds.items() if kind is not None]


def _kind_of(cells: pd.Series[Any]) -> dict[str, bool] | None:
    """A model takes text as names, whatever they look like; but dates are ordered, and free text is no category."""
    if cells.dtype.kind in "fiubM":
        infinite = cells.dtype.kind == "f" and np.isinf(cells.to_numpy(float, na_value=np.nan)).any()
        return None if infinite else {}
    known = cells.dropna()
    if cells.dtype.kind == "m" or known.empty or not pd.api.types.is_scalar(known.iloc[0]):
        return None
    if pd.api.types.infer_dtype(known) in ("integer", "floating", "mixed-integer-float", "decimal", "date", "datetime"):
        return {}
    levels = known.unique()
    if look_like_dates([str(level) for level in levels[:FIRST_CELLS]]):
        return {}
    return {"categorical": True} if len(levels) <= min(MAX_LEVELS, max(FEW_LEVELS, len(known) / 2)) else None
