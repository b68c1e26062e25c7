"""From a record to pages that people read."""
