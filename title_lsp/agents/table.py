"""The agents whose own transcripts are read."""

from collections.abc import Callable

from title_lsp.agents.agent import Agent
from title_lsp.agents.qwen import Qwen

FOUND_AGENTS: dict[str, Callable[[], Agent]] = {
    Qwen.name: Qwen,
}
