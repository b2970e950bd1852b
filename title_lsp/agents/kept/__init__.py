"""Our own copies of sessions, which outlive an agent's clean-up."""

from title_lsp.agents.kept.source import KeptSource

__all__ = ["KeptSource"]
