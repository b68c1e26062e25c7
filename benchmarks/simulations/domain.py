"""How often the applicability domain flags rows that belong to it, and rows that do not."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.simulations.claim import Claim
from decision_lib.core.arrays import Floats, Ints
from decision_lib.methods.domain import Domain, learn_domain
from decision_lib.methods.drift.inputs import flag_evidence
from decision_lib.methods.drift.reference import FlagRate
from decision_lib.tables.batch import Batch

Source = Callable[[np.random.Generator, int], Floats]
NEW_ROWS = 2_000
ALARM_LEVEL = 0.01


def as_batch(features: Floats) -> Batch:
    return Batch("simulated", np.arange(len(features)), numbers={f"x{j}": x.copy() for j, x in enumerate(features.T)})


def learn(rng: np.random.Generator, features: Floats, subject: Ints | None = None) -> Domain:
    rows, hashes = as_batch(features), rng.integers(2**64, size=len(features), dtype=np.uint64)
    units = hashes if subject is None else hashes[subject]
    return learn_domain(
        rows, numeric=list(rows.numbers), categorical=[], ranges={}, units=units, learned_from="training"
    )


def normal(features: int, correlation: float = 0) -> Source:
    def draw(rng: np.random.Generator, rows: int) -> Floats:
        shared, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, features))
        return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own

    return draw


def heavy_tailed(rng: np.random.Generator, rows: int) -> Floats:
    return np.hstack([rng.standard_t(2, (rows, 25)), rng.lognormal(0, 1.5, (rows, 25))])


def untidy(rng: np.random.Generator, rows: int) -> Floats:
    """Fifty features: correlated and partly missing, counts, yes or no, duplicated, and constant."""
    smooth = normal(20, 0.7)(rng, rows)
    gappy = np.where(rng.random(smooth.shape) < 0.1, np.nan, smooth)
    counts, switches = rng.poisson(2, (rows, 12)), rng.random((rows, 12)) < 0.2
    return np.hstack([gappy, counts, switches, smooth[:, :4], np.ones((rows, 2))])


def holed(rng: np.random.Generator, rows: int) -> Floats:
    """A square without the disc at its centre."""
    points = rng.uniform(-1, 1, (2 * rows, 2))
    return points[np.hypot(*points.T) > 0.5][:rows]


def extrapolated(rng: np.random.Generator, rows: int) -> Floats:
    return normal(8)(rng, rows) + 6 * np.eye(8)[0]


def contrary(rng: np.random.Generator, rows: int) -> Floats:
    """Eight correlated features, of which the first has an ordinary value, 2 sd from where the others put it."""
    features = normal(8, 0.95)(rng, rows)
    features[:, 0] -= 2 * np.sign(features[:, 0])
    return features


def in_hole(rng: np.random.Generator, rows: int) -> Floats:
    return rng.uniform(-0.2, 0.2, (rows, 2))


# setting, source, training rows, rows for each subject, whether the quick run has it
IN_DOMAIN = (
    ("1,000 rows, 50 normal features", normal(50), 1_000, 1, True),
    ("1,000 rows, 50 heavy-tailed features", heavy_tailed, 1_000, 1, True),
    ("1,000 rows, 50 discrete, duplicated, constant and partly missing features", untidy, 1_000, 1, False),
    ("1,000 rows of 250 subjects, 50 features", normal(50), 1_000, 4, True),
    ("1,000 rows of 100 subjects, 50 features", normal(50), 1_000, 10, False),
    ("1,000 rows of 40 subjects, 50 features", normal(50), 1_000, 25, False),
    ("100 rows, 8 features", normal(8), 100, 1, False),
    ("300 rows, 400 features", normal(400), 300, 1, False),
    ("20,000 rows, 8 correlated features", normal(8, 0.9), 20_000, 1, False),
)
FEW_ROWS = (20, 50, 100, 200)
OUTSIDE = (
    ("one of 8 features moved by 6 sd", normal(8), extrapolated),
    ("one of 8 correlated features 2 sd off the others", normal(8, 0.95), contrary),
    ("a hole in 2 features", holed, in_hole),
)


def _flagged_inside(rng: np.random.Generator, source: Source, rows: int, repeats: int) -> tuple[float, float]:
    """Return the share of new subjects' rows that is flagged, and the share that the domain expected."""

    def draw(size: int, subject: Ints) -> Floats:
        own = source(rng, size)
        return own if repeats == 1 else 0.9 * source(rng, size)[subject] + 0.45 * own

    subject = np.arange(rows) // repeats
    domain = learn(rng, draw(rows, subject), subject)
    return domain.flags(as_batch(draw(NEW_ROWS, np.arange(NEW_ROWS)))).outside.mean(), domain.chance_rate


def _with_few_rows(rng: np.random.Generator, source: Source, rows: int) -> tuple[float, float, bool, float]:
    """Return the share flagged, the chance rate, whether drift's check on them would alarm, and the share caught."""
    domain = learn(rng, source(rng, rows))
    flagged, caught = (domain.flags(as_batch(each(rng, NEW_ROWS))).outside.mean() for each in (source, contrary))
    [test] = flag_evidence(FlagRate(rate=domain.chance_rate, units=domain.chance_units), flagged, NEW_ROWS)
    return flagged, domain.chance_rate, test.p_value < ALARM_LEVEL and test.large, caught


def _few_rows(rng: np.random.Generator, runs: int) -> Iterator[Claim]:
    for rows in FEW_ROWS:
        flagged, stated, alarm, caught = np.array([_with_few_rows(rng, normal(8, 0.95), rows) for _ in range(runs)]).T
        setting = f"{rows} rows, 8 correlated features"
        yield Claim.of_mean("Flagged falsely", setting, flagged, at_most=max(0.02, 2 / (rows + 1)))
        yield Claim.of_mean("Stated chance rate", setting, stated)
        yield Claim.of_share("False alarms on the share outside", setting, alarm > 0, at_most=ALARM_LEVEL)
        yield Claim.of_mean("One feature 2 sd off the others, flagged", setting, caught)


def claims(quick: bool) -> Iterator[Claim]:
    rng, runs = np.random.default_rng(4), 12 if quick else 60
    for setting, source, rows, repeats, in_quick in IN_DOMAIN:
        if in_quick or not quick:
            flagged, expected = np.array([_flagged_inside(rng, source, rows, repeats) for _ in range(runs)]).T
            yield Claim.of_mean("In-domain rows flagged", setting, flagged, at_most=0.02)
            yield Claim.of_mean(
                "In-domain rows flagged, less the stated chance rate", setting, flagged - expected, at_most=0.002
            )
    for setting, source, outside in OUTSIDE:
        domains = (learn(rng, source(rng, 1_000)) for _ in range(runs))
        found = np.array([domain.flags(as_batch(outside(rng, 500))).outside.mean() for domain in domains])
        yield Claim.of_mean("Rows outside the domain flagged", f"1,000 rows, {setting}", found, at_least=0.9)
    yield from _few_rows(rng, 20 if quick else 200)
