"""What fitting on a sample of the validation rows costs, by the true chances: `python sampled_fit.py FOLDER`.

The folder is that of a binary workload. The fit on all its rows holds them all, which for 20M takes several GB.
"""

import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from workloads import WORKLOADS, draw, true_chance

from decision_lib.fitting import choose_rule, recalibrate
from decision_lib.loading import load, sampling
from decision_lib.spec.loading import load_spec

FRESH_ROWS = 4_000_000


def fit(spec):
    loaded = load(spec)
    return choose_rule(loaded, recalibrate(loaded)).policy, len(loaded.validation_rows)


def main(folder):
    spec = load_spec(folder / "audit.yaml")
    fits = {"sampled": fit(spec)}
    with mock.patch.multiple(sampling, MOST_ROWS=sys.maxsize, MOST_VALUES=sys.maxsize):
        fits["full"] = fit(spec)
    fresh = draw(np.random.default_rng(1), FRESH_ROWS, WORKLOADS[folder.name]).to_pandas()
    chance = true_chance(fresh["p"].to_numpy())
    if_acted_on, if_left = spec.decision.false_positive * (1 - chance), spec.decision.false_negative * chance
    figures = {"least cost": np.minimum(if_acted_on, if_left).mean()}
    for name, (policy, rows) in fits.items():
        acts = policy.decide(fresh)["action"] == "act"
        figures |= {
            f"cost of the {name} fit": np.where(acts, if_acted_on, if_left).mean(),
            f"rows of the {name} fit": rows,
        }
    excess = figures["cost of the sampled fit"] / figures["cost of the full fit"] - 1
    print(json.dumps(figures | {"sampling, percent": 100 * excess}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
