"""Turns `fastModel` into the one place that a session's excerpt may go. Opens no file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import NamedTuple

from title_lsp.errors import Failure
from title_lsp.masking import mask_secrets
from title_lsp.providers.catalog import PROVIDERS
from title_lsp.providers.disclosure import BATCH_SIZE, what_goes_to
from title_lsp.providers.http.endpoint import Endpoint, endpoint_of
from title_lsp.settings import Settings
from title_lsp.text import safe_line, shorten

BUILTIN, AGENT, EDITOR = "builtin", "agent", "editor"

Environment = Mapping[str, str] | None
"""The variables that select a session's home. None if that home is unknown."""
DEFAULT_HOME: Environment = MappingProxyType({})


class AgentProgram(NamedTuple):
    display_name: str
    adds: str
    """What it adds to each request, with no way to turn that off."""
    added_tokens: int
    """About how much that is in each call."""


_MACHINE_FACTS = "your system's name and the path of an empty folder"
AGENTS = {
    "claude": AgentProgram("Claude Code", f"its device id, {_MACHINE_FACTS}", 300),
    "codex": AgentProgram("Codex", "its installation id and the AGENTS.md in its home folder", 100),
    "qwen": AgentProgram("Qwen Code", f"a list of its bundled skills, {_MACHINE_FACTS}", 1600),
}
_CHOICES = (
    f"{BUILTIN}, {EDITOR}, {AGENT}, {', '.join(f'{AGENT}:{name}' for name in AGENTS)}, "
    f"or PROVIDER:MODEL with one of {', '.join(PROVIDERS)}"
)
# It becomes an argument, which on Windows passes through cmd.exe.
_AGENTS_MODEL = re.compile(r"(?:\w[\w./:@+\[\]-]*)?")


@dataclass(frozen=True)
class AgentTarget:
    name: str | None
    """None for `agent` when there is no session to say which."""
    model: str | None = None
    is_sessions_own: bool = False
    home: tuple[tuple[str, str], ...] = ()
    """The variables that select a home other than the default, and so its account."""
    timeout_seconds: float = 90

    calls_at_once = 2
    batch_size = BATCH_SIZE

    @property
    def display_name(self) -> str:
        return AGENTS[self.name].display_name if self.name else "an installed agent"

    @property
    def added_tokens(self) -> int:
        return AGENTS[self.name].added_tokens if self.name else 0

    @property
    def host(self) -> str:
        if self.name is None:
            return "the model provider of each session's own agent"
        return f"{self.display_name}'s model provider"

    @property
    def sends(self) -> str:
        if self.name is None:
            besides = (
                "Each agent uses the sign-in of the session's home, spends its allowance, and adds "
                f"some facts about this machine; Codex adds {AGENTS['codex'].adds}. Only sessions "
                f"of {_names()} are titled. A search goes to the agent with the most sessions."
            )
        else:
            besides = (
                f"{self.display_name} uses your sign-in and spends your allowance. "
                f"It adds {AGENTS[self.name].adds}."
            )
        return f"{what_goes_to(self.host, in_batches=True)} {besides}"


@dataclass(frozen=True)
class EditorTarget:
    model: str | None = None
    # The editor may first ask the user's consent.
    timeout_seconds: float = 90

    calls_at_once = 2
    batch_size = BATCH_SIZE
    added_tokens = 0
    display_name = "the editor's model"
    host = "the editor's model provider"
    sends = (
        f"{what_goes_to(host, in_batches=True)} "
        "It uses the editor's sign-in and spends your allowance."
    )


Target = Endpoint | AgentTarget | EditorTarget


def resolve_target(
    settings: Settings, agent: str | None = None, environment: Environment = DEFAULT_HOME
) -> Target | None:
    """For a session of `agent` from the home that `environment` selects, or in general.

    None stands for the built-in titler.
    """
    fast_model = (settings.fast_model or "").strip()
    if not fast_model:
        raise Failure(
            "no_fast_model",
            "No fast model is set.",
            advice="Set fastModel, or choose one in your editor or with `title-lsp setup`.",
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
            target = _named_agent(rest) if rest else _own_agent(agent, environment)
    if target is None:
        shown = shorten(mask_secrets(safe_line(fast_model)), 60)
        raise Failure("no_fast_model", f'fastModel cannot be "{shown}". Set it to {_CHOICES}.')
    return replace(target, timeout_seconds=settings.timeout_seconds or target.timeout_seconds)


def _split(text: str) -> tuple[str, str]:
    first, _, rest = text.partition(":")
    return first, rest.strip()


def _named_agent(text: str) -> AgentTarget | None:
    name, model = _split(text)
    if name not in AGENTS:
        choices = ", ".join(f"{AGENT}:{name}" for name in AGENTS)
        raise Failure("no_fast_model", f"{_why_not(name)} Set fastModel to one of {choices}.")
    return AgentTarget(name, model or None) if _AGENTS_MODEL.fullmatch(model) else None


def _own_agent(name: str | None, environment: Environment) -> AgentTarget:
    if name is not None and name not in AGENTS:
        raise Failure(
            "no_fast_model",
            f'With the fast model "{AGENT}", each session is titled by its own agent. '
            f"{_why_not(name)} Type a title, or choose another fast model.",
        )
    if environment is None:
        cause = "This kept session is from a home that is not in `homes`, so it has no account."
        raise Failure("no_fast_model", f"{cause} Add that home, or choose another fast model.")
    return AgentTarget(name, is_sessions_own=True, home=tuple(sorted(environment.items())))


def _why_not(name: str) -> str:
    if name == "gemini":
        return "Gemini CLI cannot be used: it would run your hooks and leave a session each time."
    return f"Only {_names()} can be used, because they can run with tools and saving turned off."


def _names() -> str:
    *others, last = (agent.display_name for agent in AGENTS.values())
    return f"{', '.join(others)} and {last}"
