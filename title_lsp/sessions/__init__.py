"""Use cases: list, record, rename, title in the background, watch and title the backlog."""
