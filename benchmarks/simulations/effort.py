"""Which settings are run, how often, and on how many processes."""

import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain
from multiprocessing import get_context
from typing import Protocol
from zlib import crc32

import numpy as np

from benchmarks.simulations.claim import Claim
from decision_lib.core.threads import one_blas_thread

FULL_RUNS, QUICK_RUNS = 400, 40


class Setting(Protocol):
    @property
    def quick(self) -> bool:
        """Whether the tests run it."""

    def claims(self, name: str, rng: np.random.Generator, effort: "Effort") -> Iterable[Claim]: ...


@dataclass(frozen=True)
class Effort:
    quick: bool = False
    naming: Sequence[str] = ()  # only the settings whose name holds one of these
    chosen_runs: int | None = None
    processes: int = 1

    @property
    def runs(self) -> int:
        return self.chosen_runs or (QUICK_RUNS if self.quick else FULL_RUNS)

    @property
    def samples(self) -> int:
        """For the truth, whose error must be slight beside that of the runs."""
        return max(10 * self.runs, 1_000)

    def measure(self, settings: Mapping[str, Setting]) -> list[Claim]:
        chosen = [(name, setting) for name, setting in settings.items() if self._chooses(name, setting)]
        if self.processes == 1:
            return list(chain(*map(self._claims, chosen)))
        with ProcessPoolExecutor(self.processes, get_context("spawn")) as pool:
            return list(chain(*pool.map(self._claims, chosen)))

    def _chooses(self, name: str, setting: Setting) -> bool:
        return any(part in name for part in self.naming) if self.naming else setting.quick or not self.quick

    def _claims(self, named: tuple[str, Setting]) -> list[Claim]:
        """A setting's name is its seed, so its figures do not depend on which others are run."""
        (name, setting), start = named, time.process_time()
        with one_blas_thread():
            claims = list(setting.claims(name, np.random.default_rng(crc32(name.encode())), self))
        print(f"{time.process_time() - start:5.1f} s  {name}", file=sys.stderr)
        return claims
