"""One alarm from all the evidence: a cause must be both significant and large."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from decision_lib.drift.significance import holm
from decision_lib.record.drift import Drift, DriftCheck

LEVEL = 0.01  # for the whole family; a policy is watched again and again, and 5% would cry wolf every few weeks
LARGE = 0.1  # a distance, or a share of the cost


@dataclass(frozen=True)
class Trial:
    """One test, and the check as it reads if this test is the telling one."""

    p_value: float | None  # None where the rows allow no fair test
    effect: float
    check: DriftCheck
    floor: float = LARGE

    @property
    def large(self) -> bool:
        return self.effect >= self.floor - 1e-12


Evidence = Sequence[Trial]  # the tests of one check


def judge(evidence: Sequence[Evidence], *, reference_rows: int, rows: int) -> Drift:
    adjusted = iter(holm([t.p_value for trials in evidence for t in trials if t.p_value is not None]).tolist())
    judged = [_telling(trials, adjusted) for trials in evidence]
    ranked = sorted((each for each in judged if each[1].drifted), key=lambda each: -round(each[0], 9))
    checks = [check for _, check in judged]
    single = {check.kind: check for check in checks}
    return Drift(
        alarm=bool(ranked),
        causes=tuple(dict.fromkeys(check.name for _, check in ranked)),
        features=tuple(check for check in checks if check.kind == "feature"),
        groups=tuple(check for check in checks if check.kind == "group"),
        prediction=single.get("prediction"),
        outcome=single.get("outcome"),
        flag_rate=single.get("flag_rate"),
        reference_rows=reference_rows,
        rows=rows,
    )


def _telling(trials: Evidence, adjusted: Iterator[float]) -> tuple[float, DriftCheck]:
    """Return the effect and the check of the trial that says most: one that drifted, else the largest, the surest."""
    judged = []
    for trial in trials:
        p_value = None if trial.p_value is None else next(adjusted)
        drifted = p_value is not None and p_value <= LEVEL and trial.large
        doubt = " These rows cannot tell that from chance." if trial.large and not drifted else ""
        check = trial.check.replace(p_value=p_value, drifted=drifted, summary=trial.check.summary + doubt)
        judged.append((trial.effect, check))
    return max(judged, key=lambda each: (each[1].drifted, round(each[0], 9), -(each[1].p_value or 0)))
