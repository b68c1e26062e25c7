"""What stands behind the public calls: their arguments, a fitted model's predictions, tidy tables, and comparisons."""
