"""One module per section. Each turns the record into a conclusion, true in every case, and the blocks that back it."""
