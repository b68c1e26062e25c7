format: 1
name: pumps
about:
  cost_unit: EUR
data:
  validation:
    path: /srv/models/validation.csv
    where: {}
    missing: []
  test:
    path: /srv/models/test.csv
    where: {}
    missing: []
columns:
  outcome: failed
  groups:
  - - column: shift
      bins: []
  features:
  - column: x
prediction:
  probability: p
  negative: []
decision:
  kind: threshold
  false_positive: 1.0
  false_negative: 6.0
  max_action_rate: 0.4
calibration:
  method: auto
rule: bayes
current:
  above: 0.5
  means: {}
challengers:
  v2:
    probability: p2
    negative: []
abstain:
  cost: 0.6
  confidence: 0.95
domain:
  ranges: {}
  action:
  - kind: flag
  on_drift:
    kind: flag
gates:
- metric: false_negative_rate
  max: 0.3
  by:
  - site
  min_rows: 50
- metric: action_rate
  max: 0.2
  by:
  - site
  min_rows: 0
  compare: gap
report:
  min_group_rows: 0
  names: {}
review:
  schedule: 0 6 * * 1
  timezone: UTC
  notify: []
seed: 0
