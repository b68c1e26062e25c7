"""The search for blind spots: how often it reports one in a sound model, and how often it finds one that is planted."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.simulations.claim import Claim
from decision_lib import Record, audit
from decision_lib.core.arrays import Floats, Mask
from decision_lib.record.blind_spots import Extent, Where

NUMBERS, SITES = [f"x{n}" for n in range(8)], list("abcdefghij")
COLUMNS = {"outcome": "y", "features": NUMBERS, "groups": ["site"]}
THRESHOLD = {"kind": "threshold", "false_positive": 1, "false_negative": 8}
SPEC = {"name": "pumps", "columns": COLUMNS, "prediction": {"probability": "p"}, "decision": THRESHOLD}
AMOUNT = {"mean": "mean", "sd": "sd"}

Generator = np.random.Generator


def events(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    return rows.assign(p=special.expit(logit), y=rng.random(len(rows)) < special.expit(logit + fault))


def overconfident(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    return events(rng, rows, logit, fault).assign(p=special.expit(1.5 * logit + 2))


def weighted(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    return events(rng, rows, logit, fault).assign(w=rng.lognormal(0, 0.7, len(rows)))


def of_subjects(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    """Ten rows share their features, and a risk that the model does not know."""
    first = np.arange(len(rows)) // 10 * 10
    own = logit[first] + rng.normal(0, 1, len(rows))[first]
    rows = events(rng, rows.iloc[first].reset_index(drop=True), own, fault[first])
    return rows.assign(p=special.expit(logit[first]), pump=first + rng.integers(10**9) * 10**6)


def half_hidden(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    rows = events(rng, rows, logit, fault)
    chance = np.where(rows["p"] > 0.11, 0.5, 1)
    seen = rng.random(len(rows)) < chance
    return rows.assign(chance=chance, did=np.where(seen, "leave", "act"), y=(rows["y"] * 1).where(seen))


def down_sampled(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    rows = events(rng, rows, logit, fault)
    return rows[rows["y"] | (rng.random(len(rows)) < 0.4)]


def classes(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    logits = np.array([rows["x4"], rows["x5"], logit + 2.5, rows["x6"]]) / 2
    outcome = np.argmax(logits + np.outer([0, 0, 1, 0], fault) + rng.gumbel(size=logits.shape), axis=0)
    return rows.assign(
        **dict(zip("ABCD", special.softmax(logits, axis=0), strict=True)), y=np.array([*"ABCD"])[outcome]
    )


def amounts(rng: Generator, rows: pd.DataFrame, logit: Floats, fault: Floats) -> pd.DataFrame:
    """The noise is logistic, so the fault multiplies the odds of exceeding any amount."""
    return rows.assign(mean=50 + 4 * logit, sd=2 * np.pi / 3**0.5, y=50 + 4 * logit + 2 * rng.logistic(fault))


@dataclass(frozen=True)
class Fleet:
    """Pumps whose model is sound, except at two sites when `x3` is high."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    outcomes: Callable[[Generator, pd.DataFrame, Floats, Floats], pd.DataFrame] = events
    rows: int = 20_000
    review: bool = False  # the fault appears after the policy was frozen
    one_table: bool = False

    def draw(self, rng: Generator, odds: float = 1, share: float = 0.04) -> pd.DataFrame:
        rows = pd.DataFrame(rng.normal(size=(self.rows, len(NUMBERS))), columns=NUMBERS)
        rows["site"] = rng.choice(SITES, self.rows)
        rows["planted"] = (special.ndtr(-rows["x3"]) < 5 * share) & rows["site"].isin(["c", "h"])
        logit = (rows["x0"] + 0.7 * rows["x1"] - 0.5 * rows["x2"] - 2.5).to_numpy()
        return self.outcomes(rng, rows, logit, np.log(odds) * rows["planted"].to_numpy())

    @property
    def spec(self) -> dict[str, Any]:
        return SPEC | self.changes

    def audited(self, rng: Generator, odds: float = 1, share: float = 0.04) -> tuple[Record, pd.DataFrame]:
        """Return the record and the test rows."""
        validation, test = self.draw(rng, 1 if self.review else odds, share), self.draw(rng, odds, share)
        if self.one_table:
            return audit(self.spec, table=test).record, test
        if self.review:
            policy = audit(self.spec | {"blind_spots": False}, validation=validation, test=test[:50]).policy
            return audit(self.spec, test=test, policy=policy).record, test
        return audit(self.spec, validation=validation, test=test).record, test

    def finds(self, rng: Generator, odds: float, share: float = 0.04) -> bool:
        """Whether the first slice and the planted one have most of the rows of either in common."""
        record, test = self.audited(rng, odds, share)
        found = rows_where(test, record.blind_spots[0].where) if record.blind_spots else np.zeros(len(test), bool)
        return bool(np.sum(found & test["planted"]) > np.sum(found | test["planted"]) / 2)


def rows_where(rows: pd.DataFrame, where: Where) -> Mask:
    def meets(cells: pd.Series, own: Extent | tuple[str, ...]) -> pd.Series:
        if isinstance(own, Extent):
            return cells.between(
                cells.min() if own.min is None else own.min, cells.max() if own.max is None else own.max
            )
        return cells.isin(own)

    return np.asarray(np.all([meets(rows[column], own) for column, own in where.items()], axis=0))


FLEETS = {
    "a threshold": Fleet(),
    "overconfident everywhere, and not recalibrated": Fleet({"calibration": "none"}, overconfident),
    "a cap on the share acted on": Fleet({"decision": THRESHOLD | {"max_action_rate": 0.1}}),
    "a fifth deferred": Fleet({"abstain": {"cost": 2, "coverage": 0.8}}),
    "weights": Fleet({"columns": COLUMNS | {"weight": "w"}}, weighted),
    "subjects of ten rows": Fleet({"columns": COLUMNS | {"subject": "pump"}}, of_subjects),
    "outcomes hidden by lot": Fleet({"logged": {"effect": "hides", "column": "did", "chance": "chance"}}, half_hidden),
    "four classes": Fleet(
        {"prediction": {"probabilities": {k: k for k in "ABCD"}}, "decision": {"kind": "matrix", "error": 1}}, classes
    ),
    "a quantity": Fleet({"prediction": AMOUNT, "decision": {"kind": "quantity", "shortfall": 4, "excess": 1}}, amounts),
    "go or no go": Fleet(
        {"prediction": AMOUNT, "decision": {"kind": "go_no_go", "above": 45, "gain": 4, "cost": 1}}, amounts
    ),
    "a review, under a frozen policy": Fleet(review=True),
    "one table of 900 rows": Fleet(rows=900, one_table=True),
}
SHARES, FACTORS = (0.01, 0.02, 0.04, 0.1), (2, 4, 1 / 4)


def claims(quick: bool) -> Iterator[Claim]:
    rng, (sound, planted) = np.random.default_rng(17), (10, 5) if quick else (100, 30)
    for name, fleet in list(FLEETS.items())[: 2 if quick else None]:
        records = [fleet.audited(rng)[0] for _ in range(sound)]
        yield Claim.of_share("False blind spots", name, [bool(own.blind_spots) for own in records], at_most=0.05)
        yield Claim.of_share("4% at 4 times the odds: found", name, [fleet.finds(rng, 4) for _ in range(planted)])
    for share in () if quick else SHARES:
        for odds in FACTORS:
            found = [Fleet().finds(rng, odds, share) for _ in range(planted)]
            yield Claim.of_share(f"Found at {odds:g} times the odds", f"{share:.0%} of the rows", found)
    for name in () if quick else ("a threshold", "four classes", "a quantity", "a review, under a frozen policy"):
        fleet = FLEETS[name]
        search = fleet.audited(rng)[0].search
        assert search
        stated = search.least_faults[1]
        assert stated.odds
        found = [fleet.finds(rng, stated.odds, stated.share) for _ in range(planted)]
        yield Claim.of_share("Found at the size that the report states", name, found)
