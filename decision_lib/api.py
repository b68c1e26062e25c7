"""The public calls, and their result.

This is the one module of the library that may reach the reports and the archive. It imports them when they are needed.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd

from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted
from decision_lib.notebook.arguments import check_keywords, spec_and_frames
from decision_lib.notebook.comparing import Entrant, side_by_side
from decision_lib.notebook.fitted_model import COLUMN_KEYWORDS, ModelRows, extra_columns, model_audit
from decision_lib.notebook.kept import KeptAudit
from decision_lib.notebook.pairing import Pairable
from decision_lib.notebook.predicting import Question
from decision_lib.notebook.tidy import TABLES, table_of
from decision_lib.pipeline import run_stages
from decision_lib.policy import Policy
from decision_lib.record import Record
from decision_lib.redaction import redact
from decision_lib.spec import Spec
from decision_lib.tables.frames import as_pandas
from decision_lib.verdict import RunContext

if TYPE_CHECKING:
    from decision_reports.notebook import ChartImage

Frame: TypeAlias = Any  # of pandas, Polars or Arrow


class _ThreeParts(NamedTuple):
    record: Record
    policy: Policy
    decisions: pd.DataFrame


class AuditResult(_ThreeParts):
    """What an audit found, the policy that it is about, and that policy's decision for each test row.

    It unpacks into those three, and shows the report's first screen in a notebook. Whatever it shows withholds small
    groups as the report does; `record` and the decisions are complete.
    """

    _kept: KeptAudit | None = None  # one that is made from three values has no more than those

    @property
    def tables(self) -> tuple[str, ...]:
        """The names that `table` takes."""
        return *TABLES, "decisions"

    @property
    def charts(self) -> dict[str, str]:
        """The names that `chart` takes for this audit, each with its title."""
        from decision_reports.notebook import charts_of

        return {name: chart.title for name, chart in charts_of(self.record).items()}

    def table(self, name: str) -> pd.DataFrame:
        """Return a part of the record as a flat frame: `policies`, `groups`, `gates`, or another of `tables`.

        An estimate is three columns, such as `cost`, `cost_low` and `cost_high`. Where only its bounds are known, the
        first is empty. `decisions` has the index of the frame that was judged, and so joins back to it.
        """
        _check_name("table", name, self.tables)
        if name == "decisions":
            return self._kept.indexed_decisions() if self._kept else self.decisions.copy()
        return table_of(redact(self.record), name)

    def chart(self, name: str) -> ChartImage:
        """Return one of the report's `charts`. It shows in a notebook, and its `save(path)` writes an SVG file."""
        from decision_reports.notebook import charts_of

        _check_name("chart", name, charts := charts_of(self.record))
        return charts[name]

    def save(self, out: str | Path = "audits") -> Path:
        """Keep the audit as the run `out/NAME/RUN_ID`, as the command line would, and return that folder."""
        from decision_tasks.keeping import keep

        if self._kept is None:
            raise InputError(
                "save: this result was put together from its parts, and a run needs the spec too.\n"
                "Save the one that `audit` returned."
            )
        return keep(self._kept.contents, self._kept.parts, Path(out).expanduser().resolve()).folder

    def decide(
        self, X: Any, *, extra: Frame | None = None, drift_alarm: bool = False, top: int | None = None
    ) -> pd.DataFrame:
        """Decide new rows, as `Policy.decide` does. After `audit_model`, the model predicts from `X` first.

        `extra` then holds the columns that the policy reads and `X` lacks, such as a cost.
        """
        if self._kept and self._kept.model:
            X = self._kept.model.to_decide(X, extra_columns(extra))
        elif extra is not None:
            raise InputError("extra: it goes with a result of `audit_model`.\nPut its columns into the frame.")
        return self.policy.decide(as_pandas(X), drift_alarm=drift_alarm, top=top)

    def __repr__(self) -> str:
        from decision_reports.notebook import as_text

        return as_text(self.record, self._kept.notices if self._kept else ())

    def _repr_html_(self) -> str:
        from decision_reports.notebook import as_html

        return as_html(self.record, self._kept.notices if self._kept else ())


def audit(
    spec: str | Path | Mapping[str, Any] | Spec | Frame | None = None,
    *,
    validation: Frame | None = None,
    test: Frame | None = None,
    training: Frame | None = None,
    table: Frame | None = None,
    policy: str | Path | Policy | None = None,
    **keys: Any,
) -> AuditResult:
    """Audit a model's decisions, without Prefect, and store nothing.

    Parameters
    ----------
    spec
        The path of an `audit.yaml`, or its contents. Or a frame, which is then the `table`.
    validation, test, training, table
        Frames of pandas, Polars or Arrow. Each takes the place of the spec's source of that name. `table` is one
        table, to be split.
    policy
        A policy, or its file, to audit frozen instead of fitting one.
    **keys
        A spec's keys, such as `columns`, `prediction` and `decision`. Each replaces that key of `spec`.

    Returns
    -------
    The record, the audited policy, and its decision for each test row.

    Raises
    ------
    InputError
        If the spec or the rows cannot be used. The message names the place, the value and the mend.

    Examples
    --------
    >>> result = audit(
    ...     test=pd.DataFrame({"p": [0.02, 0.05, 0.3, 0.9], "failed": [0, 1, 0, 1]}),
    ...     columns={"outcome": "failed"},
    ...     prediction={"probability": "p"},
    ...     decision={"kind": "threshold", "false_positive": 1, "false_negative": 9},
    ...     calibration="none",
    ... )
    >>> result.decisions["action"].tolist(), result.record.policies["audited"].cost.value
    (['leave', 'leave', 'act', 'act'], 2.5)
    """
    by_role = {"validation": validation, "test": test, "training": training, "table": table}
    check_keywords("audit", keys, [*by_role, "policy"])
    return _result(_run(*spec_and_frames(spec, keys, by_role), policy))


def audit_model(
    model: Any,
    X: Any,
    y: Any,
    *,
    decision: Mapping[str, Any],
    positive: object = None,
    classes: Sequence[object] | None = None,
    extra: Frame | None = None,
    validation: tuple[Any, ...] | None = None,
    training: Any = None,
    policy: str | Path | Policy | None = None,
    **keys: Any,
) -> AuditResult:
    """Audit the decisions made from a fitted model, **on rows that it was not trained on**.

    Training rows would make every figure look better than it is, and the audit cannot tell them from others.

    Parameters
    ----------
    model
        Anything with `predict_proba`, `decision_function` or `predict`, pipelines included. The first is preferred.
    X
        Its inputs: a frame, an array or a sparse matrix. A frame may have more columns than the model takes.
    y
        The outcomes, in the order of `X`; or the name of their column.
    decision
        What can be done and what it costs, as in a spec.
    positive
        The class that is the event, unless the classes say so themselves, as 0 and 1 or no and yes do.
    classes
        The classes in the order of the model's answers, in place of its `classes_`.
    extra
        More columns for the same rows, such as groups and costs: a frame, or a mapping from names to values.
    validation
        `(X, y)` or `(X, y, extra)`, to recalibrate and choose the rule on. Without it, `X` is split.
    training
        The inputs that the model was trained on, from which its domain is then learned.
    policy
        The policy of an earlier `audit_model`, or its file, to audit frozen on all of `X`.
    **keys
        A spec's other keys. Those under `columns` can stand alone: `groups`, `id`, `subject`, `weight` and `time`
        take names, or the values themselves. `features` are by default the model's inputs.

    Returns
    -------
    The same as `audit`. Its `decide` goes from inputs to decisions.
    """
    own = ("positive", "classes", "extra", "validation", "training", "policy", *COLUMN_KEYWORDS)
    check_keywords("audit_model", keys.keys() - own, own)
    question = Question.of(decision, positive, classes, keys.get("prediction"))
    prepared = model_audit(model, ModelRows(X, y, extra), question, keys, validation, training)
    frames = dict(prepared.frames)
    if validation is None and policy is None:
        frames["table"] = frames.pop("test")
    kept = _run(*spec_and_frames(None, prepared.keys | {"decision": decision}, frames), policy)
    if prepared.model.inputs.made_up:  # another model's x0 may be another column of the same rows
        kept = replace(kept, rows=kept.rows.without_columns(prepared.model.inputs.names))
    return _result(replace(kept, model=prepared.model, notices=prepared.notices))


def compare(results: Mapping[str, AuditResult] | Sequence[AuditResult]) -> pd.DataFrame:
    """Set audits side by side, a line each under its name.

    Where one judged the same rows as the first, `difference` is its cost less the first one's, paired by row, with a
    95% interval; and likewise for its rates. Where that would mislead, as under other costs, `not_paired` says why.
    """
    listed = isinstance(results, Sequence) and not isinstance(results, AuditResult)
    named: Any = dict(enumerate(results)) if listed else results
    if not (isinstance(named, Mapping) and named and all(isinstance(own, AuditResult) for own in named.values())):
        raise InputError('compare: expected results of `audit` by name, as in `compare({"old": old, "new": new})`.')
    return side_by_side({name: Entrant(own.record, own._kept and own._kept.rows) for name, own in named.items()})


def _run(spec: Spec, frames: Mapping[str, pd.DataFrame], policy: str | Path | Policy | None) -> KeptAudit:
    frozen = Policy.load(policy) if isinstance(policy, str | Path) else policy
    if not isinstance(frozen, Policy | None):
        raise InputError(
            f"policy: expected a policy or its file, and got {type(policy).__name__}.\nGive `result.policy`."
        )
    with TemporaryDirectory() as folder:

        def part(number: int) -> Path:
            return Path(folder, f"decisions-{number}.parquet")

        audited = run_stages(
            spec, RunContext(), scratch=Path(folder), part=part, policy=frozen, frames=frames, keep_rows=True
        )
        audited.loaded.check_unchanged()
        parts = tuple(part(number).read_bytes() for number in range(len(audited.loaded.partitions)))
    assert audited.judged
    frame = frames.get(audited.loaded.test_table.role)
    index = None if frame is None else frame.index.copy()
    return KeptAudit(audited.contents, parts, Pairable(spec, audited.record, audited.judged, index))


def _result(kept: KeptAudit) -> AuditResult:
    result = AuditResult(kept.contents.record, kept.contents.policy, kept.decisions())
    result._kept = kept
    return result


def _check_name(what: str, name: str, names: Collection[str]) -> None:
    if name not in tuple(names):
        nearest = "".join(f"; did you mean {quoted(own)}?" for own in get_close_matches(str(name), names, 1, 0.7))
        others = f"Its {what}s are {', '.join(names)}." if names else "It has none."
        raise InputError(f"This audit has no {what} {quoted(name)}{nearest or '.'}\n{others}")
