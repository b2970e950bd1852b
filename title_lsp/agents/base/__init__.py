"""The base classes of sources: appended files, rewritten files and databases."""
