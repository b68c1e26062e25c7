"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]


def looked_up(table: ArrayLike, index: Array | np.integer[Any]) -> Array:
    """Return `table[index]`, also for an index that is traced."""
    return np.asanyarray(np.asanyarray(table, like=np.asanyarray(index))[index])
