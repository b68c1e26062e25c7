"""How good a forecast is, apart from any decision. There is one scorer for each family of forecast."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import optimize, special

from decision_lib.core.arrays import Floats, Ints
from decision_lib.methods.calibration.logistic import edge_logits, softplus
from decision_lib.methods.calibration.multiclass import log_half_smallest
from decision_lib.methods.forecasts.base import ContinuousForecast, Forecast
from decision_lib.methods.forecasts.classes import BinaryForecast, ClassForecast
from decision_lib.methods.problems.capabilities import OfOutcome
from decision_lib.record.calibration import Histogram
from decision_lib.stats.accumulator import Accumulator, Collected, Totals
from decision_lib.stats.ranks import Blocks, Ranks, block_reaching
from decision_lib.tables.groups import GroupCodes

CONFIDENCE_BINS = 15
CHECKED_LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
RANK_CUTS = 60
OFTEN = 0.02


class Scored(NamedTuple):
    """Rows with known outcomes. An event that stands for several has their number as its outcome."""

    forecast: Forecast
    outcome: Floats
    weight: Floats


class Probe(NamedTuple):
    """Chances and what it takes for them to come true, by the point of the reliability plot that they belong to."""

    points: GroupCodes
    predicted: Floats
    happened: OfOutcome


# Each row's part in the covariance of forecast and outcome.
Agreement: TypeAlias = Callable[[Forecast, Floats], Floats]


@dataclass(frozen=True)
class Scores:
    values: dict[str, float | None]
    inverted: Agreement | None  # set where it is worse than chance by three standard errors of independent rows
    reliability_of: Literal["event", "top_class", "quantile"]
    probes: Callable[[Forecast], Iterator[Probe]]  # for the second pass
    histogram: Histogram | None = None
    error: float = 0.0  # the most by which merged blocks can have moved a score
    ties: bool = False  # outcomes often equal their median, as counts do
    cuts: tuple[float, ...] = ()  # of a bare score: values spread over its ranks, finer at the top
    uneventful: int = 0  # the state in which nothing happened: of many classes, the commonest


Scorer: TypeAlias = Accumulator[Scored, Scores]


def scorer_for(forecast: Forecast, classes: Sequence[str]) -> Scorer:
    if isinstance(forecast, BinaryForecast):
        return BinaryScorer(forecast.is_distribution, classes, forecast.turned)
    return ClassScorer() if isinstance(forecast, ClassForecast) else ContinuousScorer()


class BinaryScorer(Accumulator[Scored, Scores]):
    """The blocks hold, by logit: the weight of negatives and of positives, and then the rows of each."""

    def __init__(self, has_chances: bool, classes: Sequence[str], turned: bool = False) -> None:
        self.settings = has_chances, classes, turned
        self._sums, self._ranks = Totals[str](), Ranks()

    def add(self, scored: Scored) -> None:
        forecast, outcome, weight = BinaryForecast.expect(scored.forecast), scored.outcome, scored.weight
        self._ranks.add([forecast.logit, weight * (1 - outcome), weight * outcome, outcome == 0, outcome > 0])
        if forecast.is_distribution:
            interior = np.isfinite(forecast.logit)
            logits = np.where(interior, forecast.logit, 0)
            self._sums.add(
                weight=weight.sum(),
                brier=weight @ ((forecast.probability - outcome) ** 2 + outcome * (1 - outcome)),
                log_loss=(weight * interior) @ (softplus(logits) - outcome * logits),
            )

    def result(self) -> Scores:
        (has_chances, *_), blocks = self.settings, self._ranks.result()
        negatives, positives = blocks.sums[:2]
        pairs, (others, events) = negatives.sum() * positives.sum(), blocks.sums[2:].sum(axis=1)
        auroc = float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else None
        inverted = auroc is not None and auroc < 0.5 - 3 * np.sqrt((others + events + 1) / 12 / others / events)
        bins = int(np.clip((others + events) // 30, 2, 10))
        # Decisions on rare events are made in the top few percent, which so get points of their own.
        top = [share for share in (0.95, 0.99) if (others + events) * (1 - share) >= 50]
        return Scores(
            values=(self._of_chances(blocks) if has_chances else {}) | {"auroc": auroc},
            inverted=partial(_event_agreement, blocks) if inverted else None,
            reliability_of="event",
            probes=partial(_event_probes, _cuts(blocks, np.append(np.arange(1, bins) / bins, top))),
            histogram=self._histogram(blocks) if len(blocks.lowest) else None,
            error=float((negatives * blocks.merged) @ positives / 2 / (pairs or 1)),
            cuts=() if has_chances else tuple(_cuts(blocks, special.expit(np.linspace(-4, 6, RANK_CUTS)))),
        )

    def _of_chances(self, blocks: Blocks) -> dict[str, float | None]:
        if (brier := self._sums.ratio("brier", "weight")) is None:
            return dict.fromkeys(("brier", "miscalibration", "discrimination", "uncertainty", "log_loss"))
        edge = np.isinf(blocks.lowest)
        moved = np.clip(blocks.lowest[edge], *edge_logits(np.append(blocks.lowest, blocks.highest)))
        negatives, positives = blocks.sums[:2, edge]
        log_loss = self._sums["log_loss"] + negatives @ softplus(moved) + positives @ softplus(-moved)
        return {"brier": brier, **corp_split(brier, *blocks.sums[:2]), "log_loss": log_loss / self._sums["weight"]}

    def _histogram(self, blocks: Blocks) -> Histogram:
        has_chances, classes, turned = self.settings
        values = special.expit(blocks.lowest).round(12) if has_chances else -blocks.lowest if turned else blocks.lowest
        edges = np.histogram_bin_edges(values, 20, (0, min(1, values[-1] * 1.0001) or 1) if has_chances else None)
        counts = (np.histogram(values, edges, weights=rows)[0].round().tolist() for rows in blocks.sums[2:])
        of = "raw probability" if has_chances else "raw score"
        return Histogram(of=of, edges=edges.tolist(), counts=dict(zip(classes, counts, strict=True)))


def _cuts(blocks: Blocks, shares: Floats) -> Floats:
    """Return the distinct logits, or scores, that have these shares of the rows at or below them."""
    rows = blocks.sums[2:].sum(axis=0)
    return np.unique(blocks.highest[block_reaching(rows, shares)]) if len(rows) else np.empty(0)


def _event_probes(edges: Floats, forecast: Forecast) -> Iterator[Probe]:
    if (binary := BinaryForecast.expect(forecast)).is_distribution:
        points = _numbered(np.searchsorted(edges, binary.logit), len(edges) + 1)
        yield Probe(points, binary.probability, lambda outcome: outcome == 1)


def _event_agreement(blocks: Blocks, forecast: Forecast, outcome: Floats) -> Floats:
    weight = blocks.sums[:2].sum(axis=0)
    ranks = (np.cumsum(weight) - weight / 2) / weight.sum()
    block = np.searchsorted(blocks.highest[:-1], BinaryForecast.expect(forecast).logit)
    return np.asarray((ranks[block] - 0.5) * (outcome - blocks.sums[1].sum() / weight.sum()))


def corp_split(brier: float, negatives: Floats, positives: Floats) -> dict[str, float]:
    """Split Brier = miscalibration − discrimination + uncertainty (Dimitriadis, Gneiting and Jordan 2021).

    With B* the Brier score of the best rising map of the predictions, and U = rate · (1 − rate) that of no model, the
    three are Brier − B*, U − B* and U. The weights are given by prediction, in rising order.

    Examples
    --------
    >>> corp_split(0.25, negatives=np.array([1.0, 0]), positives=np.array([0.0, 1]))
    {'miscalibration': 0.25, 'discrimination': 0.25, 'uncertainty': 0.25}
    """
    weight = negatives + positives
    positives, weight = positives[weight > 0], weight[weight > 0]
    best = optimize.isotonic_regression(positives / weight, weights=weight).x.clip(max=1)
    best_brier = float(weight @ (best * (1 - best)) / weight.sum())
    rate = float(positives.sum() / weight.sum())
    return {
        "miscalibration": max(brier - best_brier, 0.0),
        "discrimination": max(rate * (1 - rate) - best_brier, 0.0),
        "uncertainty": rate * (1 - rate),
    }


class ClassScorer(Accumulator[Scored, Scores]):
    def __init__(self) -> None:
        self._sums, self._at_zero = Totals[str](), Collected[float]()

    def add(self, scored: Scored) -> None:
        forecast, outcome, weight = ClassForecast.expect(scored.forecast), scored.outcome.astype(np.intp), scored.weight
        truth, classes = forecast.log_probabilities[np.arange(len(outcome)), outcome], forecast.value.shape[1]
        ruled_out = np.isinf(truth)
        [(points, confidence, _)], right = _top_class_probes(forecast), forecast.point == outcome
        by_confidence = partial(np.bincount, points.codes, minlength=CONFIDENCE_BINS)
        self._at_zero.append(log_half_smallest(forecast.log_probabilities))
        self._sums.add(
            weight=weight.sum(),
            ruled_out=weight @ ruled_out,
            log_loss=-weight[~ruled_out] @ truth[~ruled_out],
            outcomes=np.bincount(outcome, minlength=classes),
            likeliest=np.bincount(forecast.point, minlength=classes),
            gap=by_confidence(weight * (right - confidence)),
            right=by_confidence(right),
            wrong=by_confidence(~right),
        )

    def result(self) -> Scores:
        sums, values = self._sums, dict[str, float | None].fromkeys(("log_loss", "ece"))
        if weight := sums["weight"]:
            log_loss = sums["log_loss"] - sums["ruled_out"] * min(self._at_zero)
            values = {"log_loss": float(log_loss / weight), "ece": float(np.abs(sums["gap"]).sum() / weight)}
        # Chance is the agreement that the same mixes of likeliest classes and outcomes would have if independent.
        rows = sums["outcomes"].sum()
        chance = sums["outcomes"] @ sums["likeliest"] / max(rows, 1) ** 2
        inverted = bool(sums["right"].sum() < rows * chance - 3 * np.sqrt(rows * chance * (1 - chance)))
        histogram = Histogram(
            of="raw probability of the likeliest class",
            edges=np.linspace(0, 1, CONFIDENCE_BINS + 1).tolist(),
            counts={"likeliest class right": sums["right"].tolist(), "likeliest class wrong": sums["wrong"].tolist()},
        )
        agreement = partial(_class_agreement, sums["likeliest"] / rows, sums["outcomes"] / rows) if inverted else None
        return Scores(
            values, agreement, "top_class", _top_class_probes, histogram, uneventful=int(sums["outcomes"].argmax())
        )


def _top_class_probes(forecast: Forecast) -> Iterator[Probe]:
    confidence = ClassForecast.expect(forecast).probabilities.max(axis=1)
    bins = (np.ceil(confidence * CONFIDENCE_BINS - 1e-9).astype(np.intp) - 1).clip(0, CONFIDENCE_BINS - 1)
    yield Probe(_numbered(bins, CONFIDENCE_BINS), confidence, partial(np.equal, forecast.point))


def _class_agreement(likeliest: Floats, outcomes: Floats, forecast: Forecast, outcome: Floats) -> Floats:
    said, true = forecast.point.astype(np.intp), outcome.astype(np.intp)
    return np.asarray((said == true) - outcomes[said] - likeliest[true] + likeliest @ outcomes)


class ContinuousScorer(Accumulator[Scored, Scores]):
    def __init__(self) -> None:
        self._sums = Totals[str]()

    def add(self, scored: Scored) -> None:
        forecast, outcome, weight = ContinuousForecast.expect(scored.forecast), scored.outcome, scored.weight
        inside = (forecast.quantile(0.1) <= outcome) & (outcome <= forecast.quantile(0.9))
        unsure, columns = forecast.spread > 0, np.array([np.ones(len(outcome)), forecast.point, outcome])
        z = (outcome - forecast.mean)[unsure] / forecast.spread[unsure]
        self._sums.add(
            weight=weight.sum(),
            absolute_error=weight @ np.abs(outcome - forecast.point),
            inside=weight @ inside,
            on_median=weight @ (outcome == forecast.quantile(0.5)),
            unsure=weight @ unsure,
            squared_z=weight[unsure] @ z**2,
            products=columns @ columns.T,
        )

    def result(self) -> Scores:
        sums, products = self._sums, self._sums["products"]
        values = {
            "mean_squared_z": sums.ratio("squared_z", "unsure"),
            "coverage_80": sums.ratio("inside", "weight") if sums["unsure"] else None,
            "mean_absolute_error": sums.ratio("absolute_error", "weight"),
        }
        rows, totals = products[0, 0], products[0, 1:]
        [xx, xy], [_, yy] = products[1:, 1:] - np.outer(totals, totals) / max(rows, 1)
        varies = xx > 1e-9 * products[1, 1] and yy > 1e-9 * products[2, 2]
        inverted = bool(varies and xy < -3 * np.sqrt(xx * yy / rows))
        probes = partial(_quantile_probes, CHECKED_LEVELS if sums["unsure"] else ())
        agreement = partial(_amount_agreement, totals / rows) if inverted else None
        return Scores(values, agreement, "quantile", probes, ties=(sums.ratio("on_median", "weight") or 0) > OFTEN)


def _amount_agreement(means: Floats, forecast: Forecast, outcome: Floats) -> Floats:
    return np.asarray((forecast.point - means[0]) * (outcome - means[1]))


def _quantile_probes(levels: Sequence[float], forecast: Forecast) -> Iterator[Probe]:
    forecast, rows = ContinuousForecast.expect(forecast), len(forecast.point)
    for level in levels:
        covered = partial(np.greater_equal, forecast.quantile(level))
        yield Probe(GroupCodes.whole(rows, str(level)), forecast.coverage(level), covered)


def _numbered(codes: Ints, count: int) -> GroupCodes:
    return GroupCodes(codes, tuple(map(str, range(count))))
