"""When a model is reviewed, and who hears of it."""

from decision_lib.spec.fields import Text
from decision_lib.value import Value


class Review(Value):
    schedule: Text = "0 6 * * 1"
    """A cron expression."""
    timezone: Text = "UTC"
    publish: Text | None = None
    """A folder or fsspec URL that receives the report, the record and the index."""
