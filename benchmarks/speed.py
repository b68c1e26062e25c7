"""Time the product and its peers as whole processes, and print the tables of docs/speed.md. Run it as `make bench`."""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from timing.processes import Timing, prefect_server, timed

ROOT = Path(__file__).parents[1]
TIMING, DATA = ROOT / "benchmarks" / "timing", ROOT / "benchmarks" / "data"
PRODUCT = Path(sys.executable).with_name("decision-audit")
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
LEAST_SECONDS = 15  # of each case in each round: short runs differ by a fifth, so they are repeated

CASES = {
    "help": "`--help`",
    "demo": "`demo --direct`",
    "peers": "1M rows, the peers, without intervals",
    "1m": "1M rows",
    "flow": "1M rows, as a flow on a running server",
    "1m-no-search": "1M rows, without the search for blind spots",
    "1m-1000-levels": "1M rows, 1,000 group levels",
    "1m-10-classes": "1M rows, 10 classes",
    "1m-logged": "1M rows, with `logged`",
    "1m-500k-subjects": "1M rows of 500,000 subjects",
    "1m-1m-subjects": "1M rows of a million subjects",
    "100-classes": "20,000 rows, 100 classes",
    "1000-classes": "20,000 rows, 1,000 classes",
    "200-features": "20,000 rows, 200 features",
    "2000-features": "20,000 rows, 2,000 features",
    "10m": "10M rows",
    "10m-csv": "10M rows, from CSV",
    "10m-files": "10M test rows in 10 files",
    "50m-files": "50M test rows in 50 files",
    "20m-validation": "20M validation rows",
}
TURNS = [*CASES]
TURNS.insert(TURNS.index("peers"), "1m")  # on both sides of the peers, as a slow spell can begin or end during them


def percent_of_peers(seconds_of):
    """The peers' time is the yardstick of the processor, for what has no other."""
    return lambda t: 100 * seconds_of(t) / t["peers"].seconds


# what is compared, from the timings by case, and its target
TARGETS = (
    ("The peers' time over ours", lambda t: t["peers"].seconds / t["1m"].seconds, "at least", 14),
    ("Our memory over the peers'", lambda t: t["1m"].gigabytes / t["peers"].gigabytes, "at most", 0.5),
    ("Time of 10M rows over 1M", lambda t: t["10m"].seconds / t["1m"].seconds, "at most", 10),
    ("GB for 10M rows", lambda t: t["10m"].gigabytes, "at most", 1.5),
    ("Time of CSV over Parquet", lambda t: t["10m-csv"].seconds / t["10m"].seconds, "at most", 2),
    ("Time of 50M test rows over 10M", lambda t: t["50m-files"].seconds / t["10m-files"].seconds, "at most", 5),
    ("Memory of the same", lambda t: t["50m-files"].gigabytes / t["10m-files"].gigabytes, "at most", 1.25),
    ("GB for 20M validation rows", lambda t: t["20m-validation"].gigabytes, "at most", 2),
    ("Percent that their sample adds to the rule's cost", lambda t: t["sampling, percent"], "at most", 0.1),
    ("Time of 1,000 levels over 40", lambda t: t["1m-1000-levels"].seconds / t["1m"].seconds, "at most", 2),
    ("Time with `logged` over without", lambda t: t["1m-logged"].seconds / t["1m"].seconds, "at most", 1.3),
    ("Time with the search over without", lambda t: t["1m"].seconds / t["1m-no-search"].seconds, "at most", 1.1),
    ("Time of 10 classes over 2", lambda t: t["1m-10-classes"].seconds / t["1m"].seconds, "at most", 1.5),
    ("CPU time of the same", lambda t: t["1m-10-classes"].cpu / t["1m"].cpu, "at most", 1.5),
    ("CPU time of 1,000 classes over 100", lambda t: t["1000-classes"].cpu / t["100-classes"].cpu, "at most", 10),
    ("CPU time of 2,000 features over 200", lambda t: t["2000-features"].cpu / t["200-features"].cpu, "at most", 8),
    ("GB for 2,000 features", lambda t: t["2000-features"].gigabytes, "at most", 1),
    ("MB of their policy", lambda t: t["2000-features"].policy_megabytes, "at most", 10),
    ("GB for 500,000 subjects", lambda t: t["1m-500k-subjects"].gigabytes, "at most", 0.8),
    ("GB for a million subjects", lambda t: t["1m-1m-subjects"].gigabytes, "at most", 1),
    ("Time of `decide_one` over `predict_proba`", lambda t: t["one"] / t["scikit-learn"], "at most", 1),
    ("The same, checking the domain", lambda t: t["one, with the domain"] / t["scikit-learn"], "at most", 1),
    ("Percent of the peers' time: the demo", percent_of_peers(lambda t: t["demo"].seconds), "at most", 3.6),
    ("Likewise, `--help`", percent_of_peers(lambda t: t["help"].seconds), "at most", 0.3),
    ("What the flow adds", percent_of_peers(lambda t: t["flow"].seconds - t["1m"].seconds), "at most", 2.4),
    ("`Policy.decide`, 1M rows at once", percent_of_peers(lambda t: t["batch, for each row"] * 1e6), "at most", 0.06),
    ("`Policy.decide`, 1,000 times one row", percent_of_peers(lambda t: t["frame of one"] * 1e3), "at most", 0.6),
)


def workload(name):
    if not (DATA / name / "audit.yaml").exists():
        subprocess.run([sys.executable, TIMING / "workloads.py", name, DATA / name], check=True)
    return DATA / name


def once(case, **environment):
    with tempfile.TemporaryDirectory(dir=DATA) as out:
        match case:
            case "help":
                command = [PRODUCT, "--help"]
            case "demo":
                command = [PRODUCT, "demo", "--direct", "--out", out]
            case "peers":
                command = [PEERS_PYTHON, TIMING / "peers.py", workload("1m"), out]
            case "flow":
                command = [PRODUCT, "run", workload("1m") / "audit.yaml", "--out", out]
            case _:
                command = [PRODUCT, "run", workload(case) / "audit.yaml", "--direct", "--out", out]
        timing = timed(command, **environment)
        sizes = (policy.stat().st_size for policy in Path(out).rglob("policy.json"))
        return timing._replace(policy_megabytes=max(sizes, default=0) / 1e6)


def repeatedly(case):
    timings = []
    with prefect_server() if case == "flow" else nullcontext({}) as settings:
        while sum(timing.seconds for timing in timings) < LEAST_SECONDS:
            timings.append(once(case, **settings))
    return timings


def measure(cases, rounds):
    """Run the cases in turn, so that a machine's slow spells fall on all. Return mean times, and the greatest sizes."""
    runs = {case: [] for case in CASES if case in cases}
    for number in range(1, rounds + 1):
        for case in cases:
            runs[case] += (timings := repeatedly(case))
            print(f"Round {number}, {case}:", *(f"{timing.seconds:.2f}" for timing in timings), file=sys.stderr)
    return {case: summary(timings) for case, timings in runs.items()}


def summary(timings):
    seconds, cpu, gigabytes, megabytes = zip(*timings, strict=True)
    return Timing(statistics.mean(seconds), statistics.mean(cpu), max(gigabytes), max(megabytes))


def deciding():
    return json.loads(subprocess.check_output([sys.executable, TIMING / "deciding.py", workload("1m")]))


def print_targets(timings):
    print("\n| Figure | Measured | Target |\n|---|---|---|")
    for label, figure_of, side, target in TARGETS:
        try:
            figure = figure_of(timings)
        except KeyError:  # a case that was not run
            continue
        met = figure >= target if side == "at least" else figure <= target
        print(f"| {label} | {figure:.3g}{'' if met else ', **missed**'} | {side} {target} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*CASES, "decide"], default=[*CASES, "decide"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    DATA.mkdir(exist_ok=True)
    for package in ("decision_lib", "reports", "tasks", "flows"):
        compileall.compile_dir(ROOT / package, quiet=1)
    timings = measure([case for case in TURNS if case in options.only], options.rounds)
    print("| Work | Seconds | CPU seconds | Peak GB |\n|---|---|---|---|")
    for case, timing in timings.items():
        print(f"| {CASES[case]} | {timing.seconds:.2f} | {timing.cpu:.2f} | {timing.gigabytes:.2f} |", flush=True)
    if "decide" in options.only:
        timings |= deciding()
    if (case := "20m-validation") in options.only:
        timings |= json.loads(subprocess.check_output([sys.executable, TIMING / "sampled_fit.py", workload(case)]))
    print_targets(timings)


if __name__ == "__main__":
    main()
