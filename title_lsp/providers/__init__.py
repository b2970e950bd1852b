"""The fast models: HTTP endpoints, installed agents, and the editor's own."""
