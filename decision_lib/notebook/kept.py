"""What a result holds beyond its three parts."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from decision_lib.notebook.fitted_model import FittedModel
from decision_lib.notebook.pairing import Pairable
from decision_lib.pipeline import RunContents


@dataclass(frozen=True)
class KeptAudit:
    """It holds none of the user's frames, so nothing that is done to them later can change it."""

    contents: RunContents
    parts: tuple[bytes, ...]  # the decisions, as Parquet files
    rows: Pairable
    model: FittedModel | None = None
    notices: tuple[str, ...] = ()

    def decisions(self) -> pd.DataFrame:
        frame: pd.DataFrame = pa.concat_tables(pq.read_table(pa.BufferReader(part)) for part in self.parts).to_pandas()
        return frame

    def indexed_decisions(self) -> pd.DataFrame:
        """Where a frame was judged, its index takes the place of the columns that find a row in a file."""
        decisions, index = self.decisions(), self.rows.index
        if index is None:
            return decisions
        labels = index[decisions["row"].to_numpy() - 1]
        return decisions.drop(columns=["id", "file", "row"], errors="ignore").set_axis(labels)
