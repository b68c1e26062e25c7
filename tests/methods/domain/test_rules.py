"""The rules on one feature at a time, and the domain in words."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import binomtest

from decision_lib.methods.domain import Domain, learn_domain
from decision_lib.methods.domain.conformal import conformal_cut, robust_cut
from tests.methods.domain.samples import batch, in_record, learn, matrix, reasons

NAN = np.nan


def test_declared_ranges_are_inclusive_and_need_no_rows():
    ranges = {"dose": (1, 5), "age": (None, 90)}
    domain = learn_domain(None, numeric=["dose", "age"], categorical=[], ranges=ranges, units=None, learned_from=None)
    rows = batch(dose=np.array([1, 5, 0.99, NAN, 3]), age=np.array([-4, 90, 20, 20, 91]))
    assert reasons(domain, rows) == [None, None, "declared_range: dose", None, "declared_range: age"]
    assert (domain.chance_rate, domain.holds_rows) == (0, False)
    assert "mahalanobis" in in_record(domain).skipped_rules
    assert "dose from 1 to 5 and age at most 90" in in_record(domain).statement[0]


def test_each_rule_names_its_feature_and_is_counted():
    domain = learn(batch(a=np.arange(100) % 10, b=np.arange(100) % 5, site=["North", "south"] * 50))
    domain = domain.replace(distances=None)
    rows = batch(
        a=np.array([9, 10, 10, NAN, 3]), b=np.array([0, 4, 40, 1, 1]), site=["NORTH", "south", "east", "south", None]
    )
    assert reasons(domain, rows) == [
        None,
        "learned_range: a",
        "learned_range: b; unseen_category: site",
        "missing_value: a",
        "missing_value: site",
    ]
    assert domain.flags(rows).counts() == {
        ("learned_range", "a"): 1,
        ("learned_range", "b"): 1,
        ("unseen_category", "site"): 1,
        ("missing_value", "a"): 1,
        ("missing_value", "site"): 1,
    }


@pytest.mark.parametrize("values", [[], [3.0], [3.0, 99.0]])
def test_the_description_is_plain_text_with_or_without_flags(values):
    described = learn(batch(a=np.arange(300.0) % 9)).flags(batch(a=np.array(values))).describe()
    assert (described.type, len(described)) == (pa.string(), len(values))


def test_a_gap_is_allowed_where_one_was_seen_and_a_value_is_not_where_none_was():
    domain = learn(batch(gappy=np.array([1, NAN, 2, NAN]), blank=np.full(4, NAN)))
    rows = batch(gappy=np.array([NAN, 1]), blank=np.array([NAN, 0]))
    assert reasons(domain, rows) == [None, "learned_range: blank"]


def test_a_level_that_is_listed_but_in_no_row_was_not_seen():
    rows = batch(site=["a", "a", "b", "b", "c"])
    assert reasons(learn(rows.take(np.arange(4))), rows)[-1] == "unseen_category: site"


def test_identifiers_are_not_checked_for_new_levels_but_other_categories_are():
    domain = learn(batch(serial=[f"s{i}" for i in range(500)], site=["a", "b"] * 250))
    assert reasons(domain, batch(serial=["new", "new"], site=["a", "c"])) == [None, "unseen_category: site"]
    assert "serial" in in_record(domain).skipped_rules["unseen_category"]
    assert "s17" not in domain.model_dump_json()


def test_a_category_that_names_the_subject_is_an_identifier():
    subject = np.arange(1_000) // 20
    assert learn(batch(patient=[f"p{i}" for i in subject]), units=subject).categories["patient"].keys is None


def test_the_chance_of_a_new_level_is_the_share_of_levels_seen_once():
    assert learn(batch(site=["a"] * 98 + ["b", "c"])).chance_rate == 0.02


def test_ranges_get_a_margin_only_where_chance_would_often_pass_them():
    values = np.random.default_rng(0).normal(size=(1_000, 50))
    many, one = learn(matrix(values)).extents()[0], learn(matrix(values[:, :1])).extents()[0]
    assert many.seen == (one.low, one.high) == (values[:, 0].min(), values[:, 0].max())
    assert many.seen[1] < many.high < many.seen[1] + 2


def test_the_cut_allows_for_rows_that_come_in_subjects():
    scores = np.repeat(np.arange(399.0), 5)
    cut = conformal_cut(scores, scores.astype(int))
    assert cut.value == 397  # as for 399 single rows
    assert set(scores[cut.by_chance]) == {397, 398}


@pytest.mark.parametrize("size", [1, 2, 3, 19])
def test_few_rows_name_the_rules_that_did_not_run(size):
    rows = matrix(np.random.default_rng(size).normal(size=(size, 3)))
    domain = learn(rows)
    assert f"needs 20 rows, and there were {size}" in in_record(domain).skipped_rules["nearest_neighbour"]
    assert not domain.flags(rows).outside.any()
    assert reasons(domain, matrix([[0, 50, 0]])) == ["learned_range: x1"]


def test_a_domain_stored_without_distances_says_what_they_needed_then():
    stored = learn(batch(a=np.arange(200))).model_dump(exclude={"distances", "units_for_distances"})
    assert "needs 249 rows" in in_record(Domain.model_validate(stored)).skipped_rules["mahalanobis"]


@pytest.mark.parametrize("units", [20, 100, 600])
def test_the_robust_cut_keeps_near_its_rate_on_an_exponential_tail(units):
    rng = np.random.default_rng(units)
    cuts = [robust_cut(rng.exponential(size=units), np.arange(units), 0.01) for _ in range(600)]
    passed = np.mean([np.exp(-cut.value) for cut in cuts])
    assert 0.008 < passed < 0.012
    assert np.mean([cut.by_chance for cut in cuts]) == pytest.approx(passed, rel=0.25)


@pytest.mark.parametrize("units", [30, 150, 400])
def test_one_wild_subject_does_not_set_the_robust_cut(units):
    unit = np.arange(5 * units) // 5
    scores = np.where(unit == 0, 1e6, np.random.default_rng(0).random(len(unit)))
    cut = robust_cut(scores, unit, 0.01)
    assert cut.value < 1.2 and cut.by_chance[:5].all()


def test_few_rows_say_how_high_the_chance_rate_could_be():
    few, many = (learn(batch(a=np.arange(rows) % 10, site=["a"] * (rows - 2) + ["b", "c"])) for rows in (100, 300))
    most = binomtest(2, 100, alternative="less").proportion_ci().high
    assert f"could be as high as {most:.1%}" in " ".join(in_record(few).statement)
    assert "could be as high" not in " ".join(in_record(many).statement)


def test_a_wild_value_stretches_neither_its_own_range_nor_the_others():
    values = np.random.default_rng(0).normal(size=(100, 4))
    values[0, 0] = 9999
    domain = learn(matrix(values))
    assert domain.extents()[0].seen[1] == 9999
    assert max(extent.high for extent in domain.extents()) < 5
    assert "A wild value was left out of the range of x0" in " ".join(in_record(domain).statement)


def test_the_statement_stays_short_and_names_no_level():
    rng = np.random.default_rng(0)
    rows = batch(**{f"x{j}": rng.normal(size=60) for j in range(500)}, ward=["oncology", "maternity"] * 30)
    statement = " ".join(in_record(learn(rows)).statement)
    assert "60 training rows" in statement
    assert "492 more" in statement
    assert "oncology" not in statement
    assert len(statement) < 1_200


def test_the_distances_say_whether_they_lack_subjects_or_numbers():
    few, none = learn(batch(a=np.arange(600)), units=np.arange(600) // 40), learn(batch(site=["a", "b"] * 300))
    assert in_record(few).skipped_rules["mahalanobis"] == "a distance needs 20 subjects, and there were 15"
    assert in_record(none).skipped_rules["mahalanobis"] == "no feature is numeric"


def test_a_domain_stored_with_its_skipped_rules_equals_a_fresh_one():
    domain = learn(batch(a=np.arange(20)))
    assert Domain.model_validate(domain.model_dump() | {"skipped_rules": in_record(domain).skipped_rules}) == domain
