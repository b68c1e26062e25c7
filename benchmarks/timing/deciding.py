"""Prints, as JSON, the seconds that some ways of deciding take: `python deciding.py FOLDER`."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.linear_model import LogisticRegression

from decision_lib import audit

ROUNDS, ROWS = 15, 500


def measure(folder):
    spec = yaml.safe_load((folder / "audit.yaml").read_text())
    del spec["data"]
    validation, test = (pd.read_parquet(folder / f"{name}.parquet") for name in ("validation", "test"))
    features, bare = spec["columns"]["features"], spec | {"columns": spec["columns"] | {"features": []}}
    policy, with_domain = (audit(own, validation=validation, test=test[:1000]).policy for own in (bare, spec))
    some = test[:ROWS]
    model = LogisticRegression().fit(some[features].to_numpy(), some[spec["columns"]["outcome"]])
    ways = {
        "batch, for each row": (policy.decide, [test]),
        "frame of one": (policy.decide, [some[n : n + 1] for n in range(ROWS)]),
        "one": (policy.decide_one, some.to_dict("records")),
        "one, with the domain": (with_domain.decide_one, some.to_dict("records")),
        "scikit-learn": (model.predict_proba, some[features].to_numpy()[:, None]),
    }
    seconds = {name: [] for name in ways}
    for _ in range(ROUNDS):  # in turn, since the machine's speed drifts
        for name, (call, inputs) in ways.items():
            start = time.perf_counter()
            for each in inputs:
                call(each)
            seconds[name].append((time.perf_counter() - start) / (len(test) if len(inputs) == 1 else ROWS))
    return {name: np.median(own) for name, own in seconds.items()}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]))))
