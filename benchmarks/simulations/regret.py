"""What a fitted rule costs beyond the best possible one: `auto` against scikit-learn's rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import expit, logit, ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from benchmarks.simulations import sampling
from benchmarks.simulations.claim import Claim
from decision_lib.core.arrays import Array, Floats, Ints
from decision_lib.tables.batch import Batch

POPULATION = 20_000
SPREAD = 1.5  # the sd of the true logits
HALF_A_VOTE = 0.01  # of 50 trees: it gives a stated 0 a logit

# From the true logit to the probability that the model states.
DISTORTIONS: dict[str, Callable[[Floats], Floats]] = {
    "calibrated": expit,
    "overconfident": lambda z: expit(2.5 * z),
    "underconfident": lambda z: expit(0.5 * z),
    "trained on balanced classes": lambda z: expit(z - logit(expit(z).mean())),
    "bent": lambda z: expit(np.where(z > z.mean(), 2, 0.5) * (z - z.mean()) + z.mean()),
    "votes of 50 trees": lambda z: np.round(50 * expit(1.3 * z)) / 50,
}
RIVALS = ("Sigmoid", "Isotonic", "Tuned threshold")
STAKES = ((0.3, 1), (0.3, 5), (0.1, 5), (0.1, 20), (0.02, 20), (0.02, 100))  # prevalence, cost of a miss
# validation rows, the most by which `auto` may trail the tuned threshold, runs of each scenario in full and when quick
SIZES = ((200, 0.0, 30, 6), (1_000, 0.0, 20, 6), (10_000, 0.001, 8, 0), (100_000, 0.001, 2, 0))


class Stated(ClassifierMixin, BaseEstimator):
    """A trained model, whose one feature is the probability that it states."""

    def fit(self, features: Floats, outcome: Ints) -> Self:
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, features: Floats) -> Floats:
        return np.column_stack([1 - features, features])

    def predict(self, features: Floats) -> Ints:
        return self.predict_proba(features).argmax(axis=1)


class WithLogits(Stated):
    """scikit-learn calibrates a decision function where there is one, and a sigmoid does far better on logits."""

    def decision_function(self, features: Floats) -> Floats:
        stated = features[:, 0]
        return np.asarray(logit(np.select([stated == 0, stated == 1], [HALF_A_VOTE, 1 - HALF_A_VOTE], stated)))


@dataclass(frozen=True)
class Scenario:
    distort: Callable[[Floats], Floats]
    prevalence: float
    miss: float

    @cached_property
    def logits(self) -> Floats:
        z = SPREAD * ndtri((np.arange(POPULATION) + 0.5) / POPULATION)
        return z + optimize.brentq(lambda shift: expit(z + shift).mean() - self.prevalence, -20, 20)

    @cached_property
    def stated(self) -> Floats:
        return self.distort(self.logits)

    def regret(self, acts: Array) -> float:
        """The best possible rule knows the true chance behind each stated probability, and nothing else."""
        chance, (_, tie) = expit(self.logits), np.unique(self.stated, return_inverse=True)
        acting, leaving = 1 - chance, chance * self.miss
        least = np.minimum(np.bincount(tie, acting), np.bincount(tie, leaving)).sum()
        return float(np.where(acts, acting, leaving).sum() / least - 1)

    def run(self, rng: np.random.Generator, rows: int) -> list[float]:
        """Return the regret of `auto`, and of each of `RIVALS`, on the same validation rows."""
        drawn = rng.integers(POPULATION, size=rows)
        stated, outcome = self.stated[drawn], (rng.random(rows) < expit(self.logits[drawn])).astype(int)
        if not (outcome.any() and np.ptp(stated)):  # scikit-learn needs both classes, and two distinct scores
            return self.run(rng, rows)
        calibrated = (self._calibrated(method, stated, outcome) for method in ("sigmoid", "isotonic"))
        return [*map(self.regret, (self._auto(rng, stated, outcome), *calibrated, self._tuned(stated, outcome)))]

    def _auto(self, rng: np.random.Generator, stated: Floats, outcome: Ints) -> Array:
        decision = {"kind": "threshold", "false_positive": 1, "false_negative": self.miss}
        rows = replace(sampling.rows_of(outcome, p=stated), units=sampling.hashes(rng, len(stated)))
        policy = sampling.fit(sampling.spec_of({"probability": "p"}, decision), ("no", "yes"), rows)
        return sampling.decide(policy, Batch("simulated", np.arange(POPULATION), numbers={"p": self.stated})).action

    def _calibrated(self, method: str, stated: Floats, outcome: Ints) -> Array:
        features, every_row = stated[:, None], np.arange(len(stated))
        model = FrozenEstimator(WithLogits().fit(features, outcome))
        calibrated = CalibratedClassifierCV(model, method=method, cv=[(every_row, every_row)]).fit(features, outcome)
        return np.asarray(calibrated.predict_proba(self.stated[:, None])[:, 1] > 1 / (1 + self.miss))

    def _tuned(self, stated: Floats, outcome: Ints) -> Array:
        def cost(truth: Ints, acts: Ints) -> float:
            return float(np.where(acts, 1 - truth, truth * self.miss).sum())

        scorer, features = make_scorer(cost, greater_is_better=False), stated[:, None]
        tuner = TunedThresholdClassifierCV(Stated().fit(features, outcome), scoring=scorer, cv="prefit", refit=False)
        return np.asarray(tuner.fit(features, outcome).predict(self.stated[:, None]))


def claims(quick: bool) -> Iterator[Claim]:
    rng = np.random.default_rng(4)
    scenarios = [Scenario(distort, *stakes) for distort, stakes in product(DISTORTIONS.values(), STAKES)]
    for rows, allowed, full_runs, quick_runs in SIZES:
        if runs := quick_runs if quick else full_runs:
            ours, *others = np.moveaxis([[each.run(rng, rows) for _ in range(runs)] for each in scenarios], -1, 0)
            size = f"{rows:,} validation rows"
            yield Claim.of_mean(size, "`auto`", ours)
            for rival, theirs in zip(RIVALS, others, strict=True):
                yield Claim.of_mean(size, rival, theirs)
            for rival, theirs in zip(RIVALS, others, strict=True):
                target = allowed if rival == "Tuned threshold" else np.inf
                yield Claim.of_mean(size, f"`auto` less {rival.lower()}, paired", ours - theirs, at_most=target)
