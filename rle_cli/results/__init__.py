"""The stored record, its folder, and comparisons between runs."""
