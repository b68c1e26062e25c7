"""Many long columns of numbers, kept without loss in little room."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from decision_lib.core.arrays import Array, Floats


class NarrowColumns:
    """Equal columns are kept once, and each in the narrowest type that holds it exactly.

    Examples
    --------
    >>> columns = NarrowColumns(np.array([[1, 2], [0.1, 2], [1, 2]]))
    >>> columns.bytes, [column.tolist() for column in columns]
    (18, [[1.0, 2.0], [0.1, 2.0], [1.0, 2.0]])
    """

    def __init__(self, columns: Iterable[Array]) -> None:
        places: dict[tuple[np.dtype, bytes], int] = {}
        self._places = [places.setdefault((own.dtype, own.tobytes()), len(places)) for own in map(_narrowed, columns)]
        self._distinct = [np.frombuffer(content, dtype) for dtype, content in places]

    def __iter__(self) -> Iterator[Floats]:
        return (self._distinct[place].astype(float) for place in self._places)

    @property
    def bytes(self) -> int:
        return sum(column.nbytes for column in self._distinct)

    @classmethod
    def joined(cls, parts: Sequence[Self], combine: Callable[[Floats], Array]) -> Self:
        """Return what `combine` makes of each column's parts, end to end. Only one column is ever wide."""
        sources = list(zip(*(part._places for part in parts), strict=True))
        distinct = list(dict.fromkeys(sources))
        whole = cls(
            combine(np.concatenate([part._distinct[at] for part, at in zip(parts, own, strict=True)], dtype=float))
            for own in distinct
        )
        places = dict(zip(distinct, whole._places, strict=True))
        whole._places = [places[own] for own in sources]
        return whole


@np.errstate(invalid="ignore", over="ignore")
def _narrowed(column: Array) -> Array:
    for dtype in (np.int8, np.int16, np.float32):
        if np.array_equal(narrow := column.astype(dtype), column):
            return narrow
    return column
