"""The language server: transport, wire models and thin handlers."""
