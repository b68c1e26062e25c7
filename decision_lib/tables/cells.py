"""One column of some rows as its file holds it, before it is read as numbers, labels, identifiers or times."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_lib.core.arrays import Array, Ints, Mask
from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted
from decision_lib.tables.bad_rows import Fault
from decision_lib.tables.batch import Batch
from decision_lib.tables.narrow import shortest_decimals

# A column where some cells are numbers and some are text. No decimal mark applies to the numbers.
MIXED = pa.struct([("text", pa.string()), ("number", pa.float64())])


@dataclass(frozen=True)
class RawCells:
    values: pa.Array
    header: str
    rows: Batch

    def refusal(self, wrong: Mask, complaint: str, mend: str = "", *, fault: Fault | None = None) -> InputError:
        """Return the error for the first wrong cell; `complaint` continues a sentence that starts with its value."""
        value = as_text(self.values.slice(int(np.argmax(wrong)), 1))[0].as_py()
        return self.rows.refusal(wrong, self.header, f"{quoted(value or '')} {complaint}", mend, fault=fault)

    def text(self) -> pa.Array:
        """Return the cells as text without stray spaces, and null where they are empty."""
        try:
            return stripped(as_text(self.values))
        except pa.ArrowException:
            raise InputError(
                f'{self.rows.origin}, column "{self.header}": its cells are of type {self.values.type}.\n'
                "Only numbers, text, true/false and dates can be read; give each part a column of its own."
            ) from None

    def distinct(self) -> tuple[Ints, pa.Array]:
        """Return each row's code, -1 for null, and the text of each code."""
        values = self.values
        if not pa.types.is_dictionary(values.type):
            plain = pa.types.is_primitive(values.type) or is_text(values.type)
            values = pc.dictionary_encode(values if plain and values.type != pa.float16() else self.text())
        elif len(values.dictionary) > len(values):  # a file's dictionary may serve far more rows than these
            used = pc.dictionary_encode(values.indices)
            values = pa.DictionaryArray.from_arrays(used.indices, values.dictionary.take(used.dictionary))
        codes = values.indices if values.indices.type == pa.int32() else values.indices.cast(pa.int32())
        return (codes.fill_null(-1) if codes.null_count else codes).to_numpy(), values.dictionary


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind))


def is_narrow(kind: pa.DataType) -> bool:
    return kind in (pa.float16(), pa.float32())


def _is_bytes(kind: pa.DataType) -> bool:
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind))


def is_time(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def decoded(values: pa.Array) -> pa.Array:
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def as_mask(flags: pa.Array) -> Mask:
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False))


def stripped(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(text)
    empty = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(empty, pa.scalar(None, text.type), text) if empty.true_count else text


def as_text(values: pa.Array) -> pa.Array:
    """Return cells of any plain type as a CSV file would spell them: by their value, whatever their storage."""
    values = decoded(values)
    kind = values.type
    if kind == MIXED:
        text, padded = values.flatten()[0], padded_decimals(values)
        return pc.replace_with_mask(text, padded, _unpadded(text.filter(padded))) if padded.any() else text
    if pa.types.is_floating(kind):
        return _floats_as_text(values)
    if pa.types.is_decimal(kind):
        return _unpadded(values.cast(pa.string()))
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        moments = values.cast(pa.time64("us") if pa.types.is_time(kind) else pa.timestamp("us"), safe=False)
        return pc.replace_substring_regex(moments.cast(pa.string()), r"( 00:00:00)?\.000000$", "")
    if pa.types.is_duration(kind):
        return pc.replace_substring_regex(_as_pandas_spells(values), " 00:00:00$", "")
    if isinstance(kind, pa.ExtensionType):  # a period or an interval
        return _as_pandas_spells(values)
    if isinstance(kind, pa.BaseExtensionType) or _is_bytes(kind):  # such as a UUID
        return pa.array(map(spell, values.to_pylist()), pa.string())
    return values.cast(pa.string())


def padded_decimals(mixed: pa.Array) -> Mask:
    """Return which cells are decimals written to their scale, as 1.500 and 0E-9 are. No float is spelled so."""
    text, numbers = mixed.flatten()
    return as_mask(pc.and_(numbers.is_valid(), pc.match_substring_regex(text, r"\.\d*0$|E")))


def _unpadded(decimals: pa.Array) -> pa.Array:
    """
    >>> _unpadded(pa.array(["100", "1.500", "20.00", "0E-9", "1E+2"])).to_pylist()
    ['100', '1.5', '20', '0', '100']
    """
    if (short := as_mask(pc.match_substring(decimals, "E"))).any():
        in_full = map_distinct(decimals.filter(short), lambda text: f"{Decimal(text):f}", None, "O")
        decimals = pc.replace_with_mask(decimals, short, pa.array(in_full, pa.string()))
    return pc.replace_substring_regex(decimals, r"\.0*$|(\.\d*[1-9])0+$", r"\1")


def _as_pandas_spells(values: pa.Array) -> pa.Array:
    spelled = pa.array([str(cell) for cell in values.drop_null().to_pandas()], pa.string())
    return pc.replace_with_mask(pa.nulls(len(values), pa.string()), values.is_valid(), spelled)


def _floats_as_text(values: pa.Array) -> pa.Array:
    """Spell whole numbers in full, where Arrow would write 1e+10."""
    numbers = values.to_numpy(zero_copy_only=False)
    if values.type == pa.float16():  # Arrow spells a float32 shortest, but not these
        numbers = shortest_decimals(numbers)
    with np.errstate(invalid="ignore", over="ignore"):
        whole = (np.trunc(numbers) == numbers) & (np.abs(numbers) < 2.0**63)
    digits = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
    if whole.all():
        return digits
    return pc.if_else(whole, digits, pa.array(numbers, from_pandas=True).cast(pa.string()))


def spell(value: Any) -> str | None:
    """Return one Python value as `as_text` spells it."""
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        whole = value.is_integer() and abs(float(value)) < 2**63
        return None if np.isnan(value) else str(int(value) if whole else value)
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return str(value.date())
    if isinstance(value, np.ndarray) and value.ndim == 1:  # NumPy's own spelling drops digits
        return f"[{', '.join(map(str, value))}]"
    if isinstance(value, dict) and "values" in value:  # a vector of Spark's
        return json.dumps(value, skipkeys=True, default=lambda part: np.asarray(part).astype(str).tolist())
    return _bytes_as_text(value) if isinstance(value, bytes) else str(value)


def _bytes_as_text(value: bytes) -> str:
    """Older programs store text as bytes. Other bytes, such as a hash, are written in hexadecimal."""
    with suppress(UnicodeError):
        if "".join((text := value.decode()).split()).isprintable():
            return text
    return value.hex()


def from_python(values: Sequence[Any]) -> pa.Array:
    """Return a column of Python values, None for empty: of one type where they have one, else `MIXED`."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {datetime}:
        return pa.array(values, pa.timestamp("us"))  # in UTC
    if len(kinds) == 1 and kinds.issubset((float, int, bool, str, np.float32, np.float16)):
        try:
            return pa.array(values)
        except OverflowError:
            pass  # past 64 bits, only text keeps every digit
    text = pa.array([spell(value) for value in values], pa.string())
    real = float | Decimal | np.floating
    if not any(issubclass(kind, real) for kind in kinds):
        return text
    numbers = pa.array([_real(value) if isinstance(value, real) else None for value in values], pa.float64())
    return pa.StructArray.from_arrays([text, numbers], fields=list(MIXED))


def _real(value: Any) -> float | None:
    """A decimal without a fraction stays text, which keeps every digit of a long identifier."""
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0:
        return None
    return float(str(value) if isinstance(value, np.float32 | np.float16) else value)


def as_mixed(values: pa.Array) -> pa.Array:
    if values.type == MIXED:
        return values
    numbers = values if values.type == pa.float64() else pa.nulls(len(values), pa.float64())
    return pa.StructArray.from_arrays([as_text(values), numbers], fields=list(MIXED))


def typed_text(values: pa.Array) -> pa.Array:
    """Return the cells that the file holds as text, and null for the others."""
    values = decoded(values)
    if values.type == MIXED:
        text, numbers = values.flatten()
        return stripped(pc.if_else(numbers.is_null(), text, pa.scalar(None, pa.string())))
    if is_text(values.type):
        return stripped(values.cast(pa.string()))
    return pa.nulls(len(values), pa.string())


def map_distinct(text: pa.Array, read: Callable[[str], Any], empty: Any, dtype: str) -> Array:
    """Apply a Python function once to each distinct text."""
    coded = pc.dictionary_encode(text)
    results = np.array([*map(read, coded.dictionary.to_pylist()), empty], dtype)
    return np.asarray(results[coded.indices.fill_null(-1).to_numpy()])
