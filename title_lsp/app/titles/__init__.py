"""Giving, storing and taking back titles."""
