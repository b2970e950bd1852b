"""The params and results of every method, and one table of the methods."""
