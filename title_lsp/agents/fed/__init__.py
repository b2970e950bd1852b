"""The sessions that an editor feeds, and title-lsp records."""
