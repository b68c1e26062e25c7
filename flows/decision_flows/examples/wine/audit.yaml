# Which grade should a wine be sold as, from its lab results, and when should a tasting panel decide instead?
# The wines and their scores are real (see README.md). The three grades and the costs are illustrative.
name: wine
about:
  title: Grading wine from lab results
  purpose: Grade each batch from its chemistry, and send the doubtful ones to a tasting panel.
  cost_unit: EUR
  costs_set_by: the example, for illustration

data: predictions.csv

columns:
  outcome: grade
  id: wine
  groups: [colour, {column: alcohol, bins: [10, 11.5]}]
  features: [fixed_acidity, volatile_acidity, citric_acid, residual_sugar, chlorides, free_sulfur_dioxide,
             total_sulfur_dioxide, density, pH, sulphates, alcohol]

prediction:
  probabilities: {basic: p_basic, standard: p_standard, premium: p_premium}    # class: column

decision:
  kind: matrix
  costs:                     # sold as: {true grade: cost}. Grading too high costs more than grading too low.
    basic:    {basic: 0,   standard: 100, premium: 300}
    standard: {basic: 200, standard: 0,   premium: 150}
    premium:  {basic: 600, standard: 250, premium: 0}

abstain:
  cost: 70                   # a tasting; a wine goes to the panel wherever that is cheapest

domain:
  action: abstain            # so does a wine unlike those seen before
  validated_on: Red and white vinho verde. Wines of other regions were not tested.

gates:
  - {metric: cost, max: 70}             # it must beat tasting every wine
  - {metric: reject_rate, max: 0.6}     # and leave the panel no more than it can taste

report:
  names: {row: wine, rows: wines}
