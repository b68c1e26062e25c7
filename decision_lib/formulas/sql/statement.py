"""A whole SELECT. What is used more than once becomes a named step, in a WITH clause."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from decision_lib.formulas import operations as op
from decision_lib.formulas.sql.dialects import Dialect
from decision_lib.formulas.sql.expressions import LINE, Writer, indented
from decision_lib.formulas.sql.lowering import lowered
from decision_lib.formulas.terms import SELECTORS, Formula, NoFormula, Term, in_order

DEEPEST = 9  # of one expression. SQLite's parser has a short stack, and so has a reader
FEW_TERMS = 25  # read best without any step
MOST_STEPS = 1200  # PostgreSQL allows 1,664 columns
_WINDOWS = (op.TOTAL, op.TOTAL_SO_FAR)
_REPEATING = (op.PLACE, op.LEVEL, op.LOG, op.LOGIT)  # their SQL names the argument several times
_USUAL_NAMES = {op.KEY: "label", op.LOGIT: "logit", op.PERIOD: "period", op.TOTAL: "total", op.TOTAL_SO_FAR: "rank"}


def select(
    table: Sequence[str],
    outputs: Mapping[str, Formula],
    dialect: Dialect,
    *,
    meanings: Mapping[Formula, str],
    required: Collection[str],
) -> str:
    """Return the table's columns and the outputs. `table` is a name, by its parts; `meanings` name the steps."""
    new = lowered(list(outputs.values()))
    formulas = [new.get(own, own) for own in outputs.values()]
    terms = in_order(formulas)
    meant = {new[own]: name for own, name in meanings.items() if own in new}
    names = _names(list(_steps(terms, formulas, meant)), meant)
    if all(step.operation in op.INPUTS or step.kind == "truth" for step in names) and len(terms) < FEW_TERMS:
        names = {}
    if len(names) > MOST_STEPS:
        raise NoFormula(f"it would take {len(names):,} steps, which is more than a database has columns for")
    writer = Writer(dialect, names, required)
    source = ".".join(map(writer.identifier, table))
    results = {writer.identifier(name): writer.use(own) for name, own in zip(outputs, formulas, strict=True)}
    if names:
        columns = dict.fromkeys(term.table[0] for term in terms if term.operation in op.INPUTS)
        text = _in_stages(source, list(columns), _stages(terms, names), writer, results)
    else:
        text = _select("t.*", results, source)
    return text.replace(LINE, "\n")


def _steps(terms: Sequence[Term], outputs: Sequence[Formula], meant: Collection[Formula]) -> Iterator[Term]:
    """Yield the terms that get a name."""
    uses = Counter(outputs)
    for term in reversed(terms):
        repeats = 2 if term.operation in _REPEATING else uses[term] if _is_slight(term) else 1
        uses.update(term.terms * repeats)
    depth: dict[Term, float] = {}
    for term in terms:
        depth[term] = max((depth[own] + _nesting(term, own) for own in term.terms), default=0)
        worth_a_name = (
            term in meant
            or term.operation in _WINDOWS
            or (term.is_table and term.kind == "number" and len(term.arguments) > 3)
        )
        if not _is_slight(term) and (worth_a_name or uses[term] > 1 or depth[term] > DEEPEST):
            depth[term] = 0
            yield term


def _is_slight(term: Term) -> bool:
    return term.operation in (*SELECTORS, op.TIME, op.LABEL, op.NOT, op.NEGATIVE)


def _nesting(term: Term, argument: Term) -> float:
    """A run of ORs, of sums or of WHENs is flat, and may be long."""
    in_a_run = term.operation is argument.operation and term.operation in (op.OR, op.AND, op.ADD, op.CHOOSE)
    return 0 if term.operation in SELECTORS else 0.25 if in_a_run else 1


def _names(steps: Sequence[Term], meanings: Mapping[Formula, str]) -> dict[Term, str]:
    """A table's own column of the same name would take a step's place, so each has an unusual start."""

    def stem(step: Term) -> str:
        usual = "choice" if step.is_table else "test" if step.kind == "truth" else "value"
        name = step.table[0] if step.operation in op.INPUTS else meanings.get(step) or _USUAL_NAMES.get(step.operation)
        return "_".join(re.findall("[a-z]+", (name or "").lower()))[:40] or usual

    stems, so_far = {step: stem(step) for step in steps}, Counter[str]()
    in_all, names = Counter(stems.values()), {}
    for step, own in stems.items():
        so_far[own] += 1
        names[step] = f"_da_{own}{so_far[own] if in_all[own] > 1 else ''}"
    return names


def _stages(terms: Sequence[Term], names: Collection[Term]) -> list[list[Term]]:
    """Group the steps, so that each needs only those of earlier groups."""
    after: dict[Term, int] = {}
    stages = defaultdict[int, list[Term]](list)
    for term in terms:
        after[term] = max((after[own] for own in term.terms), default=0) + (term in names)
        if term in names:
            stages[after[term]].append(term)
    return [stages[number] for number in sorted(stages)]


def _in_stages(
    source: str, columns: Sequence[str], stages: Sequence[Sequence[Term]], writer: Writer, outputs: Mapping[str, str]
) -> str:
    """`outputs` has the expression for each new column. PostgreSQL and SQLite cannot leave a column out of `*`."""
    how, once, clauses = writer.dialect.hides_steps, "MATERIALIZED " * writer.dialect.materializes, {}
    read, last = ", ".join(map(writer.column, columns)), source
    kept = {"by name": "t.*", "by row": f"_da__row, {read}", "by join": read}[how]
    for number, steps in enumerate(stages, 1):
        clauses[f"_step{number}"] = _select(kept, {writer.names[own]: writer.definition(own) for own in steps}, last)
        if how == "by row" and number == 1:  # not as `t`, which a column may be called
            clauses["_step1"] += ", LATERAL (SELECT t.*) AS _da__row"
        kept, last = "t.*", f"_step{number}"
    if how == "by join":  # rows that are alike in what the policy reads are decided alike
        clauses["_decided"] = f"{_select(read, outputs, last)}{LINE}GROUP BY {read}"
        same = " AND ".join(f"{writer.column(own)} IS d.{writer.identifier(own)}" for own in columns)
        final = _select("t.*", {name: f"d.{name}" for name in outputs}, source) + f" LEFT JOIN _decided AS d ON {same}"
    elif how == "by row":
        final = _select("(t._da__row).*", outputs, last)
    else:
        final = _select(f"* {writer.dialect.without} ({', '.join(writer.names.values())})", outputs, last)
    defined = (f"{name} AS {once}({indented(LINE + text)}{LINE})" for name, text in clauses.items())
    return f"WITH {', '.join(defined)}{LINE}{final}"


def _select(kept: str, added: Mapping[str, str], source: str) -> str:
    listed = "".join(f",{LINE}{expression} AS {name}" for name, expression in added.items())
    return f"SELECT {kept}{indented(listed)}{LINE}FROM {source} AS t"
