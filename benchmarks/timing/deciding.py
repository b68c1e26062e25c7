"""Prints the rows that `Policy.decide` takes in a second, and the seconds for one row: `python deciding.py FOLDER`."""

import statistics
import sys
import timeit
from pathlib import Path

import pandas as pd
import yaml

from decision_lib import audit


def measure(folder):
    spec = yaml.safe_load((folder / "audit.yaml").read_text())
    spec["columns"]["features"] = []  # so no distance rules
    del spec["data"]
    validation, test = (pd.read_parquet(folder / f"{name}.parquet") for name in ("validation", "test"))
    policy = audit(spec, validation=validation, test=test[:1000]).policy

    def seconds(rows, repeats):
        return statistics.median(timeit.repeat(lambda: policy.decide(rows), number=1, repeat=repeats))

    return len(test) / seconds(test, 15), seconds(test[:1], 1000)


if __name__ == "__main__":
    print(*measure(Path(sys.argv[1])))
