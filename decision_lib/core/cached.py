"""A cached property that threads can share."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11's own holds one lock for all instances, so threads would wait for each other's batches."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            super().__init__(compute)
            self.lock = nullcontext()


__all__ = ["cached_property"]
