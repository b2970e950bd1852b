"""Ranked search: what a query means, which sessions answer it best, and where."""
