"""What makes evidence add up."""

from collections import Counter
from typing import Any, Self


class Accumulator:
    """Its attributes are counters, lists, things with a `merge`, or dicts of those; it holds no settings."""

    def merge(self, other: Self) -> Self:
        """Take in the evidence of other rows."""
        _merge(vars(self), vars(other))
        return self


def _merge(mine: Any, theirs: Any) -> Any:
    if mine is None or theirs is None:
        return theirs if mine is None else mine
    if isinstance(mine, Counter):
        mine.update(theirs)
    elif isinstance(mine, dict):
        mine.update({key: _merge(mine.get(key), value) for key, value in theirs.items()})
    elif isinstance(mine, list):
        mine.extend(theirs)
    else:
        return mine.merge(theirs) or mine
    return mine
