"""`audit_model`, held to what the model itself predicts."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from decision_lib import InputError, audit, audit_model

COSTS = {"kind": "threshold", "false_positive": 1, "false_negative": 4}
ANY_ERROR = {"kind": "matrix", "error": 1}
INPUTS = ["a", "b"]


def cases(seed, n=1200):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, n))
    return pd.DataFrame({
        "a": a, "b": b, "site": rng.choice(["north", "south"], n), "bill": rng.uniform(2, 9, n),
        "y": (rng.random(n) < expit(2 * a - b - 1)).astype(int), "amount": 20 + 3 * a + noise,
        "grade": np.array(["low", "mid", "high"])[np.digitize(a + noise / 2, [-0.5, 0.5])],
    }, index=rng.permutation(n) + 5000)  # fmt: skip


TRAIN, ROWS = cases(0), cases(1)
X, Y = ROWS[INPUTS], ROWS.y
MODEL = LogisticRegression().fit(TRAIN[INPUTS], TRAIN.y)
NAMELESS = LogisticRegression().fit(TRAIN[INPUTS].to_numpy(), TRAIN.y)
CHANCE = MODEL.predict_proba(X)[:, 1]


def audited(model=MODEL, X=X, y=Y, decision=COSTS, **keys):
    return audit_model(model, X, y, decision=decision, **{"calibration": "none", "blind_spots": False} | keys)


def cost(result):
    return result.record.policies["audited"].cost


class Answering:
    """A model that has nothing but one method."""

    def __init__(self, method, answer):
        setattr(self, method, answer)


@pytest.fixture(scope="module")
def by_hand():
    columns = {"outcome": "y", "features": INPUTS}
    keys = {"prediction": {"probability": "p"}, "decision": COSTS, "calibration": "none"}
    return audit(ROWS.assign(p=CHANCE), columns=columns, **keys)


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (MODEL, X, Y),
        (MODEL, ROWS[["site", "b", "a"]], Y.to_numpy()),
        (MODEL, ROWS, "y"),
        (MODEL, X.to_numpy(), Y.to_frame()),
        (MODEL, pl.from_pandas(ROWS), pl.Series(Y.to_numpy())),
        (MODEL, pl.from_pandas(ROWS).lazy(), "y"),
        (MODEL, pa.Table.from_pandas(ROWS), pa.array(Y)),
        (NAMELESS, X.to_numpy(), Y.tolist()),
        (NAMELESS, X.to_numpy().tolist(), Y.to_numpy()[:, None]),
        (NAMELESS, sparse.csr_matrix(X), Y == 1),
        (NAMELESS, pd.DataFrame(X.to_numpy()), Y.to_numpy(float)),
        (Answering("predict_proba", MODEL.predict_proba), X, Y),
        (Answering("predict_proba", lambda X: MODEL.predict_proba(X)[:, 1]), X, Y),
    ],
)
def test_it_is_the_audit_of_the_models_own_predictions(model, X, y, by_hand):
    result = audited(model, X, y)
    assert (cost(result), result.record.domain.flag_rate) == (cost(by_hand), by_hand.record.domain.flag_rate)
    assert (result.decide(X)["action"] == "act").tolist() == (CHANCE > 0.2).tolist()


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ((False, True), None),
        (("no", "Yes"), None),
        ((-1, 1), None),
        (("good", "bad"), "bad"),
        ((1, 0), 0),
        ((2.0, 1.0), 1),
    ],
)
@pytest.mark.parametrize("kind", [LogisticRegression, RidgeClassifier])
def test_the_event_is_found_wherever_its_class_stands(kind, labels, positive):
    named = np.array(labels)
    model, plain = (kind().fit(TRAIN[INPUTS], y) for y in (named[TRAIN.y], TRAIN.y))
    result = audited(model, y=named[Y], positive=positive, calibration="platt")
    assert cost(result) == cost(audited(plain, calibration="platt"))
    assert result.record.calibration.raw["auroc"] > 0.8


def test_one_of_several_classes_can_be_the_event():
    model = LogisticRegression().fit(TRAIN[INPUTS], TRAIN.grade)
    decisions = audited(model, y=ROWS.grade, prediction={"positive": "low"}).table("decisions")
    rows = ROWS.assign(p=model.predict_proba(X)[:, 1]).loc[decisions.index]
    assert decisions["cost"].tolist() == np.where(rows.p > 0.2, rows.grade != "low", 4 * (rows.grade == "low")).tolist()


GRADER = LogisticRegression().fit(TRAIN[INPUTS], TRAIN.grade)


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (GRADER, None),
        (RidgeClassifier().fit(TRAIN[INPUTS], TRAIN.grade), None),
        (Answering("predict", GRADER.predict), None),
        (Answering("predict_proba", lambda X: GRADER.predict_proba(X)[:, ::-1]), ["mid", "low", "high"]),
    ],
)
def test_equal_costs_name_the_class_that_the_model_does(model, classes):
    result = audited(model, y=ROWS.grade, decision=ANY_ERROR, classes=classes)
    assert result.decide(X)["action"].tolist() == (model if hasattr(model, "predict") else GRADER).predict(X).tolist()


def test_a_binary_model_takes_a_matrix():
    tiers = {"none": {0: 0, 1: 9}, "call": {0: 1, 1: 4}, "visit": {0: 3, 1: 1}}
    result = audited(decision={"kind": "matrix", "costs": tiers})
    expected = np.column_stack([1 - CHANCE, CHANCE]) @ np.array([[0, 1, 3], [9, 4, 1]])
    assert result.decide(X)["action"].tolist() == np.array(list(tiers))[expected.argmin(axis=1)].tolist()
    assert audited(decision=ANY_ERROR).decide(X)["action"].tolist() == list(map(str, MODEL.predict(X)))


def test_hard_labels_are_recalibrated_to_how_often_they_are_right():
    model = Answering("predict", lambda X: np.where(MODEL.predict(X), "bad", "good"))
    result = audited(model, y=np.where(Y, "bad", "good"), positive="bad", calibration="isotonic")
    found = result.decide(X)["probability"].groupby(MODEL.predict(X)).mean()
    assert found.tolist() == pytest.approx(Y.groupby(MODEL.predict(X)).mean().tolist(), abs=0.05)


def test_a_regressor_provides_its_quantile_or_serves_as_a_score():
    model = LinearRegression().fit(TRAIN[INPUTS], TRAIN.amount)
    result = audited(
        model, y=ROWS.amount, decision={"kind": "quantity", "shortfall": 9, "excess": 1}, calibration="auto"
    )
    assert (result.decide(X)["action"] - model.predict(X)).mean() == pytest.approx(1.28, abs=0.15)
    assert audited(model, calibration="platt").record.calibration.raw["auroc"] > 0.8


def test_an_outlier_detectors_low_scores_mean_the_event():
    model, odd = IsolationForest(n_estimators=20, random_state=0).fit(TRAIN[INPUTS]), np.hypot(X.a, X.b) > 2
    assert audited(model, y=odd, calibration="platt").record.calibration.raw["auroc"] > 0.9
    with pytest.raises(InputError, match="Say which class"):
        audited(model, y=np.where(odd, -1, 1))


def test_a_pipelines_features_are_those_with_a_range_or_few_levels():
    def dressed(rows):
        number = np.arange(len(rows))
        return rows[["a", "site"]].assign(
            term=np.char.add((number % 30 * 12).astype(str), " months"),
            shop=pd.Categorical(number % 3),
            opened=pd.Timestamp("2025-01-01") + pd.to_timedelta(number % 200, "D"),
            note=[f"note {n}" for n in number],
            case=rows.index,
        )

    steps = (StandardScaler(), ["a"]), (OneHotEncoder(), ["site", "term", "shop"]), (CountVectorizer(), "note")
    model = make_pipeline(make_column_transformer(*steps), LogisticRegression()).fit(dressed(TRAIN), TRAIN.y)
    for rows in (dressed(ROWS), pa.Table.from_pandas(dressed(ROWS))):
        result = audited(model, rows, id="case")
        kinds = {own.column: (own.categorical, own.date) for own in result.policy.columns.features}
        assert kinds == {"a": (0, 0), "site": (1, 0), "term": (1, 0), "shop": (1, 0), "opened": (0, 1)}
        assert 'leave out "note"' in repr(result) and result.record.name == "LogisticRegression"


def test_texts_are_inputs_without_a_domain():
    texts = np.where(X.a > 0, "loud and hot", "quiet").tolist()
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, Y)
    result = audited(model, texts, groups=ROWS.site)
    assert result.record.domain is None and len(result.record.groups) == 2
    assert (
        result.decide(["hot", "quiet"])["probability"].tolist() == model.predict_proba(["hot", "quiet"])[:, 1].tolist()
    )


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize(
    "given",
    [
        {"X": ROWS, "groups": ["site"], "weight": "bill"},
        {"X": ROWS, "columns": {"groups": "site", "weight": "bill"}},
        {"model": NAMELESS, "X": ROWS[["site", "a", "bill", "b"]], "groups": "site", "weight": "bill"},
        {"extra": ROWS, "groups": "site", "weight": "bill"},
        {"extra": {"site": ROWS.site.tolist(), "bill": ROWS.bill}, "groups": "site", "weight": "bill"},
        {"extra": ROWS.bill, "groups": [ROWS.site], "weight": ROWS.bill.tolist()},
        {"X": X.to_numpy(), "extra": pl.from_pandas(ROWS[["bill"]]), "groups": ROWS[["site"]], "weight": "bill"},
    ],
)
def test_other_columns_may_be_in_x_or_beside_it(given):
    result = audited(decision=COSTS | {"false_negative": "bill"}, **given)
    rows = ROWS.assign(p=CHANCE).loc[result.table("decisions").index]
    paid = pd.Series(np.where(rows.p * rows.bill > 1 - rows.p, 1 - rows.y, rows.bill * rows.y), rows.index)
    expected = (paid * rows.bill).groupby(rows.site).sum() / rows.bill.groupby(rows.site).sum()
    assert result.table("groups").set_index("level")["cost"].to_dict() == pytest.approx(expected.to_dict())
    assert [feature.column for feature in result.policy.columns.features] == INPUTS
    decided = result.decide(X, extra=ROWS.bill)["action"]
    assert (decided == "act").to_dict() == (CHANCE * ROWS.bill > 1 - CHANCE).to_dict()


def test_groups_without_names_get_some():
    result = audited(groups=[ROWS.site.to_numpy(), ROWS.grade.tolist()])
    assert result.table("groups")["by"].value_counts().to_dict() == {"groups": 2, "groups_2": 3}


def test_our_columns_take_no_name_of_the_users(by_hand):
    names = {"a": "Model_Probability", "b": "outcome"}
    model, rows = LogisticRegression().fit(TRAIN[INPUTS].rename(columns=names), TRAIN.y), X.rename(columns=names)
    before = rows.copy()
    for y in (Y.to_numpy(), Y.rename("outcome")):
        result = audited(model, rows, y)
        assert (cost(result), result.record.domain.flag_rate) == (cost(by_hand), by_hand.record.domain.flag_rate)
    pd.testing.assert_frame_equal(rows, before)


def test_validation_rows_and_a_frozen_policy_leave_all_of_x_to_be_judged():
    other = cases(2, 500)
    fitted = audited(validation=(other[INPUTS], other.y), calibration="platt")
    assert (fitted.record.rows.validation, fitted.record.rows.test) == (500, 1200)
    frozen = pickle.loads(pickle.dumps(audited(policy=fitted.policy)))
    assert cost(frozen) == cost(fitted) and frozen.decide(X).equals(fitted.decide(X))


def test_a_result_says_that_the_rows_must_not_be_training_rows():
    fresh, stale = (audited(X=rows[INPUTS], y=rows.y, training=TRAIN[INPUTS]) for rows in (ROWS, TRAIN))
    assert all("only if the model was not trained on these rows" in text for text in (repr(fresh), fresh._repr_html_()))
    assert "1,200 of these 1,200 rows have the very inputs of a training row" in repr(stale)
    assert fresh.record.domain.learned_from == "training"


def test_an_outcome_among_the_inputs_is_pointed_out():
    model = LogisticRegression().fit(TRAIN[["a", "y"]], TRAIN.y)
    assert 'The outcome, "y", is among the columns' in repr(audited(model, ROWS))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"y": Y.sort_index()}, r'y: its index is not that of X; row 1 is "5000" here'),
        ({"X": X.reset_index(drop=True)}, "y: its index is not that of X"),
        ({"X": X.to_numpy(), "groups": ROWS.site.sort_index()}, "y: its index is not that of groups"),
        ({"extra": ROWS.sort_index()}, "extra: its index is not that of X"),
        ({"y": Y[:5]}, "y: it has 5 rows, and X has 1,200"),
        ({"y": ROWS[["y", "a"]]}, "y: expected one value for each row"),
        ({"y": None}, "y: expected one value for each row"),
        ({"y": "failed"}, 'neither X nor `extra` has a column "failed"'),
        ({"y": Y + 1}, '"2" is neither the positive outcome'),
        ({"extra": {"a": X.b}}, 'another column "a" has other values'),
        ({"X": ROWS[["a", "site"]]}, 'the model takes "b", which X lacks'),
        ({"X": ROWS.to_numpy()}, "the model takes 2 columns"),
        ({"model": NAMELESS, "X": ROWS}, "whose names it does not know"),
        ({"model": X, "X": MODEL}, "X: expected a frame, an array or a list of rows, and got LogisticRegression"),
        ({"policy": MODEL}, "expected a policy or its file"),
        ({"model": X}, "a DataFrame has none of `predict_proba`"),
        ({"model": GRADER, "y": ROWS.grade}, "Say which class that is"),
        ({"model": LogisticRegression().fit(X, np.where(Y, "bad", "good"))}, "Say which class that is"),
        ({"positive": "yes"}, '"yes" is not a class'),
        ({"model": Answering("predict_proba", GRADER.predict_proba), "y": ROWS.grade}, "has no `classes_`"),
        ({"model": SVC(decision_function_shape="ovo").fit(X[:99], ROWS.grade[:99])}, "scores pairs of classes"),
        ({"model": LinearRegression().fit(X, X), "decision": {"kind": "quantity"}}, "one output at a time"),
        ({"model": LinearRegression().fit(X, Y), "decision": ANY_ERROR}, "needs `costs` for exactly two outcomes"),
        ({"decision": {"kind": "quantity", "shortfall": 1, "excess": 1}}, "is a classifier"),
        ({"decision": {"false_positive": 1}}, "`kind` is missing"),
        ({"grups": ["site"]}, "did you mean `groups`"),
        ({"groups": ["site"]}, 'there is no column "site"'),
        ({"test": ROWS}, "`test`: this key belongs under `data`"),
        ({"validation": ROWS}, r"expected `\(X, y\)`"),
    ],
)
def test_what_cannot_be_told_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        audited(**given)


def test_a_model_that_was_fitted_again_no_longer_decides_under_the_old_audit():
    model = LogisticRegression().fit(TRAIN[INPUTS], TRAIN.y)
    result = audited(model)
    model.set_params(class_weight="balanced").fit(TRAIN[INPUTS], TRAIN.y)
    with pytest.raises(InputError, match="no longer predicts"):
        result.decide(X)


@pytest.mark.parametrize(("model", "form"), [(MODEL, pd.DataFrame), (MODEL, pl.from_pandas), (NAMELESS, np.asarray)])
def test_a_row_that_the_model_cannot_take_stops_no_other(model, form):
    result, spoilt = audited(model, form(X)), X[:5].assign(a=[np.inf, np.nan, *X["a"][2:5]])
    decisions = result.decide(form(spoilt))
    assert decisions["status"].tolist() == ["bad_row", "no_prediction", *["answered"] * 3]
    assert decisions["probability"][2:].tolist() == pytest.approx(CHANCE[2:5])
    assert result.decide(form(X[:0])).empty and len(repr(result.record) + repr(result.policy)) < 400
