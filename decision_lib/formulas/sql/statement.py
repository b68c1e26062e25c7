"""A whole SELECT. What is used more than once becomes a named step, in a WITH clause."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import sqlglot

from decision_lib.formulas import operations as op
from decision_lib.formulas.sql.dialects import Dialect
from decision_lib.formulas.sql.expressions import Writer
from decision_lib.formulas.sql.lowering import lowered
from decision_lib.formulas.terms import SELECTORS, Formula, NoFormula, Term, in_order

DEEPEST = 9  # of one expression. SQLite's parser has a short stack, and so has a reader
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
    names = _names(list(_steps(terms, formulas)), {new.get(own): name for own, name in meanings.items()})
    if len(names) > MOST_STEPS:
        raise NoFormula(f"it would take {len(names):,} steps, which is more than a database has columns for")
    writer = Writer(dialect, names, required)
    source = ".".join(map(writer.identifier, table))
    results = {writer.identifier(name): writer.use(own) for name, own in zip(outputs, formulas, strict=True)}
    if names:
        columns = dict.fromkeys(term.table[0] for term in terms if term.operation in op.INPUTS)
        text = _in_stages(source, list(columns), _stages(terms, names), writer, results)
    else:
        text = f"SELECT t.*, {_listed(results)} FROM {source} AS t"
    return sqlglot.transpile(text, dialect.name, pretty=True, max_text_width=110)[0]


def _steps(terms: Sequence[Term], outputs: Sequence[Formula]) -> Iterator[Term]:
    """Yield the terms that get a name."""
    uses = Counter(outputs)
    for term in reversed(terms):
        repeats = 2 if term.operation in _REPEATING else uses[term] if term.operation in SELECTORS else 1
        uses.update(term.terms * repeats)
    depth: dict[Term, float] = {}
    for term in terms:
        depth[term] = max((depth[own] + _nesting(term, own) for own in term.terms), default=0)
        if term.operation not in (*SELECTORS, *op.INPUTS) and (
            uses[term] > 1 or depth[term] > DEEPEST or term.operation in _WINDOWS
        ):
            depth[term] = 0
            yield term


def _nesting(term: Term, argument: Term) -> float:
    """A run of ORs, of sums or of WHENs is flat, and may be long."""
    in_a_run = term.operation is argument.operation and term.operation in (op.OR, op.AND, op.ADD, op.CHOOSE)
    return 0 if term.operation in SELECTORS else 0.25 if in_a_run else 1


def _names(steps: Sequence[Term], meanings: Mapping[Formula, str]) -> dict[Term, str]:
    taken, names = Counter[str](), {}
    for step in steps:
        name = meanings.get(step) or _USUAL_NAMES.get(step.operation) or ("test" if step.kind == "truth" else "value")
        taken[name] += 1
        names[step] = f"_{name}" if step in meanings and taken[name] == 1 else f"_{name}{taken[name]}"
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
    how, clauses = writer.dialect.hides_steps, []
    read, results = ", ".join(map(writer.column, columns)), _listed(outputs)
    kept = {"by name": "t.*", "by row": f"COALESCE(t.*) AS _row, {read}", "by join": read}[how]
    last, once = source, "MATERIALIZED" * writer.dialect.materializes
    for number, steps in enumerate(stages, 1):
        defined = _listed({writer.names[step]: writer.definition(step) for step in steps})
        clauses.append(f"_step{number} AS {once} (SELECT {kept}, {defined} FROM {last} AS t)")
        kept, last = "t.*", f"_step{number}"
    if how == "by join":  # rows that are alike in what the policy reads are decided alike
        clauses.append(f"_decided AS {once} (SELECT {read}, {results} FROM {last} AS t GROUP BY {read})")
        same = " AND ".join(f"{writer.column(own)} IS d.{writer.identifier(own)}" for own in columns)
        final = (
            f"t.*, {', '.join(f'd.{name}' for name in outputs)} FROM {source} AS t LEFT JOIN _decided AS d ON {same}"
        )
    else:
        own = "(t._row).*" if how == "by row" else f"* EXCEPT ({', '.join(writer.names.values())})"
        final = f"{own}, {results} FROM {last} AS t"
    return f"WITH {', '.join(clauses)} SELECT {final}"


def _listed(by_name: Mapping[str, str]) -> str:
    return ", ".join(f"{expression} AS {name}" for name, expression in by_name.items())
