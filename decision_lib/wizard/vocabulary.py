"""Words in column names that hint at a column's role. They only rank guesses, which the user is shown.

Korean names are put into these words by `korean.py`. Labels are compared whole, so theirs are listed here.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


OUTCOME = _words("outcome label target actual actuals truth true observed obs y class result event")
EVENT = _words(
    "failed failure fault churn churned default defaulted fraud admitted readmitted died converted clicked "
    "cancelled returned claim defect defective late spam sales demand sold rentals count price yield load grade"
)
EARLIER = _words("last previous prev prior before past lag")
PROBABILITY = _words("p prob proba probability probabilities risk chance likelihood pd propensity")
LOGIT = _words("logit logits logodds odds")
SCORE = _words("score scores pred prediction predicted yhat hat output")
POINTS = _words("points fico rating pct percent")
PER_CENT = _words("pct percent")
LABEL = _words("label class")
TRUTH = _words("actual actuals truth true observed obs gold")
COUNT = _words("forecast count counts n units qty quantity demand sales sold orders visits rentals days mean expected")
MEAN = _words(
    "forecast pred prediction predicted yhat hat estimate estimated expected mean mu "
    "arima autoarima ets autoets autoces theta mstl naive timegpt"
)
MEMBER = _words("m member ens ensemble model sample draw seed fold tree run p")
SD = _words("sd std stdev stddev sigma se uncertainty uq")
VARIANCE = _words("var variance")
EXTREME = _words("min max")
LOWER = _words("lower low lo lwr lb min")
BOUND = LOWER | _words("upper up high hi upr ub max")
OF_ONE_CASE = _words("obs pi")  # a prediction interval, beside the narrower one of the mean
QUANTILE_LEVEL = _words("quantile quantiles percentile q tau level alpha prob output")
ACTION = _words(
    "decision action alert flagged approved blocked ordered provided inspected contacted treated "
    "did acted intervention intervened treatment declined rejected reviewed called offered escalated"
)
ACTION_LABELS = _words(
    "act leave go no_go approve approved accept accepted allow allowed decline declined reject rejected deny denied "
    "block blocked review inspect inspected skip skipped "
    "승인 허용 통과 거절 거부 반려 차단 보류 검토 점검 생략 조치 미조치"
)
CHANCE_SEEN = _words("chance seen")
FROM_THE_MODEL = PROBABILITY | LOGIT | SCORE | _words("forecast confidence conf")

GROUP = _words("sex gender race ethnicity region country site state city segment language branch plant store")
TIME = _words("time timestamp ts date datetime dt ds day month at on when epoch created")
POSTCODE = _words("zip zipcode postcode postal postalcode plz cep pincode fips")
CODE = _words("code type category")
KEY = _words("id uuid key")
ID = KEY | _words("no nr number")
SUBJECT = _words(
    "person patient customer user account subject member client machine device household "
    "student employee borrower driver vehicle participant mrn"
)

YES = _words("1 yes y t ja oui si sí positive pos 예 네 참 양성 있음 유 맞음 해당 발생 o ○")
UNKNOWN = _words("na n/a nan #n/a null ? - unknown pending 미정 미상 미확인 미확정 모름 대기 알수없음") | {"알 수 없음"}
TRAINING = _words("train training 학습 훈련")
VALIDATION = _words("val valid validation dev calibration 검증 보정")
TEST = _words("test holdout 테스트 시험 평가")
