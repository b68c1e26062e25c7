"""Evidence that adds up: accumulators that take test rows batch by batch, and merge in any order."""
