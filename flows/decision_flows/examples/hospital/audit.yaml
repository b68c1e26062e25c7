# Whom should a health plan enrol in a care programme that prevents some hospital admissions?
# The people and admissions are real (see README.md). The programme, its costs and today's rule are illustrative.
name: hospital
about:
  title: Care programme to prevent hospital admissions
  purpose: Choose whom to enrol at the start of a year, from their risk of an admission in that year.
  cost_unit: USD
  costs_set_by: the example, for illustration
  current_rule: Enrol whoever was in hospital last year.

data: predictions.csv        # one table: half of the people fit the rule, and the other half judge it

columns:
  outcome: admitted
  subject: person            # one person's years are not independent, and stay on one side of the split
  groups:
    - sex
    - health
    - {column: age, bins: [18, 45]}
    - [sex, {column: age, bins: [18, 45]}]      # an intersection
  features: [sex, age, health, disease_index, visits_last_year, admitted_last_year]

prediction:
  probability: risk          # trained with balanced class weights, so far too high until it is recalibrated

decision:
  kind: threshold
  action_cost: 200           # a year in the programme
  event_cost: 8000           # a year with an admission
  effectiveness: 0.25        # the programme prevents one in four

current:
  column: admitted_last_year

logged:
  effect: none               # the programme is imagined, so it changed nobody's admissions

domain:
  validated_on: >-
    People under 65 in the RAND Health Insurance Experiment (United States, 1974 to 1982).
    Older people and present-day care were not tested.

gates:
  - {metric: saving, min: 0}            # it must beat today's rule
  - {metric: action_rate, max: 0.4}     # and fit the programme's places

report:
  names:
    act: Enrol
    leave: Usual care
    row: person-year
    rows: person-years
    event: an admission
    risk: predicted risk
    health: self-rated health
    disease_index: disease index
    visits_last_year: visits last year
    admitted_last_year: admission last year
