"""Commands that set up, check and demonstrate title-lsp itself."""
