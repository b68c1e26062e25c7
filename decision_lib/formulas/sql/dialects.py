"""How each database spells the operations. In a template, {0} and {1} are the arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from decision_lib.formulas import operations as op
from decision_lib.formulas.operations import Operation

# How tightly each binds. An argument that binds less tightly gets brackets.
INFIX: dict[Operation, tuple[str, int]] = {
    op.OR: ("OR", 1),
    op.AND: ("AND", 2),
    **{own: (sign, 4) for own, sign in zip(op.MIRRORED, (">", "<", ">=", "<="), strict=True)},
    op.EQUAL: ("=", 4),
    op.EXCEEDS: (">", 4),
    op.ADD: ("+", 5),
    op.SUBTRACT: ("-", 5),
    op.MULTIPLY: ("*", 6),
    op.DIVIDE: ("/", 6),
}
_EVERYWHERE = {
    op.NEGATIVE: "-{0}",
    op.ABSOLUTE: "ABS({0})",
    op.MINIMUM: "LEAST({0}, {1})",
    op.MAXIMUM: "GREATEST({0}, {1})",
    op.SIGN: "SIGN({0})",
    op.FLOOR: "FLOOR({0})",
    op.CEIL: "CEIL({0})",
    op.RINT: "ROUND({0})",
    op.SQRT: "SQRT({0})",
    op.POWER: "POWER({0}, {1})",
    op.EXP: "EXP({0})",
    op.LOG: "CASE WHEN {0} > 0 THEN LN({0}) ELSE -{infinity} END",
    op.LOGIT: "CASE WHEN {0} <= 0 THEN -{infinity} WHEN {0} >= 1 THEN {infinity} ELSE LN({0} / (1 - {0})) END",
    op.IS_EMPTY: "({0} IS NULL)",
    op.REPLACE: "REPLACE({0}, {1}, {2})",
    op.UNPADDED: "REGEXP_REPLACE({0}, {1}, {2})",
    op.KEY: "COALESCE(LOWER(TRIM({0}, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))), '')",
    op.TOTAL: "SUM({0}) OVER (PARTITION BY {1})",
    op.TOTAL_SO_FAR: "SUM({0}) OVER (PARTITION BY {1} ORDER BY {2} DESC, {3} DESC RANGE UNBOUNDED PRECEDING)",
}


@dataclass(frozen=True)
class Dialect:
    name: str  # as sqlglot knows it
    double: str
    text: str
    infinity: str
    is_no_number: str  # of a {column} that is not null, and its {value} as a double
    hides_steps: Literal["by name", "by row", "by join"]  # how the last SELECT gets back to the table's own columns
    materializes: bool  # or else it would work a step out again wherever that is used
    own: Mapping[Operation, str] = field(default_factory=dict)
    periods: Mapping[str, str] = field(default_factory=dict)  # where it has other words than day, week and month
    long_number: str = "{!r}"  # written so that it is read to the last bit
    without: str = "EXCLUDE"  # leaves columns out of `*`

    def template(self, operation: Operation) -> str:
        return self.own.get(operation) or _EVERYWHERE[operation]


_IS_NAN = "{value} = CAST('NaN' AS DOUBLE PRECISION)"
_PERIOD = "DATE_TRUNC('{per}', TO_TIMESTAMP({0} / 1000000) AT TIME ZONE {1})"

DIALECTS = {
    "sqlite": Dialect(
        "sqlite", "REAL", "TEXT", "9e999", "{column} <> {value}", "by join", materializes=True,
        own={
            op.UNPADDED: "{0}",  # it has no decimals
            op.KEY: "COALESCE(LOWER(TRIM({0}, CHAR(32, 9, 10, 13, 160))), '')",
            op.MINIMUM: "MIN({0}, {1})",
            op.MAXIMUM: "MAX({0}, {1})",
            op.MICROSECONDS: "(ROUND((JULIANDAY({0}) - 2440587.5) * 86400000) * 1000)",
            op.PERIOD: "DATE({0} / 1000000, 'unixepoch', '{per}')",
        },
        periods={"day": "start of day", "week": "weekday 0", "month": "start of month"},
        long_number="{:#.17g}",  # it misreads the shortest spelling once in 10,000
    ),
    "postgres": Dialect(
        "postgres", "DOUBLE PRECISION", "TEXT", "CAST('Infinity' AS DOUBLE PRECISION)", _IS_NAN, "by row",
        materializes=True,
        own={op.MICROSECONDS: "CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS DOUBLE PRECISION)", op.PERIOD: _PERIOD},
    ),
    "duckdb": Dialect(
        "duckdb", "DOUBLE", "TEXT", "CAST('Infinity' AS DOUBLE)", "ISNAN({value})", "by name", materializes=False,
        own={op.MICROSECONDS: "CAST(EPOCH_US({0}) AS DOUBLE)", op.PERIOD: _PERIOD},
        long_number="{:.16e}",  # without an exponent it is a decimal, which is rounded twice
    ),
    "bigquery": Dialect(
        "bigquery", "FLOAT64", "STRING", "CAST('inf' AS FLOAT64)", "IS_NAN({value})", "by name", materializes=False,
        own={
            op.MICROSECONDS: "CAST(UNIX_MICROS(CAST({0} AS TIMESTAMP)) AS FLOAT64)",
            op.PERIOD: "DATE_TRUNC(DATE(TIMESTAMP_MICROS(CAST({0} AS INT64)), {1}), {per})",
        },
        periods={"week": "ISOWEEK"},
        without="EXCEPT",
    ),
    "snowflake": Dialect(
        "snowflake", "DOUBLE", "VARCHAR", "CAST('inf' AS DOUBLE)", _IS_NAN, "by name", materializes=False,
        own={
            op.MICROSECONDS: "CAST(DATE_PART(EPOCH_MICROSECOND, {0}) AS DOUBLE)",
            op.PERIOD: "DATE_TRUNC('{per}', CONVERT_TIMEZONE('UTC', {1}, TO_TIMESTAMP_NTZ(CAST({0} AS BIGINT), 6)))",
        },
    ),
}  # fmt: skip
