"""The same review from today's tools, without any interval: `python peers.py FOLDER OUT`. It runs in .venv-peers."""

import os
import sys
from pathlib import Path

os.environ["DO_NOT_TRACK"] = "1"
os.environ["EVIDENTLY_DISABLE_TELEMETRY"] = "1"

import numpy as np
import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset, DataDriftPreset
from fairlearn.metrics import MetricFrame, count, false_negative_rate, false_positive_rate, selection_rate
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer, zero_one_loss
from sklearn.model_selection import TunedThresholdClassifierCV

FEATURES = [f"x{number}" for number in range(8)]


class Logged(ClassifierMixin, BaseEstimator):
    """A model whose predictions are already in the table."""

    def fit(self, rows, outcome):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, rows):
        return logit(rows["p"].to_numpy())

    def predict(self, rows):
        return (rows["p"].to_numpy() > 0.5).astype(int)


def cost(outcome, action):
    outcome, action = np.asarray(outcome), np.asarray(action)
    return np.mean((action > outcome) + 10 * (action < outcome))


def review(folder, out):
    validation, test = (pd.read_parquet(folder / f"{name}.parquet") for name in ("validation", "test"))
    rows, outcome = validation[["p"]], validation["y"]
    calibrated = CalibratedClassifierCV(FrozenEstimator(Logged().fit(rows, outcome))).fit(rows, outcome)
    scorer = make_scorer(cost, greater_is_better=False)
    tuned = TunedThresholdClassifierCV(calibrated, scoring=scorer, cv="prefit", refit=False).fit(rows, outcome)

    rates = (zero_one_loss, false_positive_rate, false_negative_rate, selection_rate)
    groups = MetricFrame(
        metrics={metric.__name__: metric for metric in (cost, count, *rates)},
        y_true=test["y"],
        y_pred=tuned.predict(test[["p"]]),
        sensitive_features=test[["site", "sex"]],
    )
    groups.by_group.to_html(out / "groups.html")

    definition = DataDefinition(
        numerical_columns=[*FEATURES, "p"],
        categorical_columns=["site", "sex", "y"],
        classification=[BinaryClassification(target="y", prediction_probas="p")],
    )
    current, reference = (Dataset.from_pandas(frame, data_definition=definition) for frame in (test, validation))
    Report([ClassificationPreset(), DataDriftPreset()]).run(current, reference).save_html(str(out / "report.html"))


if __name__ == "__main__":
    review(*map(Path, sys.argv[1:]))
