"""One formula as the text of a SQL expression."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from decision_lib.formulas import operations as op
from decision_lib.formulas.sql.dialects import INFIX, Dialect
from decision_lib.formulas.terms import Formula, Term, bounds_of, in_order

LINE = "\0"  # stands for a line break until all is indented, since a user's text may hold real ones
WIDTH = 100
_TIGHTEST = 9
_TRUTH = {"1": "true", "0": "false"}


class _Text(NamedTuple):
    sql: str
    binding: int = _TIGHTEST

    def within(self, binding: int) -> str:
        return self.sql if self.binding >= binding else f"({self.sql})"


@dataclass(frozen=True)
class Writer:
    """NumPy takes a comparison with an empty number as false. SQL's null acts alike, except under NOT."""

    dialect: Dialect
    names: Mapping[Term, str]  # of the steps, which are columns of `t`
    required: Collection[str]  # the number columns without which a row gets no decision

    def identifier(self, name: str) -> str:
        """Snowflake keeps a name in capitals unless it was made in quotes."""
        folded = self.dialect.name == "snowflake" and re.fullmatch(r"[a-z_][a-z0-9_]*", name)
        return exp.to_identifier(name.upper() if folded else name, quoted=True).sql(self.dialect.name)

    def column(self, name: str) -> str:
        return f"t.{self.identifier(name)}"  # alone, SQLite would take an unknown name for a string

    def definition(self, formula: Formula) -> str:
        return self._written(formula).sql

    def use(self, formula: Formula, binding: int = 0) -> str:
        if isinstance(formula, Term) and formula in self.names:
            return self.names[formula]
        return self._written(formula).within(binding)

    def _written(self, formula: Formula) -> _Text:
        if not isinstance(formula, Term):
            return _Text(text := self._constant(formula), 7 if text.startswith("-") else _TIGHTEST)
        if formula.operation in op.INPUTS:
            return _Text(self._input(formula))
        if formula.operation is op.CHOOSE:
            return _Text(self._case(formula))
        if formula.operation in INFIX:
            return self._infix(formula)
        first = formula.terms[0] if formula.terms else formula
        if formula.operation is op.NOT:
            return _Text(
                f"NOT COALESCE({self.use(first)}, FALSE)"
                if self._may_be_null(first)
                else f"NOT {self.use(first, _TIGHTEST)}",
                3,
            )
        if formula.operation is op.IS_EMPTY and self._is_required(first):
            return _Text(self._is_empty(first), 1)
        return self._call(formula)

    def _call(self, term: Term) -> _Text:
        template = self.dialect.template(term.operation)
        if term.operation is op.LOG and bounds_of(term.arguments[0])[0] > 0:
            template = "LN({0})"
        if term.operation in (op.TOTAL, op.TOTAL_SO_FAR):  # a constant neither divides the rows nor orders them
            fixed = [n for n, own in enumerate(term.arguments) if n and not isinstance(own, Term)]
            for n in fixed:
                template = re.sub(rf"PARTITION BY \{{{n}}}|, \{{{n}}} DESC|\{{{n}}} DESC, ", "", template)
        bare = re.search(r"[-/*] ?\{\d}|\{\d} [-/*<>I]|ZONE", template)
        arguments = [self.use(own, _TIGHTEST if bare else 0) for own in term.arguments]
        per = self.dialect.periods.get(term.table, term.table)
        text = template.format(*arguments, infinity=self.dialect.infinity, per=per)
        return _Text(text, 7 if term.operation is op.NEGATIVE else _TIGHTEST)

    def _infix(self, term: Term) -> _Text:
        (sign, binding), (first, second) = INFIX[term.operation], term.arguments
        if term.operation in (op.AND, op.OR):
            parts = [self.use(own, 3) for own in self._run(term)]
            return _Text(_lines([parts[0], *(f"{sign} {part}" for part in parts[1:])]), binding)
        left, right = self.use(first, binding + (binding == 4)), self.use(second, binding + 1)  # sums keep their order
        low, high = bounds_of(second)
        if term.operation is op.DIVIDE and low <= 0 <= high:
            right = f"NULLIF({self.use(second)}, 0)"
        if term.operation is op.ADD and isinstance(second, float) and second < 0:
            sign, right = "-", self.use(-second)
        return _Text(f"{left} {sign} {right}", binding)

    def _run(self, term: Term) -> Iterator[Formula]:
        for own in term.arguments:
            goes_on = isinstance(own, Term) and own.operation is term.operation and own not in self.names
            yield from self._run(own) if goes_on and isinstance(own, Term) else [own]

    def _constant(self, value: float | str | None) -> str:
        if isinstance(value, str):
            return exp.Literal.string(value).sql(self.dialect.name)
        if value is None or value != value:
            return "NULL"
        if isinstance(value, float) and math.isinf(value):
            return "-" * (value < 0) + self.dialect.infinity
        if isinstance(value, bool):
            return repr(value).upper()
        return self.dialect.long_number.format(value) if len(repr(value)) > 15 else repr(value + 0)

    def _input(self, term: Term) -> str:
        column = self.column(term.table[0])
        if term.operation is op.LABEL:
            return f"CAST({column} AS {self.dialect.text})"
        if term.operation is op.TIME:
            return column
        value = f"CAST({column} AS {self.dialect.double})"
        return value if self._is_required(term) else f"CASE WHEN {self._is_empty(term)} THEN NULL ELSE {value} END"

    def _is_required(self, term: Term) -> bool:
        return term.operation in (op.NUMBER, op.LOGARITHM) and term.table[0] in self.required

    def _is_empty(self, number: Term) -> str:
        column, codes = self.column(number.table[0]), ", ".join(map(self._constant, number.table[1]))
        value = f"CAST({column} AS {self.dialect.double})"
        no_number = self.dialect.is_no_number.format(column=column, value=value)
        return f"{column} IS NULL OR {no_number}" + f" OR {value} IN ({codes})" * bool(codes)

    def _may_be_null(self, term: Term) -> bool:
        inputs = (own for own in in_order([term]) if own.operation in (op.NUMBER, op.TIME))
        return not all(map(self._is_required, inputs))

    def _case(self, term: Term) -> str:
        *whens, (_, otherwise) = self._branches(term)
        lines = [f"WHEN {condition} THEN {self.use(value)}" for condition, value in whens]
        text = _lines(["CASE", *lines, f"ELSE {self.use(otherwise)}"])
        text += f"{LINE if LINE in text else ' '}END"
        fractions = term.is_table and any(isinstance(own, float) and own % 1 for own in term.arguments)
        return f"CAST({text} AS {self.dialect.double})" if fractions else text  # or they would be decimals

    def _branches(self, term: Term) -> Iterator[tuple[str, Formula]]:
        """Yield each condition with its value, and last the value for all other rows."""
        selector, (*values, otherwise) = term.terms[0], term.arguments[1:]
        if selector.operation is op.FIRST:
            yield from zip(map(self.use, selector.arguments), values, strict=True)
        elif selector.operation is op.PLACE:
            (edges, side), value = selector.table, self.use(selector.arguments[0], 5)
            below = (f"{value} {'<=' if side == 'left' else '<'} {self.use(edge)}" for edge in edges)
            yield from zip(below, values, strict=True)
        else:
            yield from self._levels(selector, values, otherwise)
        if isinstance(otherwise, Term) and otherwise.operation is op.CHOOSE and otherwise not in self.names:
            yield from self._branches(otherwise)
        else:
            yield "", otherwise

    def _levels(self, selector: Term, values: list[Formula], otherwise: Formula) -> Iterator[tuple[str, Formula]]:
        spellings = defaultdict[Formula, list[str]](list)
        for key, value in zip(selector.table, values, strict=True):
            if value != otherwise:
                spellings[value] += [key, *[f"{key}.0"] * bool(re.fullmatch(r"-?(0|[1-9]\d*)", key))]
                spellings[value] += [_TRUTH[key]] if key in _TRUTH else []
        for value, keys in spellings.items():
            yield f"{self.use(selector.arguments[0])} IN ({', '.join(map(self._constant, keys))})", value


def indented(text: str) -> str:
    return text.replace(LINE, f"{LINE}  ")


def _lines(parts: list[str]) -> str:
    """Return the parts on one line if they fit, and else each on its own."""
    flat = " ".join(parts)
    return flat if len(flat) <= WIDTH and LINE not in flat else indented(LINE.join(parts))
