"""Titles for coding-agent sessions, and one searchable list of them."""

__version__ = "0.3.0"
