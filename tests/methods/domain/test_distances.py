import json

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import kurtosis, mstats
from sklearn.datasets import load_digits

from benchmarks.simulations.domain import heavy_tailed, holed, normal, untidy
from decision_lib.methods.domain import Domain
from decision_lib.methods.domain.distances import DISTANCE_RULES
from decision_lib.methods.domain.mahalanobis import Ellipsoid, fit_whitening
from decision_lib.methods.domain.scales import neighbour_weights
from decision_lib.methods.domain.splits import drawn, folds, number_units
from tests.methods.domain.samples import in_record, learn, matrix, reasons

pytestmark = pytest.mark.filterwarnings("error")


def switches(rng, rows):
    return (rng.random((rows, 14)) < 0.3).astype(float)


SOURCES = pytest.mark.parametrize("source", [normal(1), normal(8, 0.8), heavy_tailed, untidy, switches])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def broken(domain, rows, rule):
    return np.array([rule in (text or "") for text in reasons(domain, rows)])


def nearest(stored, values):
    points = (values - [s.centre for s in stored.scales.values()]) / [s.spread for s in stored.scales.values()]
    weights = stored.neighbour_weights or 1
    return KDTree(stored.references.unpack() * weights).query(points * weights)[0]


def test_the_whitening_gives_scipys_mahalanobis_distance(rng):
    points = normal(4, 0.6)(rng, 2_000)
    expected = cdist(points, np.zeros((1, 4)), "mahalanobis", VI=np.linalg.inv(points.T @ points / 2_000))[:, 0]
    np.testing.assert_allclose(Ellipsoid(fit_whitening(points)).measure(points)[0], expected, rtol=3e-3)


def test_a_row_with_gaps_has_the_distance_of_its_other_features():
    covariance = 0.7 + 0.3 * np.eye(4)
    ellipsoid = Ellipsoid(np.linalg.inv(np.linalg.cholesky(covariance)).T)
    distance, _ = ellipsoid.measure(ellipsoid.filled(np.array([[2, np.nan, -1, np.nan]])))
    assert distance[0] == pytest.approx(
        cdist([[2, -1]], [[0, 0]], "mahalanobis", VI=np.linalg.inv(covariance[:2, :2])).item()
    )


@pytest.mark.parametrize("source", [normal(2), normal(8, 0.5), heavy_tailed, switches])
def test_the_shortcuts_flag_what_a_k_d_tree_and_the_plain_formula_flag(rng, source):
    domain = learn(matrix(source(rng, 5_000)))
    new, stored = 1.3 * source(rng, 20_000), domain.distances
    points = (new - [s.centre for s in stored.scales.values()]) / [s.spread for s in stored.scales.values()]
    far = {
        "nearest_neighbour": nearest(stored, new[::5]) > stored.neighbour_cut,
        "mahalanobis": np.linalg.norm(points[::5] @ stored.whitening.unpack(), axis=1) > stored.mahalanobis_cut,
    }
    for rule, expected in far.items():
        assert 0 < expected.mean() < 1
        np.testing.assert_array_equal(broken(domain, matrix(new), rule)[::5], expected)


def test_a_broken_correlation_is_blamed_on_the_odd_feature(rng):
    domain = learn(matrix(normal(5, 0.95)(rng, 2_000)))
    usual, odd = reasons(domain, matrix([[1, 1, 1, 1, 1], [1, 1, 1, -1, 1]]))
    assert (usual, odd) == (None, "mahalanobis: x3; nearest_neighbour: x3")


def test_gaps_in_some_rows_do_not_hide_a_broken_correlation(rng):
    values = normal(5, 0.95)(rng, 2_000)
    values[rng.random(values.shape) < 0.15] = np.nan
    usual, odd = reasons(learn(matrix(values)), matrix([[2, np.nan, 2, 2, 2], [1, np.nan, 1, -1, 1]]))
    assert usual is None
    assert "mahalanobis: x3" in odd


def test_only_the_nearest_neighbour_finds_a_hole(rng):
    flags = learn(matrix(holed(rng, 2_000))).flags(matrix([[0, 0], [0.8, 0]]))
    assert flags.outside.tolist() == [True, False]
    assert [rule for rule, _ in flags.counts()] == ["nearest_neighbour"]


@pytest.mark.parametrize("row", range(4))
def test_a_wild_training_value_does_not_blind_the_distances(rng, row):
    values = normal(3, 0.95)(rng, 1_000)
    values[row, 0] = -1e308
    assert "mahalanobis: x0" in reasons(learn(matrix(values)), matrix([[-1.5, 1.5, 1.5]]))[0]


@SOURCES
@pytest.mark.parametrize("far", [1e9, 1e300, -1.7e308])
def test_the_farthest_row_breaks_every_distance_rule(rng, source, far):
    values = source(rng, 600)
    row = values[:1].copy()
    row[0, 0] = far
    assert reasons(learn(matrix(values)), matrix(row)) == ["learned_range: x0; mahalanobis: x0; nearest_neighbour: x0"]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_measure_changes_no_flag(rng, unit):
    values, new = normal(3, 0.8)(rng, 600), 2 * normal(3, 0.8)(rng, 300)
    assert reasons(learn(matrix(values * unit)), matrix(new * unit)) == reasons(learn(matrix(values)), matrix(new))


def test_more_features_than_rows(rng):
    domain = learn(matrix(normal(320, 0.5)(rng, 300)))
    assert domain.flags(matrix(normal(320, 0.5)(rng, 500))).outside.mean() < 0.04
    assert broken(domain, matrix(1.2 * normal(320)(rng, 50)), "mahalanobis").all()


def test_constant_features_leave_only_the_range():
    domain = learn(matrix(np.ones((400, 2))))
    assert in_record(domain).skipped_rules["mahalanobis"] == "no numeric feature varies"
    assert reasons(domain, matrix([[1, 1], [1, 1.01]])) == [None, "learned_range: x1"]


@SOURCES
def test_a_reloaded_domain_flags_each_row_alike_alone_and_in_a_batch(rng, source):
    domain, new = learn(matrix(source(rng, 1_000))), matrix(source(rng, 3_000))
    together = reasons(domain, new)
    reloaded = Domain.model_validate(json.loads(domain.model_dump_json()))
    flagged = [row for row, text in enumerate(together) if text][:40]
    assert flagged
    for row in [*flagged, *range(10)]:
        assert reasons(reloaded, new.take(np.array([row]))) == [together[row]]
    assert reasons(reloaded, new) == together
    assert reloaded == domain


def test_rows_within_a_rounding_error_of_the_cut_do_not_depend_on_their_batch(rng):
    domain = learn(matrix(normal(8, 0.8)(rng, 1_000)))
    inside, outside = np.zeros((20, 8)), 9 * rng.normal(size=(20, 8))
    for _ in range(60):
        middle = (inside + outside) / 2
        flagged = domain.flags(matrix(middle)).outside[:, None]
        inside, outside = np.where(flagged, inside, middle), np.where(flagged, middle, outside)
    alone = [domain.flags(matrix([row])).outside[0] for row in [*inside, *outside]]
    assert alone == [False] * 20 + [True] * 20


def test_the_order_of_the_rows_changes_nothing(rng):
    values, subject, order = untidy(rng, 6_000)[:, ::5], np.arange(6_000) // 4, rng.permutation(6_000)
    assert learn(matrix(values[order]), subject[order]) == learn(matrix(values), subject)


def test_no_subject_is_in_two_folds_and_large_subjects_do_not_fill_the_sample(rng):
    unit = number_units(np.arange(300_000, dtype=np.uint64) // np.uint64(1_000))
    sample = unit[drawn(unit, [rng.normal(size=len(unit))])]
    assert len(set(zip(sample, folds(sample, 1), strict=True))) == len(set(sample))
    assert len(sample) == 8_000
    assert len(set(sample[:2_000])) > 290


@pytest.mark.parametrize("source", [normal(2), heavy_tailed, switches])
def test_the_edges_passed_are_a_k_d_trees_even_at_an_edge(rng, source):
    stored, new = learn(matrix(source(rng, 1_000))).distances, 1.2 * source(rng, 2_000)
    expected = nearest(stored, new)
    edges = np.unique(np.sort(expected)[[500, 1_000, 1_900]] * np.array([[1 - 1e-9], [1 + 1e-9]]))
    passed = stored.edges_passed(matrix(new).numbers, np.arange(2_000), edges)
    np.testing.assert_array_equal(passed, np.searchsorted(edges, expected))


def test_a_features_weight_follows_from_scipys_kurtosis(rng):
    columns = np.array([rng.normal(size=3_000), rng.exponential(size=3_000), rng.uniform(0, 4, 3_000)])
    tamed = mstats.winsorize(columns, (1.5 / 3_000,) * 2, axis=1).data
    stride = tamed.std(axis=1) * np.sqrt(kurtosis(tamed, axis=1, fisher=False) / 3)
    np.testing.assert_allclose(neighbour_weights(columns), 1 / stride)


def test_a_code_for_unknown_in_a_few_rows_leaves_the_weight_alone(rng):
    column = rng.normal(size=(1, 1_000))
    column[0, :4] = -999, -999, -999, 9999
    assert neighbour_weights(column).item() == pytest.approx(1, abs=0.15)


def test_rare_switches_do_not_swamp_the_other_features(rng):
    def with_switches(points):
        return matrix(np.hstack([points, rng.random((len(points), 20)) < 0.01]))

    domain = learn(with_switches(normal(8, 0.9)(rng, 1_500)))
    odd = with_switches(normal(8, 0.9)(rng, 300) + 1.3 * np.resize([1, -1], 8))
    assert broken(domain, odd, "nearest_neighbour").mean() > 0.9


@pytest.mark.parametrize("wild", [15, 1e9])
@pytest.mark.parametrize("cells", [0, slice(None)], ids=["one value", "a whole row"])
@pytest.mark.parametrize("rows", [60, 1_000])
def test_one_wild_value_or_row_blinds_neither_distance(rng, rows, cells, wild):
    values = normal(8, 0.95)(rng, rows)
    values[0, cells] = wild * rng.choice([-1, 1], 8)[cells]
    domain, odd = learn(matrix(values)), normal(8, 0.95)(rng, 200) + 2 * np.resize([1, -1], 8)
    assert min(broken(domain, matrix(odd), rule).mean() for rule in DISTANCE_RULES) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "wild"), [((), 0), (36, 1e6), (36, 150), (slice(None), 1e6), (slice(None), 60)], ids=str
)
def test_a_withheld_digit_is_caught_whatever_one_training_row_holds(rng, cells, wild):
    pixels, digit = load_digits(return_X_y=True)
    flagged = []
    for withheld in range(10):
        known = rng.permutation(pixels[digit != withheld])
        known[0, [] if cells == () else cells] = wild
        domain = learn(matrix(known[:1_100]))
        flagged.append([domain.flags(matrix(own)).outside.mean() for own in (known[1_100:], pixels[digit == withheld])])
    falsely, rightly = np.mean(flagged, axis=0)
    assert falsely < 0.02 and rightly > 0.55


@pytest.mark.parametrize("rows", [40, 900])
def test_copied_training_rows_do_not_shrink_the_cut(rng, rows):
    values = normal(6)(rng, rows)
    once, thrice = (learn(matrix(np.tile(values, (copies, 1)))).distances for copies in (1, 3))
    assert thrice.neighbour_cut == pytest.approx(once.neighbour_cut, rel=0.25)


def test_few_subjects_are_each_left_out_whole(rng):
    def readings(subjects):
        return np.repeat(normal(6)(rng, subjects), 8, axis=0) + 0.01 * normal(6)(rng, 8 * subjects)

    domain = learn(matrix(readings(60)), np.arange(480) // 8)
    assert domain.chance_units == 60
    assert broken(domain, matrix(readings(500)), "nearest_neighbour").mean() < 0.04


def test_few_rows_have_their_leave_one_out_distances(rng):
    values = normal(3, 0.5)(rng, 30)
    left_out = [nearest(learn(matrix(np.delete(values, row, 0))).distances, values[[row]])[0] for row in range(30)]
    usual = learn(matrix(values)).distances.usual_distances
    np.testing.assert_allclose(usual, np.quantile(left_out, [0.5, 0.8, 0.95]), rtol=1e-5)


def test_the_stored_domain_is_small_says_that_it_holds_rows_and_is_checked(rng):
    domain = learn(matrix(normal(8)(rng, 20_000)))
    assert domain.holds_rows
    assert len(domain.model_dump_json(indent=1)) < 50_000
    cut_short = domain.model_dump()
    cut_short["distances"]["references"]["base64"] = "AAAA"
    with pytest.raises(ValidationError, match="do not fill"):
        Domain.model_validate(cut_short)
