"""How much of a withheld class of real data the domain catches, beside scikit-learn's novelty detectors."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.domain import as_batch, learn
from decision_lib.core.arrays import Array, Floats

Labelled: TypeAlias = tuple[Floats, Array]
WINES = Path(__file__).parents[2] / "flows" / "decision_flows" / "examples" / "wine" / "predictions.csv"
LEARNED_SHARE = 2 / 3
PEERS = {
    "IsolationForest": lambda: IsolationForest(random_state=0),
    "LocalOutlierFactor, standardised": lambda: make_pipeline(StandardScaler(), LocalOutlierFactor(novelty=True)),
    "LocalOutlierFactor, by range": lambda: make_pipeline(MinMaxScaler(), LocalOutlierFactor(novelty=True)),
}


def wines() -> Labelled:
    table = pd.read_csv(WINES)
    return table.loc[:, "fixed_acidity":"alcohol"].to_numpy(), table["colour"].to_numpy()


def bundled(name: str) -> Callable[[], Labelled]:
    return partial(getattr(datasets, f"load_{name}"), return_X_y=True)


# setting, data, the classes that are withheld in turn, splits of each, whether the quick run has it
SETTINGS = (
    ("Digits, each in turn", bundled("digits"), range(10), 10, False),
    ("Wine cultivars, each in turn", bundled("wine"), range(3), 40, True),
    ("Iris species, each in turn", bundled("iris"), range(3), 40, True),
    ("Breast cancer, malignant", bundled("breast_cancer"), [0], 40, True),
    ("Breast cancer, benign", bundled("breast_cancer"), [1], 40, False),
    ("Wine quality, red", wines, ["red"], 40, False),
    ("Wine quality, white", wines, ["white"], 40, False),
)


def _flagged(rng: np.random.Generator, known: Floats, unknown: Floats) -> list[float]:
    """Return the share of other known rows that the domain flags, and of the unknown that it and each peer catches.

    A peer's cut is the one at which it flags as many of those known rows. Any cut between two of their scores does,
    so the peer gets the mean of what it catches at either end.
    """
    learned, others = np.split(rng.permutation(known), [int(LEARNED_SHARE * len(known))])
    domain = learn(rng, learned)
    falsely, caught = (domain.flags(as_batch(rows)).outside for rows in (others, unknown))
    shares = [falsely.mean(), caught.mean()]
    for peer in PEERS.values():
        usualness = peer().fit(learned).score_samples
        cuts = np.sort(usualness(others))[[max(falsely.sum() - 1, 0), falsely.sum()]]
        shares.append((usualness(unknown)[:, None] < cuts).mean())
    return shares


def claims(quick: bool) -> Iterator[Claim]:
    rng = np.random.default_rng(5)
    for setting, load, withheld, splits, in_quick in SETTINGS:
        if in_quick or not quick:
            features, label = load()
            runs = range(8 if quick else splits)
            shares = [[_flagged(rng, features[label != own], features[label == own]) for _ in runs] for own in withheld]
            for subject, values in zip(("False flags", "The domain", *PEERS), np.moveaxis(shares, 2, 0), strict=True):
                yield Claim.of_mean(subject, setting, values)
