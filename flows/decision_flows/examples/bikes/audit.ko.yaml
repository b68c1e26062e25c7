# audit.yaml과 같은 감사이며, 보고서에 쓰는 말만 한국어입니다.
name: bikes
about:
  title: 시간대별 자전거 준비 대수
  purpose: 시간대별 대여 예측과 그 불확실성을 준비할 자전거 대수로 바꿉니다.
  cost_unit: USD
  costs_set_by: 예제(설명용 가정)
  current_rule: 그 시간대의 평소 대여량에 4분의 1을 더해 준비합니다.
data:
  validation:
    path: predictions.csv
    where:
      time: {max: '2011-09-30 23:00'}
  test:
    path: predictions.csv
    where:
      time: {min: '2011-10-01 00:00'}
columns:
  outcome: rentals
  time: time
  subject: date
  groups:
  - day
  - weather
  - column: hour
    bins: [6, 10, 16, 20]
  features: [hour, day, weather, temperature, humidity, usual]
prediction: {mean: forecast, sd: forecast_sd}
decision: {kind: quantity, shortfall: 4, excess: 1, min: 0, step: 1}
current: {column: provided}
domain:
  validated_on: 2011년 6~9월의 워싱턴입니다. 추운 날씨는 검증하지 않았습니다.
gates:
- {metric: shortfall_rate, max: 0.3}
report:
  language: ko
  names:
    row: 시간대
    day: 근무일 여부
    weather: 날씨
    hour: 시각
    temperature: 기온
    humidity: 습도
    usual: 평소 대여량
    provided: 준비 대수
