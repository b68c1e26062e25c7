"""Evidence that adds up across reviews: sums by day, each day once, and what they show week by week."""
