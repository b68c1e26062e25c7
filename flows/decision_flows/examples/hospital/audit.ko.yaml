# audit.yaml과 같은 감사이며, 보고서에 쓰는 말만 한국어입니다.
name: hospital
about:
  title: 입원 예방 관리 프로그램
  purpose: 한 해 동안의 입원 위험을 보고 연초에 등록할 가입자를 정합니다. 한 건은 가입자 한 명의 1년입니다.
  cost_unit: USD
  costs_set_by: 예제(설명용 가정)
  current_rule: 지난해에 입원한 가입자를 등록합니다.
data: predictions.csv
columns:
  outcome: admitted
  subject: person
  groups:
  - sex
  - health
  - column: age
    bins: [18, 45]
  - - sex
    - column: age
      bins: [18, 45]
  features: [sex, age, health, disease_index, visits_last_year, admitted_last_year]
prediction: {probability: risk}
decision: {kind: threshold, action_cost: 200, event_cost: 8000, effectiveness: 0.25}
current: {column: admitted_last_year}
logged: {effect: none}
domain:
  validated_on: RAND 건강보험 실험(미국, 1974~1982년)의 65세 미만 가입자입니다. 고령자와 오늘날의 진료 환경은 검증하지 않았습니다.
gates:
- {metric: saving, min: 0}
- {metric: action_rate, max: 0.4}
report:
  language: ko
  names:
    act: 등록
    leave: 일반 진료
    row: 가입자
    event: 입원
    risk: 예측 위험도
    sex: 성별
    age: 나이
    health: 주관적 건강 상태
    disease_index: 질병 지수
    visits_last_year: 지난해 외래 방문
    admitted_last_year: 지난해 입원 여부
