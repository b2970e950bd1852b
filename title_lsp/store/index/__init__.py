"""The index of sessions and their text: a cache that may be rebuilt at any time."""
