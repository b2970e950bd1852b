"""Turns `fastModel` into the one place that a session's excerpt may go. Opens no file."""

import re
from typing import NamedTuple

from title_lsp.errors import Failure
from title_lsp.masking import mask_secrets
from title_lsp.providers.catalog import PROVIDERS
from title_lsp.providers.disclosure import excerpt_goes_to
from title_lsp.providers.http.endpoint import Endpoint, endpoint_of
from title_lsp.settings import Settings
from title_lsp.text import safe_line, shorten

BUILTIN, AGENT, EDITOR = "builtin", "agent", "editor"


class AgentProgram(NamedTuple):
    display_name: str
    adds: str
    """What it sends of its own accord, and cannot be told not to."""


_PLACE = "your system's name and the path of an empty folder"
AGENTS = {
    "claude": AgentProgram("Claude Code", f"its device id, {_PLACE}"),
    "codex": AgentProgram("Codex", "its installation id and the AGENTS.md in its home folder"),
    "qwen": AgentProgram("Qwen Code", f"a list of its bundled skills, {_PLACE}"),
}
_CHOICES = (
    f"{BUILTIN}, {EDITOR}, {AGENT}, {', '.join(f'{AGENT}:{name}' for name in AGENTS)}, "
    f"or PROVIDER:MODEL with one of {', '.join(PROVIDERS)}"
)
# It becomes an argument, which on Windows passes through cmd.exe.
_AGENTS_MODEL = re.compile(r"(?:\w[\w./:@+\[\]-]*)?")


class AgentTarget(NamedTuple):
    name: str | None
    """None for `agent`, where no session says which."""
    model: str | None = None
    is_sessions_own: bool = False
    timeout_seconds: float = 90
    calls_at_once: int = 2

    @property
    def host(self) -> str:
        if self.name is None:
            return "the model provider of each session's own agent"
        return f"{AGENTS[self.name].display_name}'s model provider"

    @property
    def sends(self) -> str:
        if self.name is None:
            besides = (
                "Each agent uses your sign-in, spends your allowance, and adds some facts about "
                f"this machine; Codex adds {AGENTS['codex'].adds}. Only sessions of "
                f"{_names()} are titled."
            )
        else:
            shown, adds = AGENTS[self.name]
            besides = f"{shown} uses your sign-in and spends your allowance. It adds {adds}."
        return excerpt_goes_to(self.host, besides)


class EditorTarget(NamedTuple):
    model: str | None = None
    # The editor may first ask the user's consent.
    timeout_seconds: float = 90
    calls_at_once: int = 2

    @property
    def host(self) -> str:
        return "the editor's model provider"

    @property
    def sends(self) -> str:
        return excerpt_goes_to(self.host, "It uses the editor's sign-in and spends your allowance.")


Target = Endpoint | AgentTarget | EditorTarget


def resolve_target(settings: Settings, agent: str | None = None) -> Target | None:
    """For a session of `agent`, or in general. None stands for the built-in titler."""
    fast_model = (settings.fast_model or "").strip()
    if not fast_model:
        raise Failure(
            "no_fast_model",
            "No fast model is set. Choose one in your editor or with `title-lsp setup`. "
            f"Set fastModel to {BUILTIN} to make titles offline.",
        )
    if fast_model == BUILTIN:
        return None
    kind, rest = _split(fast_model)
    target: AgentTarget | EditorTarget | None = None
    if fast_model.isprintable():
        if kind in PROVIDERS and rest:
            return endpoint_of(kind, rest, settings)
        if kind == EDITOR:
            target = EditorTarget(rest or None)
        elif kind == AGENT:
            target = _named_agent(rest) if rest else _own_agent(agent)
    if target is None:
        shown = shorten(mask_secrets(safe_line(fast_model)), 60)
        raise Failure("no_fast_model", f'fastModel cannot be "{shown}". Set it to {_CHOICES}.')
    return target._replace(timeout_seconds=settings.timeout_seconds or target.timeout_seconds)


def _split(text: str) -> tuple[str, str]:
    first, _, rest = text.partition(":")
    return first, rest.strip()


def _named_agent(text: str) -> AgentTarget | None:
    name, model = _split(text)
    if name not in AGENTS:
        choices = ", ".join(f"{AGENT}:{name}" for name in AGENTS)
        raise Failure("no_fast_model", f"{_why_not(name)} Set fastModel to one of {choices}.")
    return AgentTarget(name, model or None) if _AGENTS_MODEL.fullmatch(model) else None


def _own_agent(name: str | None) -> AgentTarget:
    if name is not None and name not in AGENTS:
        raise Failure(
            "no_fast_model",
            f'With the fast model "{AGENT}", each session is titled by its own agent. '
            f"{_why_not(name)} Type a title, or choose another fast model.",
        )
    return AgentTarget(name, is_sessions_own=True)


def _why_not(name: str) -> str:
    if name == "gemini":
        return (
            "Gemini CLI cannot make titles: it would run your hooks and leave a session each time."
        )
    return f"Only {_names()} can make titles, as they can be held to no tools and no session."


def _names() -> str:
    *others, last = (agent.display_name for agent in AGENTS.values())
    return f"{', '.join(others)} and {last}"
