# How many bikes should be ready for each hour?
# The rentals are real (see README.md). The costs and today's rule are illustrative.
name: bikes
about:
  title: Bikes to have ready each hour
  purpose: Turn an hourly forecast of rentals, with its uncertainty, into a number of bikes.
  cost_unit: USD
  costs_set_by: the example, for illustration
  current_rule: Provide what is usual at that hour, and a quarter more.

data:                        # fit on the summer, and judge on the months after it
  validation: {path: predictions.csv, where: {time: {max: "2011-09-30 23:00"}}}
  test: {path: predictions.csv, where: {time: {min: "2011-10-01 00:00"}}}

columns:
  outcome: rentals
  time: time
  subject: date              # the hours of one day share its weather and its events
  groups: [day, weather, {column: hour, bins: [6, 10, 16, 20]}]
  features: [hour, day, weather, temperature, humidity, usual]

prediction:
  mean: forecast
  sd: forecast_sd            # the spread of a forest's trees: too narrow until it is recalibrated

decision:
  kind: quantity
  shortfall: 4               # for each rider who finds no bike
  excess: 1                  # for each bike that stands idle
  min: 0
  step: 1

current:
  column: provided

domain:
  validated_on: Washington, D.C., June to September 2011. Cold weather was not tested.

gates:
  - {metric: shortfall_rate, max: 0.3}

report:
  names: {row: hour, rows: hours, day: kind of day}
