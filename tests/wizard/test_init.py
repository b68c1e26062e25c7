import json
import re
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from decision_lib.core.errors import InputError
from decision_lib.spec.document import parse
from decision_lib.spec.loading import load_spec
from decision_lib.wizard.writing import yaml_line

pytestmark = pytest.mark.slow

N = 300
RANDOM = np.random.default_rng(0)
P = RANDOM.uniform(0.01, 0.6, N).round(3)
EVENT = (RANDOM.random(N) < P).astype(int)
MEAN = RANDOM.uniform(50, 150, N).round(1)
AMOUNT = (MEAN + RANDOM.normal(0, 5, N)).round(1)
SHARES = RANDOM.dirichlet([1, 1, 1], N).round(4)
PETS = np.array(["cat", "dog", "guinea pig"])[SHARES.argmax(axis=1)]
SITE = RANDOM.choice(["north", "south"], N)
ERRORS = ("--false-positive", "1", "--false-negative", "5")
UNITS = ("--shortfall", "9", "--excess", "1")


def table(name="scores.csv", **columns):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


def words(*labels):
    return np.array(labels)[EVENT]


FORMS = {
    "probability": (
        {"site": SITE, "p_fail": P, "failed": words("no", "yes")},
        ("failed", {"probability": "p_fail", "positive": "yes"}, ERRORS),
    ),
    "named event": (
        {"status": words("fraud", "fine"), "FraudRisk": P},
        ("status", {"probability": "FraudRisk", "positive": "fraud"}, ERRORS),
    ),
    "not the predicted label": (
        {"y_pred": (P > 0.5).astype(int), "y_true": EVENT, "y_proba": P},
        ("y_true", {"probability": "y_proba", "positive": "1"}, ERRORS),
    ),
    "logit": ({"logit": np.log(P), "y": EVENT}, ("y", {"logit": "logit", "positive": "1"}, ERRORS)),
    "score": ({"score": 900 * P, "y": EVENT == 1}, ("y", {"score": "score", "positive": "True"}, ERRORS)),
    "both columns": ({"p_0": 1 - P, "p_1": P, "y": EVENT}, ("y", {"probability": "p_1", "positive": "1"}, ERRORS)),
    "probabilities": (
        {"pet": PETS, "p_guinea_pig": SHARES[:, 2], "p_cat": SHARES[:, 0], "P_Dog": SHARES[:, 1]},
        ("pet", {"probabilities": {"cat": "p_cat", "dog": "P_Dog", "guinea pig": "p_guinea_pig"}}, ("--error", "1")),
    ),
    "logits": (
        {"target": SHARES.argmax(axis=1)} | {f"z{k}": np.log(SHARES[:, k] + 0.001) for k in range(3)},
        ("target", {"logits": {"0": "z0", "1": "z1", "2": "z2"}}, ("--error", "1")),
    ),
    "mean": ({"noise": P, "heat": AMOUNT, "forecast": MEAN}, ("heat", {"mean": "forecast"}, UNITS)),
    "sd": ({"heat": AMOUNT, "mean": MEAN, "sd": P}, ("heat", {"mean": "mean", "sd": "sd"}, UNITS)),
    "named like a probability": (
        {"pIC50": AMOUNT, "pIC50_pred": MEAN, "pIC50_pred_std": P},
        ("pIC50", {"mean": "pIC50_pred", "sd": "pIC50_pred_std"}, ("--above", "120", "--gain", "9", "--cost", "1")),
    ),
    "not a bound": ({"y": AMOUNT, "yhat_lower": MEAN - 5, "yhat": MEAN}, ("y", {"mean": "yhat"}, UNITS)),
    "variance": ({"y": AMOUNT, "mu": MEAN, "var": P}, ("y", {"mean": "mu", "variance": "var"}, UNITS)),
    "quantiles": (
        {"demand": AMOUNT, "p90": MEAN + 6, "p50": MEAN, "p10": MEAN - 6},
        ("demand", {"quantiles": {0.1: "p10", 0.5: "p50", 0.9: "p90"}}, UNITS),
    ),
    "Korean probability": (
        {"흡연 여부": words("예", "아니요")[::-1], "예측 확률": P, "실제": words("예", "아니요")},
        ("실제", {"probability": "예측 확률", "positive": "예"}, ERRORS),
    ),
    "Korean named event": (
        {"흡연여부": EVENT[::-1], "이탈확률": P, "이탈_여부": words("이탈", "유지")},
        ("이탈_여부", {"probability": "이탈확률", "positive": "이탈"}, ERRORS),
    ),
    "Korean score": (
        {"잔액": MEAN, "위험점수": 900 * P, "정답": words("O", "X")[::-1]},
        ("정답", {"score": "위험점수", "positive": "O"}, ERRORS),
    ),
    "Korean logit": ({"로짓": np.log(P), "결과": EVENT}, ("결과", {"logit": "로짓", "positive": "1"}, ERRORS)),
    "Korean confidence": (
        {"예측 라벨": (P > 0.5).astype(int), "신뢰도": np.maximum(P, 1 - P), "실제라벨": EVENT},
        ("실제라벨", {"label": "예측 라벨", "confidence": "신뢰도", "positive": "1"}, ERRORS),
    ),
    "Korean sd": (
        {"판매량": AMOUNT, "예측값": MEAN, "표준_편차": P},
        ("판매량", {"mean": "예측값", "sd": "표준_편차"}, UNITS),
    ),
    "Korean interval": (
        {"실제값": AMOUNT, "예측치": MEAN, "예측하한95": MEAN - 9, "예측 상한 95": MEAN + 9},
        ("실제값", {"mean": "예측치", "interval": {"low": "예측하한95", "high": "예측 상한 95", "level": 0.95}}, UNITS),
    ),
    "Korean quantiles": (
        {"수요": AMOUNT, "분위수_10": MEAN - 6, "분위수90": MEAN + 6},
        ("수요", {"quantiles": {0.1: "분위수_10", 0.9: "분위수90"}}, UNITS),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_prediction_is_recognised_and_checks(command, form):
    columns, (outcome, prediction, costs) = FORMS[form]
    finished = command("init", table(**columns), *costs)
    spec = load_spec("audit.yaml")
    assert (spec.columns.outcome, spec.prediction.model_dump(exclude_defaults=True)) == (outcome, prediction)
    assert f"outcome        {outcome}" in finished.out
    assert command("check", "audit.yaml").status == 0


def test_other_columns_get_their_roles(command):
    name = table(
        case_id=[f"{index:05}" for index in range(N)],
        customer_id=np.arange(N) // 3,
        scored=pd.date_range("2025-01-01", periods=N),
        site=SITE,
        age=np.arange(N) % 60 + 18,
        pressure=MEAN,
        model_version="v2",
        p=P,
        y=EVENT,
    )
    command("init", name, *ERRORS)
    assert yaml.safe_load(Path("audit.yaml").read_text())["columns"] == {
        "outcome": "y",
        "id": "case_id",
        "subject": "customer_id",
        "time": "scored",
        "model_version": "model_version",
        "groups": ["site", {"column": "age", "bins": [38, 57]}],
        "features": ["site", "age", "pressure"],
    }


@pytest.mark.parametrize(("gap", "form"), [(" ", "NFC"), ("_", "NFC"), ("", "NFC"), ("", "NFD")])
def test_korean_columns_get_their_roles(command, gap, form):
    def spelled(name):
        return normalize(form, name.replace(" ", gap))

    columns = {
        "접수 ID": np.arange(N)[::-1],
        "고객 번호": np.arange(N) // 3,
        "예측 날짜": pd.date_range("2025-01-01", periods=N).strftime("%Y. %m. %d."),
        "표본 가중치": 1 + P,
        "모델 버전": "v2",
        "지점 코드": np.arange(N) % 4,
        "나이": np.arange(N) % 60 + 18,
        "우편 번호": np.arange(N) % 30 + 10_000,
        "조치 여부": EVENT[::-1],
        "구분": np.resize(["학습", "검증", "테스트"], N),
        "예측 확률": P,
        "실제 결과": [*words("음성", "양성")[:-1], "미정"],
    }
    finished = command("init", table(**{spelled(name): cells for name, cells in columns.items()}), *ERRORS)
    spec = yaml.safe_load(re.sub("(?<=[가-힣])[ _]", "", normalize("NFC", Path("audit.yaml").read_text())))
    assert list(spec["columns"].values()) == [
        *("실제결과", "접수ID", "고객번호", "예측날짜", "표본가중치", "모델버전"),
        ["지점코드", {"column": "나이", "bins": [38, 57]}],
        [{"column": "지점코드", "categorical": True}, "나이", {"column": "우편번호", "categorical": True}],
    ]
    assert spec["prediction"] == {"probability": "예측확률", "positive": "양성"}
    assert (spec["data"]["test"]["where"], spec["data"]["test"]["missing"]) == ({"구분": ["테스트"]}, ["미정"])
    assert f'"{"조치 여부".replace(" ", gap)}" is taken to hold the actions' in normalize("NFC", finished.out)


def test_codes_are_categorical_features(command):
    codes = {"area": np.resize(["01", "20"], N), "store": np.arange(N) % 4, "size": np.resize(["S", "M", "42"], N)}
    command("init", table(p=P, y=EVENT, visits=np.arange(N) % 4, **codes), *ERRORS)
    features = {feature.column: feature.categorical for feature in load_spec("audit.yaml").columns.features}
    assert features == {"visits": None, "area": True, "store": True, "size": True}
    assert command("check", "audit.yaml").status == 0


def test_logged_actions_are_no_feature_and_are_offered_as_todays_rule(command):
    finished = command("init", table(approved=1 - EVENT, y=EVENT, p=P), *ERRORS)
    assert '"approved" is taken to hold the actions taken' in finished.out
    assert load_spec("audit.yaml").current is None
    spec = Path("audit.yaml")
    spec.write_text(spec.read_text().replace("# current", "current").replace("# gates", "gates"))
    assert load_spec(spec).current.column == "approved"


def test_confidence_in_the_predicted_label_is_doubted(command):
    refused = command("init", table(label=EVENT, confidence=np.maximum(P, 1 - P)), *ERRORS)
    assert refused.status == 2 and "never below 0.5" in refused.err
    assert "never below 0.5" in command("init", "scores.csv", *ERRORS, "--prediction", "confidence").out
    assert "never below" not in command("init", table(y=EVENT, p_0=1 - P / 2, p_1=P / 2), *ERRORS, "--force").out


def test_from_a_messy_export_to_a_report_by_following_the_messages(command):
    rows = [f"{n:04};13.01.2025;Süd;{100 * P[n]:.1f} %;{('Nein', 'Ja')[EVENT[n]]}".replace(".", ",") for n in range(N)]
    lines = ["Export vom Montag", "", "Nr;Datum;Region;Risiko;Gekündigt", *rows, f"Summe;;;;{EVENT.sum()}"]
    Path("crm.csv").write_text("\r\n".join(lines).replace("13,01,", "13.01."), encoding="cp1252")
    assert "`--encoding`" in command("init", "crm.csv").err
    assert "`--skip-rows=-1`" in command("init", "crm.csv", "--encoding=cp1252").err
    command("init", "crm.csv", "--encoding=cp1252", "--skip-rows=-1", answers="20\n400\n30%\n")
    assert f'"Ja" ({EVENT.sum()})' in command("check", "audit.yaml").out
    record = json.loads(command("run", "audit.yaml", "--direct", "--json").out)
    assert record["rows"]["test"] == N
    assert record["policies"]["never"]["cost"]["value"] == pytest.approx(400 * EVENT.mean())


def test_training_rows_are_left_out(command):
    command("init", table(split=np.resize(["train", "val", "Test"], N), p=P, y=EVENT), *ERRORS)
    data = load_spec("audit.yaml").data
    assert (data.validation.where, data.test.where) == ({"split": ("val",)}, {"split": ("Test",)})


def test_an_outcome_that_is_not_known_yet(command):
    finished = command("init", table(p=P, y=[*words("no", "yes")[:-1], "pending"]), *ERRORS)
    assert '"pending" is taken to mean not known yet' in finished.out
    assert load_spec("audit.yaml").data.table.missing == ("pending",)


def test_a_doubt_is_said_and_flags_settle_it(command):
    name = table(a=EVENT, b=1 - EVENT, p=P, risk=P / 2, c=words("kept", "lost"))
    doubts = command("init", name, *ERRORS).out
    assert 'The outcome could also be "b"' in doubts
    assert 'The prediction could also be "risk"' in doubts
    settled = command("init", name, *ERRORS, "--force", "--outcome", "C", "--prediction", "risk", "--positive", "KEPT")
    spec = load_spec("audit.yaml")
    assert (spec.columns.outcome, spec.prediction.probability, spec.prediction.positive) == ("c", "risk", "kept")
    assert "could also" not in settled.out


def test_positive_takes_its_own_column(command):
    command("init", table(p_0=1 - P, p_1=P, y=EVENT), *ERRORS, "--positive", "0")
    assert load_spec("audit.yaml").prediction.probability == "p_0"


def test_costs_are_asked_for_until_they_make_sense(command):
    finished = command("init", table(p=P, y=EVENT, bill=MEAN), answers="1,5\n1.5\nbill\n30\n30%\n")
    decision = load_spec("audit.yaml").decision
    assert (decision.action_cost, decision.event_cost, decision.effectiveness) == (1.5, "bill", 0.3)
    assert '"1,5" is not a number' in finished.err
    assert "30 is not a share" in finished.err


def test_an_amount_may_be_a_go_or_no_go(command):
    command("init", table(y=AMOUNT, mean=MEAN), answers="what\nlow\n-2\n10\n1\n")
    decision = load_spec("audit.yaml").decision
    assert (decision.kind, decision.below, decision.gain, decision.cost) == ("go_no_go", -2, 10, 1)


@pytest.mark.parametrize("form", ["probability", "probabilities", "sd"])
def test_costs_are_never_invented(command, form):
    assert "Fill in `" in command("init", table(**FORMS[form][0])).out
    with pytest.raises(InputError, match="`decision`"):
        load_spec("audit.yaml")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--shortfall", "1"), "cannot be priced with --shortfall. Give --action-cost"),
        (("--false-positive", "1", "--event-cost", "2"), "cannot be priced with"),
        (("--false-positive", "1,000"), '--false-positive: "1,000" is not a number'),
        (("--outcome", "faild"), 'did you mean "failed"?'),
        (("--positive", "maybe"), '"failed" holds "no" and "yes"'),
        (("--prediction", "site"), "found no prediction"),
        (("-o", "scores.csv", "--force"), "is an input of this command"),
    ],
)
def test_a_refusal_writes_nothing(command, flags, expected):
    finished = command("init", table(**FORMS["probability"][0]), *flags)
    assert (finished.status, expected in finished.err, Path("audit.yaml").exists()) == (2, True, False)


def test_a_table_without_a_prediction(command):
    assert "Name them with --outcome and --prediction" in command("init", table(site=SITE, heat=AMOUNT)).err


@pytest.mark.parametrize(("outcome", "expected"), [("", "is empty"), (0, 'holds "0"'), (np.arange(N) % 3, "holds")])
def test_an_outcome_that_is_no_event(command, outcome, expected):
    assert f'the outcome "y" {expected}' in command("init", table(p=P, y=outcome), "--outcome", "y").err


def test_a_spec_is_not_overwritten(command):
    Path("audit.yaml").write_text("mine")
    assert command("init", table(p=P, y=EVENT), *ERRORS).status == 2
    assert Path("audit.yaml").read_text() == "mine"


def test_a_setting_that_the_file_needs_is_named_as_a_flag_and_kept(command):
    pd.DataFrame({"p": P, "y": EVENT, "région": SITE}).to_csv("a.csv", index=False, encoding="cp1252")
    assert "--encoding" in command("init", "a.csv", *ERRORS).err
    command("init", "a.csv", *ERRORS, "--encoding", "cp1252")
    assert load_spec("audit.yaml").data.table.encoding == "cp1252"


def test_odd_names_and_another_folder(command):
    Path("specs").mkdir()
    group = "x: {y} # [z], 'q\"\x1b[2J"
    name = table("Prüfung #1 [a].csv", **{"p": P, "y": EVENT, group: SITE, "null": SITE})
    finished = command("init", name, *ERRORS, "-o", "specs/a.yaml")
    spec = load_spec("specs/a.yaml")
    assert spec.name == "prufung-1-a"
    assert Path(spec.data.table.path).samefile(name)
    assert [grouping[0].column for grouping in spec.columns.groups] == [group, "null"]
    assert "\x1b" not in finished.out


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_any_text_is_written_as_text(text):
    assert parse(yaml_line("a", {text: [text]}, "comment"), "spec").content == {"a": {text: [text]}}


def test_a_korean_export_is_audited_by_following_the_advice(command):
    name, rows = normalize("NFD", "고객 이탈 (3월).csv"), 100  # several blocks of the reader's
    columns = {"지역": np.resize(["서울", "똠방", "대구시"], N), "예측 확률": P, "실제": words("아니오", "예")}
    pd.concat([pd.DataFrame(columns)] * rows).to_csv(name, index=False, encoding="cp949")
    advice = command("init", name, *ERRORS).err
    assert "`--encoding`" in advice and "`cp949`" in advice
    assert command("init", name, *ERRORS, "--encoding", "cp949").status == 0
    record = json.loads(command("run", "audit.yaml", "--direct", "--json").out)
    assert record["name"] == "고객-이탈-3월" and "똠방" in json.dumps(record, ensure_ascii=False)
    [policy] = map(str, Path("audits/고객-이탈-3월").glob("*/policy.json"))
    assert command("decide", policy, name, "-o", "out.csv").err == advice
    assert command("decide", policy, name, "-o", "out.csv", "--encoding", "cp949").status == 0
