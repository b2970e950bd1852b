"""One row for each agent. `title-lsp current` imports this module, so it loads no reader."""

from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from title_lsp.agents.source import Source

Arguments = tuple[str, ...]


class AgentInfo(NamedTuple):
    """Its reader is the package `title_lsp.agents.NAME`, which has `sources(home)`."""

    name: str
    display_name: str
    program: str = ""
    home: str = ""
    """Its usual folder, relative to the user's home, where one variable moves all of it."""
    home_variables: Arguments = ()
    """The variables that move its files. The first one replaces `home`."""
    session_variables: Arguments = ()
    """The variables that it sets for the commands that it runs."""
    id_variable: str = ""
    """The one of `session_variables` that holds the session's id."""
    retention_setting: str = ""
    """The setting that says when it deletes old sessions, if it does."""
    start: Arguments = ()
    """The arguments that start it interactively. `{}` stands for the first prompt."""
    resume: Arguments = ()
    """`{}` stands for the session's id, here and in `fork`."""
    fork: Arguments = ()
    mcp_add: Arguments = ()
    """The arguments that register an MCP server. `{}` is its name, and its command follows."""
    mcp_remove: Arguments = ()

    def command(self, arguments: Arguments, value: str) -> list[str]:
        """The command line for one of this row's argument lists."""
        return [self.program, *(argument.replace("{}", value) for argument in arguments)]


_ROWS = (
    AgentInfo(
        "qwen",
        "Qwen Code",
        program="qwen",
        home=".qwen",
        home_variables=("QWEN_HOME", "QWEN_RUNTIME_DIR"),
        session_variables=("QWEN_CODE_SESSION_ID", "QWEN_CODE"),
        id_variable="QWEN_CODE_SESSION_ID",
        start=("--prompt-interactive={}",),
        resume=("--resume", "{}"),
        fork=("--resume", "{}", "--fork-session"),
        mcp_add=("mcp", "add", "--scope", "user", "{}"),
        mcp_remove=("mcp", "remove", "--scope", "user", "{}"),
    ),
    AgentInfo(
        "claude",
        "Claude Code",
        program="claude",
        home=".claude",
        home_variables=("CLAUDE_CONFIG_DIR",),
        session_variables=("CLAUDE_CODE_SESSION_ID", "CLAUDECODE"),
        id_variable="CLAUDE_CODE_SESSION_ID",
        retention_setting="cleanupPeriodDays",
        start=("--", "{}"),
        resume=("--resume", "{}"),
        fork=("--resume", "{}", "--fork-session"),
        mcp_add=("mcp", "add", "--scope", "user", "{}", "--"),
        mcp_remove=("mcp", "remove", "--scope", "user", "{}"),
    ),
    AgentInfo(
        "codex",
        "Codex CLI",
        program="codex",
        home=".codex",
        home_variables=("CODEX_HOME", "CODEX_SQLITE_HOME"),
        session_variables=("CODEX_THREAD_ID",),
        id_variable="CODEX_THREAD_ID",
        start=("--", "{}"),
        resume=("resume", "{}"),
        fork=("fork", "{}"),
        mcp_add=("mcp", "add", "{}", "--"),
        mcp_remove=("mcp", "remove", "{}"),
    ),
    AgentInfo(
        "gemini",
        "Gemini CLI",
        program="gemini",
        home_variables=("GEMINI_CLI_HOME",),
        session_variables=("GEMINI_SESSION_ID", "GEMINI_CLI"),
        id_variable="GEMINI_SESSION_ID",
        retention_setting="general.sessionRetention",
        start=("--prompt-interactive={}",),
        resume=("--resume", "{}"),
        fork=("--session-file", "{}"),
        mcp_add=("mcp", "add", "--scope", "user", "{}"),
        mcp_remove=("mcp", "remove", "--scope", "user", "{}"),
    ),
    AgentInfo(
        "copilot",
        "Copilot CLI",
        program="copilot",
        home=".copilot",
        home_variables=("COPILOT_HOME",),
        session_variables=("COPILOT_AGENT_SESSION_ID",),
        id_variable="COPILOT_AGENT_SESSION_ID",
        start=("--interactive={}",),
        resume=("--resume={}",),
        mcp_add=("mcp", "add", "{}", "--"),
        mcp_remove=("mcp", "remove", "{}"),
    ),
    AgentInfo(
        "pi",
        "pi",
        program="pi",
        home=".pi/agent",
        home_variables=("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
        session_variables=("PI_SESSION_ID", "PI_CODING_AGENT"),
        id_variable="PI_SESSION_ID",
        start=("--", "{}"),
        resume=("--session", "{}"),
        fork=("--fork", "{}"),
        mcp_add=("mcp", "add", "{}", "--exposure", "direct", "--"),
        mcp_remove=("mcp", "remove", "{}"),
    ),
    AgentInfo(
        "opencode",
        "opencode",
        program="opencode",
        home_variables=("XDG_DATA_HOME", "OPENCODE_DB"),
        session_variables=("OPENCODE_SESSION_ID", "OPENCODE_PID", "OPENCODE"),
        id_variable="OPENCODE_SESSION_ID",
        start=("--prompt", "{}"),
        resume=("--session", "{}"),
        fork=("--session", "{}", "--fork"),
    ),
    AgentInfo(
        "antigravity",
        "Antigravity CLI",
        program="agy",
        session_variables=("ANTIGRAVITY_CONVERSATION_ID",),
        id_variable="ANTIGRAVITY_CONVERSATION_ID",
        resume=("--conversation", "{}"),
    ),
    AgentInfo(
        "grok",
        "Grok Build",
        program="grok",
        home=".grok",
        home_variables=("GROK_HOME",),
        session_variables=("GROK_SESSION_ID",),
        id_variable="GROK_SESSION_ID",
        retention_setting="storage.cleanup_ttl_days",
        # No `start`: it attaches each @path in a first prompt, even an escaped one.
        resume=("--resume", "{}"),
        fork=("--resume", "{}", "--fork-session"),
        mcp_add=("mcp", "add", "--scope", "user", "{}", "--"),
        mcp_remove=("mcp", "remove", "--scope", "user", "{}"),
    ),
    AgentInfo(
        "kimi",
        "Kimi Code",
        program="kimi",
        home=".kimi-code",
        home_variables=("KIMI_CODE_HOME",),
        resume=("--session", "{}"),
    ),
    AgentInfo(
        "kilo",
        "Kilo",
        program="kilo",
        home_variables=("XDG_DATA_HOME", "KILO_DB"),
        session_variables=("KILO_PID", "KILO"),
        start=("--prompt", "{}"),
        resume=("--session", "{}"),
        fork=("--session", "{}", "--fork"),
    ),
    AgentInfo(
        "vscode",
        "VS Code chat",
        home_variables=("XDG_CONFIG_HOME", "VSCODE_PORTABLE", "VSCODE_APPDATA"),
    ),
    AgentInfo(
        "cline",
        "Cline",
        program="cline",
        home_variables=("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR"),
        resume=("--id", "{}"),
    ),
    AgentInfo(
        "cursor",
        "Cursor",
        program="agent",
        home_variables=("CURSOR_DATA_DIR", "CURSOR_CONFIG_DIR"),
        resume=("--resume", "{}"),
    ),
)
AGENTS = {row.name: row for row in _ROWS}


def agent_names() -> list[str]:
    return list(AGENTS)


def open_sources(
    names: Collection[str] | None, homes: Mapping[str, Sequence[str]]
) -> "list[Source]":
    """The sources of the named agents, or of all. A root that is given twice is read once."""
    by_root: dict[Path, Source] = {}
    for name in AGENTS:
        if names is None or name in names:
            others = (Path(home).expanduser().absolute() for home in homes.get(name, ()))
            for home in (None, *others):
                for source in import_module(f"{__package__}.{name}").sources(home):
                    by_root.setdefault(source.root, source)
    return list(by_root.values())
