"""Names for the kinds of array that pass between modules, and two calls that keep the code on them traceable."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]


def as_array(values: Any) -> Array:
    """Say that a result is an array. Unlike `np.asarray`, it leaves a traced one as it is."""
    return np.asanyarray(values)  # type: ignore[no-any-return]


def looked_up(table: ArrayLike, index: Array | np.integer[Any]) -> Array:
    """Return `table[index]`, also for an index that is traced."""
    return as_array(np.asanyarray(table, like=as_array(index))[index])
