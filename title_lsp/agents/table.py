"""The agents whose own transcripts are read."""

from collections.abc import Callable

from title_lsp.agents.agent import Agent
from title_lsp.agents.claude import Claude
from title_lsp.agents.codex import Codex
from title_lsp.agents.gemini import Gemini
from title_lsp.agents.qwen import Qwen

FOUND_AGENTS: dict[str, Callable[[], Agent]] = {
    Qwen.name: Qwen,
    Claude.name: Claude,
    Codex.name: Codex,
    Gemini.name: Gemini,
}
