"""Check a spec against its data, and find all that is wrong in one go."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from decision_lib.errors import InputError
from decision_lib.rows import wanted_by
from decision_lib.spec import Spec
from decision_lib.spec.data import Source
from decision_lib.stages import check_rows
from decision_lib.starting.apart import distinct, only, read_apart
from decision_lib.starting.contents import Contents, read_contents
from decision_lib.tables import Table, Wanted, open_source
from decision_lib.wording import counted


@dataclass(frozen=True)
class SourceAsRead:
    table: Table
    rows: int
    columns: list[Contents]

    def __str__(self) -> str:
        how = ", ".join([counted(self.rows, "row"), *self.table.how_read()])
        width = max((len(each.column) for each in self.columns), default=0)
        lines = [f"  {each.column:<{width}}  {each.read_as:<10}  {each}" for each in self.columns]
        return "\n".join([f"{self.table.role}: {self.table.name} ({how})", *lines])


def check_data(spec: Spec) -> tuple[list[SourceAsRead], list[InputError]]:
    """Return how each source reads, and the problems: of files, of cells, and of what the cells mean."""
    readings, problems = [], []
    with TemporaryDirectory() as scratch:
        for role, source in spec.data:
            if isinstance(source, Source):
                try:
                    reading, errors = _read(spec, role, source, Path(scratch))
                except InputError as error:
                    problems.append(error)
                else:
                    readings.append(reading)
                    problems += errors
    return readings, distinct(problems + check_rows(spec))


def _read(spec: Spec, role: str, source: Source, scratch: Path) -> tuple[SourceAsRead, list[InputError]]:
    table = open_source(source, role=role, time_column=spec.columns.time, as_of=datetime.now(UTC), scratch=scratch)
    rows = sum(map(len, table.batches(Wanted())))
    if not rows:
        raise table.no_rows()
    columns, errors = read_apart(_wanted(spec, role), lambda wanted: read_contents(table, wanted))
    return SourceAsRead(table, rows, columns), errors


def _wanted(spec: Spec, role: str) -> Wanted:
    wanted, columns = wanted_by(spec), spec.columns
    if role == "training":
        return only(wanted, [feature.column for feature in columns.features])
    if role == "outcomes":
        return only(wanted, [columns.outcome, str(columns.id)])
    return only(wanted, [name for name in wanted.names if name != columns.outcome or not spec.data.outcomes])
