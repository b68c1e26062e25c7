"""Make the bikes example: how many will be rented in an hour? Usage: python examples/bikes.py [WHEEL]"""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from wheels import read_tables, save

FEATURES = ["hour", "working_day", "rain", "temperature", "humidity", "usual"]
FIRST_FORECAST = "2011-06-01"


def hours(counts: pd.DataFrame) -> pd.DataFrame:
    """Leave out `casual` and `registered`, which add up to the outcome."""
    rows = pd.DataFrame(
        {
            "time": pd.Timestamp("2011-01-01") + pd.to_timedelta((counts.day - 1) * 24 + counts.hr, unit="h"),
            "hour": counts.hr,
            "day": np.where(counts.workingday == 1, "working", "off"),
            "weather": counts.weathersit.map({"clear": "clear", "cloudy/misty": "cloudy"}).fillna("rain"),
            "temperature": counts.temp,
            "humidity": counts.hum,
            "rentals": counts.bikers,
        }
    )
    # The mean at this hour on the five earlier days of the same kind.
    earlier = rows.groupby(["day", "hour"]).rentals.transform(lambda rentals: rentals.shift().rolling(5).mean())
    return rows.assign(usual=earlier.round(), working_day=rows.day == "working", rain=rows.weather == "rain").dropna()


def forecast(past: pd.DataFrame, month: pd.DataFrame) -> pd.DataFrame:
    """Forecast a month with a forest fitted on the hours before it. Its trees' spread serves as the sd."""
    forest = RandomForestRegressor(n_estimators=50, min_samples_leaf=10, max_features=0.5, random_state=0)
    forest.fit(past[FEATURES].to_numpy(float), past.rentals)
    by_tree = np.array([tree.predict(month[FEATURES].to_numpy(float)) for tree in forest.estimators_])
    return month.assign(forecast=by_tree.mean(axis=0).round(1), forecast_sd=by_tree.std(axis=0).round(2))


def main() -> None:
    rows = hours(*read_tables("ISLP==0.6.0", "ISLP/data/Bikeshare.csv"))
    months = rows[rows.time >= FIRST_FORECAST].groupby(pd.Grouper(key="time", freq="MS"))
    forecasts = pd.concat([forecast(rows[rows.time < start], month) for start, month in months])
    forecasts = forecasts.drop(columns=["working_day", "rain"]).astype({"usual": int})
    forecasts.insert(1, "date", forecasts.time.dt.date)
    # Today's rule: what is usual, and a quarter more.
    save(forecasts.assign(provided=np.ceil(1.25 * forecasts.usual).astype(int)), "bikes")


if __name__ == "__main__":
    main()
