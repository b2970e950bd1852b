"""The agents whose own stores are read."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.base.appended import AppendedSource
from title_lsp.agents.claude import Claude
from title_lsp.agents.cline import cline_sources
from title_lsp.agents.codex import Codex
from title_lsp.agents.copilot import Copilot
from title_lsp.agents.cursor import cursor_sources
from title_lsp.agents.gemini import Gemini
from title_lsp.agents.opencode import Opencode, opencode_sources
from title_lsp.agents.pi import Pi
from title_lsp.agents.qwen import Qwen
from title_lsp.agents.source import Source
from title_lsp.agents.vscode import vscode_sources

FOUND_AGENTS: dict[str, Callable[..., Agent]] = {
    Qwen.name: Qwen,
    Claude.name: Claude,
    Codex.name: Codex,
    Gemini.name: Gemini,
    Copilot.name: Copilot,
    Pi.name: Pi,
}
"""Those that append to a file. Each is called with no argument, or with one of `homes`."""

OTHER_SOURCES: dict[str, Callable[[Path | None], Iterable[Source]]] = {
    Opencode.name: opencode_sources,
    "vscode": vscode_sources,
    "cline": cline_sources,
    "cursor": cursor_sources,
}
"""The others. Each gives the sources, at least one, of its usual home or of one of `homes`."""


def agent_names() -> list[str]:
    return [*FOUND_AGENTS, *OTHER_SOURCES]


def open_sources(names: Collection[str] | None, homes: Mapping[str, Sequence[str]]) -> list[Source]:
    """The sources of the named agents, or of all. A root that is given twice is read once."""
    by_root: dict[Path, Source] = {}
    for name in agent_names():
        if names is None or name in names:
            for home in (None, *(Path(folder).expanduser() for folder in homes.get(name, ()))):
                for source in _sources_in(name, home):
                    by_root.setdefault(source.root, source)
    return list(by_root.values())


def _sources_in(name: str, home: Path | None) -> Iterable[Source]:
    if name in OTHER_SOURCES:
        return OTHER_SOURCES[name](home)
    agent = FOUND_AGENTS[name](home) if home else FOUND_AGENTS[name]()
    return map(AppendedSource, [agent, *agent.companions()])
