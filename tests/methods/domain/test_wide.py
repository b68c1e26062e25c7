"""Tables with more features than a policy keeps in full."""

import json

import numpy as np
import pytest
from scipy import stats

from benchmarks.simulations.wide import embedding
from decision_lib.core.wide import WIDE
from decision_lib.methods.domain import Domain
from decision_lib.methods.domain.mahalanobis import RIDGE, ellipsoid_of, fit_whitening
from decision_lib.methods.drift import learn_reference
from decision_lib.methods.drift.numbers import KnotCounts
from decision_lib.stats.two_sample import Sizes, kolmogorov_smirnov
from tests.methods.domain.samples import learn, matrix, reasons
from tests.methods.drift.samples import observed

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("rows", "features", "kept"), [(30, 1000, 30), (400, 1000, 250), (700, 625, 400)])
def test_the_distance_is_that_of_the_covariance_with_its_small_eigenvalues_pooled(rng, rows, features, kept):
    points, new = np.split(embedding(features)(rng, rows + 20), [rows])
    values, vectors = np.linalg.eigh(points.T @ points / rows)
    values[:-kept] = values[:-kept].mean()
    covariance = vectors * (values + RIDGE + min(features / rows, 1) ** 2 / 2) @ vectors.T
    ellipsoid = ellipsoid_of(fit_whitening(points))
    distance, _ = ellipsoid.measure(new)
    np.testing.assert_allclose(distance**2, np.sum(new.T * np.linalg.solve(covariance, new.T), axis=0))

    for point, own in zip(new, distance, strict=True):
        assert [ellipsoid.clearly_within(point, own * factor) for factor in (1, 1.1)] == [False, True]
        rough = point[:, None].astype(np.float32)
        assert [len(ellipsoid.maybe_beyond(rough, own * factor)) for factor in (1, 1.1)] == [1, 0]

    new[0, :7] = np.nan
    others = new[0, 7:] @ np.linalg.solve(covariance[7:, 7:], new[0, 7:])
    assert ellipsoid.measure(ellipsoid.filled(new[:1]))[0] ** 2 == pytest.approx(others)


def test_a_wide_domain_is_small_and_flags_each_row_alike_alone_and_in_a_batch(rng):
    source = embedding(2_000)
    domain, new = learn(matrix(source(rng, 520))), source(rng, 100)
    assert (domain.distances.references.shape, domain.distances.whitening.shape) == ((500, 2_000), (2_000, 126))
    new[:5, 1_000:] = new[5:10, 1_000:]
    together = reasons(domain, rows := matrix(new))
    assert all("mahalanobis" in text for text in together[:5])
    assert together[5:].count(None) > 85
    reloaded = Domain.model_validate(json.loads(domain.model_dump_json()))
    assert [reasons(reloaded, rows.take(np.array([row])))[0] for row in range(7)] == together[:7]


def test_nothing_is_thinned_up_to_the_stated_width(rng):
    assert fit_whitening(rng.normal(size=(50, WIDE))).shape == (WIDE, WIDE)


@pytest.mark.parametrize(("features", "knots"), [(WIDE, 512), (2_000, 128)])
def test_drift_allows_for_the_coarseness_of_fewer_quantiles(rng, features, knots):
    before, after = rng.normal(size=3_000), rng.normal(0.1, size=3_000)
    rows = observed(3_000, numeric={f"x{number}": before for number in range(features)})
    counts = KnotCounts(learn_reference(rows, chance_rate=None).numeric["x0"])
    counts.add(after, None)
    shift, exact = counts.shift(sizes := Sizes(3_000, 3_000)), stats.ks_2samp(before, after).statistic
    assert counts.reference.knots.shape == (knots,)
    assert shift.distance == pytest.approx(exact, abs=0.5 / knots)
    assert shift.p_value == kolmogorov_smirnov(shift.distance - 0.5 / knots, sizes)
