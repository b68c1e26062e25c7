"""Where the rows come from."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from decision_lib.core.value import Keys
from decision_lib.spec.fields import Share, Text, Texts, as_list, one_of


class Bounds(Keys):
    """Inclusive limits on a number or a date."""

    min: Text | None = None
    max: Text | None = None


class Window(Keys):
    """The rows of a span of time, counted back from when the run is due."""

    last: Text
    """A length such as `30 days`; or `month` or `quarter`, the last complete one."""
    lag: Text | None = None
    """How long before the run the span ends, so that outcomes have arrived."""


class Source(Keys):
    """One table: a file, a folder, a glob, a URL or a query."""

    path: Text | None = None
    query: Text | None = None
    """SQL. It may use the bounds of `window` as :window_start and :window_end."""
    connection: Text | None = None
    """The name of the environment variable that holds the database's URL."""
    where: dict[Text, Bounds | Texts] = {}
    """Keep the rows whose cell is one of these values, or within these bounds."""
    window: Window | None = None
    prevalence: Share | None = None
    """The true share of positives, where the negatives were down-sampled."""
    untouched: bool | None = None
    """No action affected these rows' outcomes, so `logged` does not apply to them."""
    missing: Texts = ()
    """Cells that mean "empty" in a column of numbers or dates, or the outcome."""
    encoding: Text | None = None
    """Of a text file that is not UTF-8, such as `cp1252` or `utf-16`."""
    separator: Text | None = None
    """One character, or `tab`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the file does not show it."""
    date_format: Text | None = None
    """How dates are written, such as `%d/%m/%Y`; for numbers `%s`, `epoch_ms`, `excel`, `sas_date` and the like."""
    sheet: Text | None = None
    """The name of a workbook's sheet."""
    header_row: int | None = Field(default=None, ge=1)
    """The row that holds the column names, as a spreadsheet numbers it."""
    skip_rows: Annotated[tuple[int, ...], BeforeValidator(as_list)] | None = None
    """Rows of units or totals to leave out, by number; -1 is the last. `[]` says that every row is a case."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Source) else {"path": str(value)}

    @field_validator("connection")
    @classmethod
    def _names_a_variable(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"\w+", value):  # a URL here would be stored with its password
            raise ValueError("write the name of an environment variable that holds the URL, such as SCORES_DB")
        return value

    @model_validator(mode="after")
    def _path_or_query(self) -> Self:
        one_of(self, "path", "query", required=False)
        if (self.query is None) != (self.connection is None):
            raise ValueError("`query` and `connection` go together")
        return self


class Outcomes(Source):
    """Outcomes that arrive late, joined by id."""

    absent: Literal["negative", "unknown"] = "unknown"
    """What it means when an id is not in this table."""
    after: Text | None = None
    """Rows younger than this count as unlabelled."""


class Data(Keys):
    table: Source | None = None
    """One table, split by the audit. `data: scores.csv` is short for this."""
    training: Source | None = None
    """Features only: where the applicability domain is learned."""
    validation: Source | None = None
    """Everything is fitted here."""
    test: Source | None = None
    """Everything is judged here."""
    outcomes: Outcomes | None = None
    cross_fit: bool | None = None
    """Judge every row of one table out of sample, instead of splitting it. Default: under 1,000 outcomes."""

    @property
    def roles(self) -> list[str]:
        return [role for role, source in self if isinstance(source, Source)]

    @model_validator(mode="before")
    @classmethod
    def _from_one_table(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value if isinstance(value, Data) else {"table": value}
        if "path" in value or "query" in value:
            own = {key: item for key, item in value.items() if key in cls.model_fields}
            return own | {"table": {key: item for key, item in value.items() if key not in own}}
        return value

    @model_validator(mode="after")
    def _one_table_or_two(self) -> Self:
        if self.table and (self.validation or self.test):
            raise ValueError("give one table, or `validation` and `test`, not both")
        if self.cross_fit is not None and not self.table:
            raise ValueError("`cross_fit` applies to one table only")
        return self
