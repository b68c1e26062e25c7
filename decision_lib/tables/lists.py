"""Cells as lists of numbers: Arrow's lists, Spark's dense and sparse vectors, and either written out as text."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.errors import InputError
from decision_lib.spec.limits import MAX_CLASSES
from decision_lib.tables.cells import MIXED, RawCells, as_mask, decoded, is_number, is_text
from decision_lib.tables.numbers import DecimalMark, meaning_empty, read_numbers

_FLAT = r"^(?:DenseVector\(|array\(|tensor\()?[\[({]\s*(?P<items>[^\[\](){}:]*?)\s*[\])}]\)?$"
_SPARSE = re.compile(r"\((\d+),\s*(\[[^\]]*\]),\s*(\[[^\]]*\])\)")
_NUMPY_SCALAR = r"np\.float\d+\(([^()]*)\)"
_VECTOR_FIELDS = {"type", "size", "indices", "values"}
_NO_LIST = "is not a list of numbers", "Write each cell like [0.2, 0.8], or give each class a column of its own."

looks_like_list = re.compile(r"(?:DenseVector\(|array\(|tensor\()?[\[({].*[\d\]].*[\])}]$", re.DOTALL).match


def read_lists(cells: RawCells, missing: Sequence[str], logarithm: bool = False) -> pa.Array:
    """Return lists of float64; null where the cell, or any number in it, is empty. Text has decimal points."""
    lists = _as_lists(cells, missing)
    items, lengths = lists.flatten(), _lengths(lists)
    row = np.repeat(np.arange(len(lists)), lengths)
    if not (is_number(items.type) or is_text(items.type) or pa.types.is_decimal(items.type) or items.type == pa.null()):
        raise _of_another_type(cells)
    numbers = read_numbers(
        RawCells(items, cells.header, cells.rows.take(row)), lambda: DecimalMark("."), missing, logarithm
    )
    empty = (lengths == 0) | (np.bincount(row, np.isnan(numbers), len(lists)) > 0)
    return _packed(numbers[~empty[row]], lengths * ~empty)


def _as_lists(cells: RawCells, missing: Sequence[str]) -> pa.Array:
    values = decoded(cells.values)
    values = values.storage if isinstance(values.type, pa.BaseExtensionType) else values
    if hasattr(values.type, "value_type"):
        return values
    if pa.types.is_struct(values.type) and {"type", "values"} <= set(values.type.names) <= _VECTOR_FIELDS:
        return _from_vectors(cells, values)
    if pa.types.is_nested(values.type) and values.type != MIXED:
        raise _of_another_type(cells)
    return _from_text(cells, missing)


def _of_another_type(cells: RawCells) -> InputError:
    place = f'{cells.rows.origin}, column "{cells.header}"'
    return InputError(f"{place}: its cells are of type {cells.values.type}, not lists of numbers.\n{_NO_LIST[1]}")


def _from_text(cells: RawCells, missing: Sequence[str]) -> pa.Array:
    text = pc.replace_substring_regex(cells.text().cast(pa.string()), _NUMPY_SCALAR, r"\1")
    text = pc.if_else(meaning_empty(text, missing), pa.scalar(None, pa.string()), text)
    inside = pc.extract_regex(text, _FLAT).flatten()[0]
    items = pc.split_pattern_regex(pc.replace_substring_regex(inside, r"\b(None|null)\b", "nan"), r"\s*,\s*|\s+")
    others = as_mask(text.is_valid()) & as_mask(inside.is_null())
    if not others.any():
        return items
    vectors = [_vector(cell) for cell in text.filter(others).to_pylist()]
    if None in vectors:
        raise cells.refusal(
            _among(others, np.array([vector is None for vector in vectors])), *_NO_LIST, fault="not_a_list"
        )
    stored = pa.array(vectors)
    unpacked = _from_vectors(RawCells(stored, cells.header, cells.rows.take(others)), stored).cast(items.type)
    return pa.concat_arrays([items, unpacked]).take(
        np.where(others, len(text) + np.cumsum(others) - 1, range(len(text)))
    )


def _among(rows: Mask, some: Mask) -> Mask:
    chosen = rows.copy()
    chosen[rows] = some
    return chosen


def _vector(text: str) -> dict[str, Any] | None:
    """Return the fields of a vector as Spark prints it, or writes it as JSON.

    >>> _vector("(3,[1],[1.0])")
    {'type': 0, 'size': 3, 'indices': [1], 'values': [1.0]}
    """
    with suppress(ValueError, TypeError, KeyError, OverflowError, RecursionError):
        sparse = _SPARSE.fullmatch(text)
        fields: Any = (
            {"type": 0} | dict(zip(("size", "indices", "values"), map(json.loads, sparse.groups()), strict=True))
            if sparse
            else json.loads(text)
        )
        return {
            "type": int(np.int8(fields["type"])),
            "size": int(np.int32(fields["size"] or 0)) if "size" in fields else 0,
            "indices": list(map(int, np.array(fields.get("indices") or (), np.int32))),
            "values": list(map(float, fields["values"])),
        }
    return None


def _from_vectors(cells: RawCells, vectors: pa.Array) -> pa.Array:
    """Spark's `type` is 1 for a dense vector, and 0 for a sparse one: its `size`, and the `values` at `indices`."""
    parts = dict(zip(vectors.type.names, vectors.flatten(), strict=True))
    try:
        values = parts["values"].cast(pa.large_list(pa.float64()))
        indices = parts.get("indices", pa.nulls(len(vectors))).cast(pa.large_list(pa.int64()))
        stated = parts.get("size", pa.nulls(len(vectors))).cast(pa.int64()).fill_null(0).to_numpy()
        sparse = as_mask(pc.equal(parts["type"].cast(pa.int64()), 0))
    except pa.ArrowException:
        raise _of_another_type(cells) from None
    given = _lengths(values)
    sizes, row = np.where(sparse, stated, given), np.repeat(np.arange(len(vectors)), given)
    place = np.arange(len(row)) - (np.cumsum(given) - given)[row]
    if not (wrong := sparse & ((_lengths(indices) != given) | (sizes < 1))).any():
        place[sparse[row]] = indices.filter(sparse).flatten().fill_null(-1).to_numpy()
        wrong = np.bincount(row, (place < 0) | (place >= sizes[row]), len(vectors)) > 0
    if wrong.any():
        raise cells.rows.refusal(wrong, cells.header, "this sparse vector's indices do not fit its size and values")
    if (wrong := sizes > MAX_CLASSES).any():
        complaint = f"this vector has {sizes[wrong][0]:,} places, and there may be {MAX_CLASSES:,} classes"
        raise cells.rows.refusal(wrong, cells.header, complaint, "Name the column that holds the probabilities.")
    numbers = np.zeros(sizes.sum())
    numbers[(np.cumsum(sizes) - sizes)[row] + place] = values.flatten().to_numpy(zero_copy_only=False)
    return _packed(numbers, sizes)


def _lengths(lists: pa.Array) -> Ints:
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy(), np.int64)


def _packed(numbers: Floats, lengths: Ints) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(lengths)), numbers, mask=pa.array(lengths == 0))
