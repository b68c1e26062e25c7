# audit.yaml과 같은 감사이며, 보고서에 쓰는 말만 한국어입니다.
name: wine
about:
  title: 성분 검사에 따른 와인 등급 판정
  purpose: 화학 성분으로 와인의 등급을 정하고, 불확실한 와인은 시음 평가단에 보냅니다.
  cost_unit: EUR
  costs_set_by: 예제(설명용 가정)
data: predictions.csv
columns:
  outcome: grade
  id: wine
  groups:
  - colour
  - column: alcohol
    bins: [10, 11.5]
  features: [fixed_acidity, volatile_acidity, citric_acid, residual_sugar, chlorides, free_sulfur_dioxide, total_sulfur_dioxide, density, pH, sulphates, alcohol]
prediction:
  probabilities: {basic: p_basic, standard: p_standard, premium: p_premium}
decision:
  kind: matrix
  costs:
    basic: {basic: 0, standard: 100, premium: 300}
    standard: {basic: 200, standard: 0, premium: 150}
    premium: {basic: 600, standard: 250, premium: 0}
abstain: {cost: 70}
domain:
  action: abstain
  validated_on: 비뉴 베르드의 레드와 화이트 와인입니다. 다른 산지의 와인은 검증하지 않았습니다.
gates:
- {metric: cost, max: 70}
- {metric: reject_rate, max: 0.6}
report:
  language: ko
  names:
    row: 와인
    basic: 일반
    standard: 표준
    premium: 고급
    colour: 색
    alcohol: 알코올 도수
    fixed_acidity: 고정 산도
    volatile_acidity: 휘발 산도
    citric_acid: 구연산
    residual_sugar: 잔당
    chlorides: 염화물
    free_sulfur_dioxide: 유리 이산화황
    total_sulfur_dioxide: 총 이산화황
    density: 밀도
    sulphates: 황산염
