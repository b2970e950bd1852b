"""The sessions' text in the index: its passages, and the full-text index of their words."""
