"""Korean column names in the words of `vocabulary`, so that every guess treats both languages alike."""

import re
import unicodedata
from functools import cache

# A _ marks where a word may be written apart. Words of one syllable are left out: they occur inside too many others.
_KOREAN = {
    "actual": "실제 실측 관측 정답 참_값 실적",
    "result": "결과",
    "target": "타깃 타겟 목표_변수 종속_변수",
    "label": "라벨 레이블 클래스",
    "event": "사건 이벤트",
    "failure": "고장 장애",
    "churn": "이탈",
    "cancelled": "해지 취소",
    "default": "부도 채무_불이행",
    "late": "연체 지연",
    "fraud": "사기 부정_거래 이상_거래",
    "admitted": "입원",
    "readmitted": "재입원",
    "died": "사망",
    "converted": "전환",
    "clicked": "클릭",
    "returned": "반품",
    "defect": "불량 결함",
    "spam": "스팸",
    "sales": "판매 매출",
    "demand": "수요",
    "price": "가격",
    "yield": "수율 수확량",
    "grade": "등급",
    "count": "건수 개수 횟수 수량",
    "previous": "이전 직전 과거 지난 전년 작년 전월",
    "probability": "확률 가능성",
    "risk": "위험 리스크",
    "logit": "로짓 로그_오즈",
    "score": "점수 스코어",
    "prediction": "예측 예상",
    "confidence": "신뢰도 확신도",
    "rating": "평점",
    "percent": "퍼센트 백분율",
    "estimate": "추정",
    "expected": "기대 기댓값",
    "mean": "평균",
    "model": "모델 모형",
    "ensemble": "앙상블",
    "sample": "표본 샘플",
    "sd": "표준_편차 표준_오차 불확실성",
    "variance": "분산",
    "min": "최소 최솟값 최저",
    "max": "최대 최댓값 최고",
    "lower": "하한",
    "upper": "상한",
    "quantile": "분위 분위수 백분위 백분위수",
    "action": "조치 개입 처치",
    "decision": "결정 의사_결정",
    "alert": "경보 알림",
    "approved": "승인",
    "rejected": "거절 거부 반려",
    "blocked": "차단",
    "inspected": "점검",
    "reviewed": "검토",
    "contacted": "연락",
    "ordered": "발주",
    "sex": "성별",
    "age": "나이 연령 연령대 만_나이",
    "race": "인종",
    "region": "지역 권역 시군구",
    "country": "국가 국적",
    "city": "도시",
    "site": "사업장 현장",
    "branch": "지점",
    "plant": "공장",
    "store": "매장 점포",
    "segment": "세그먼트 고객군",
    "language": "언어",
    "date": "날짜 일자 일시 연월 년월 기준일 등록일 접수일 거래일 생성일",
    "prediction date": "예측일 예측_일자 예측_일시",
    "time": "시각 시간 시점 타임스탬프",
    "postcode": "우편_번호",
    "code": "코드",
    "type": "유형 종류 구분 범주",
    "id": "아이디 식별자 식별_번호 고유_번호 일련_번호",
    "number": "번호 순번 연번",
    "customer": "고객 회원 가입자",
    "patient": "환자",
    "user": "사용자 이용자",
    "account": "계좌 계정",
    "machine": "설비 장비 기기",
    "household": "가구",
    "student": "학생 학번",
    "employee": "직원 사원 사번",
    "vehicle": "차량",
    "sample weight": "가중치",
    "version": "버전",
    "": "여부 유무",  # "whether", which would make any two columns of yes and no seem named alike
}
_ENGLISH = {word.replace("_", ""): english for english, words in _KOREAN.items() for word in words.split()}
_LONGEST_FIRST = sorted(" ".join(_KOREAN.values()).split(), key=len, reverse=True)
# 값 and 치 after a word mean its value.
_WORD = re.compile(f"({'|'.join(_LONGEST_FIRST).replace('_', ' ?')})(?: ?값|치(?![가-힣]))?")
_HANGUL = re.compile("[가-힣]+")


@cache
def in_english(name: str) -> str:
    """Korean joins its words or not, as it likes, so they are looked for anywhere in a name. Unknown ones stay.

    >>> in_english("예측확률"), in_english("실제_값"), in_english("미납 여부"), in_english("주문ID")
    ('prediction probability', 'actual', '미납', '주문 ID')
    """
    if not _HANGUL.search(korean := unicodedata.normalize("NFC", name).replace("_", " ")):
        return name
    english = _WORD.sub(lambda word: f" {_ENGLISH[word[1].replace(' ', '')]} ", korean)
    return " ".join(_HANGUL.sub(r" \g<0> ", english).split())
