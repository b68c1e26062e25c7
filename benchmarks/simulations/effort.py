"""Which settings are run, and how often."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar
from zlib import crc32

import numpy as np

FULL_RUNS, QUICK_RUNS = 400, 40


class _Setting(Protocol):
    @property
    def quick(self) -> bool:
        """Whether the tests run it."""


Setting = TypeVar("Setting", bound=_Setting)


@dataclass(frozen=True)
class Effort:
    quick: bool = False
    naming: Sequence[str] = ()  # only the settings whose name holds one of these
    chosen_runs: int | None = None

    @property
    def runs(self) -> int:
        return self.chosen_runs or (QUICK_RUNS if self.quick else FULL_RUNS)

    @property
    def samples(self) -> int:
        """For the truth, whose error must be slight beside that of the runs."""
        return max(10 * self.runs, 500)

    def among(self, settings: Mapping[str, Setting]) -> Iterator[tuple[str, Setting, np.random.Generator]]:
        """A setting's name is its seed, so its figures do not depend on which others are run."""
        for name, setting in settings.items():
            if any(part in name for part in self.naming) if self.naming else setting.quick or not self.quick:
                yield name, setting, np.random.default_rng(crc32(name.encode()))
