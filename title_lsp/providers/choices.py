"""The fast models that a user can choose from."""

from typing import Literal
from urllib.parse import urlsplit

from title_lsp.programs import find_program
from title_lsp.providers.catalog import PROVIDERS, Provider
from title_lsp.providers.disclosure import NOTHING, excerpt_goes_to
from title_lsp.results import ProviderInfo

_AGENTS = {"claude": "Claude Code", "codex": "Codex", "qwen": "Qwen Code"}


def provider_choices() -> list[ProviderInfo]:
    """In the order to offer them. Looks for programs, so call it off the event loop."""
    spends = "It spends your allowance there."
    agents = [
        _choice(f"agent:{name}", shown, "agent", excerpt_goes_to(f"{shown}'s provider", spends))
        | {"installed": bool(find_program(name))}
        for name, shown in _AGENTS.items()
    ]
    own = _choice("agent", "Each session's own agent", "agent", excerpt_goes_to("it", spends))
    agents.append(own | {"installed": any(agent["installed"] for agent in agents)})
    return [
        *sorted(agents, key=lambda agent: not agent["installed"]),
        _choice("editor", "The editor's own model", "editor", excerpt_goes_to("the editor")),
        *(_endpoint_choice(name, provider) for name, provider in PROVIDERS.items()),
        _choice("builtin", "Built-in titler", "builtin", NOTHING),
    ]


def _choice(
    name: str,
    display_name: str,
    kind: Literal["agent", "editor", "local", "hosted", "builtin"],
    sends: str,
) -> ProviderInfo:
    return {
        "name": name,
        "displayName": display_name,
        "kind": kind,
        "sends": sends,
        "needsModel": kind in ("local", "hosted"),
        "needsBaseUrl": False,
    }


def _endpoint_choice(name: str, provider: Provider) -> ProviderInfo:
    origin = urlsplit(provider.origin or "")
    sends = excerpt_goes_to(origin.netloc or "the URL that you give")
    kind: Literal["local", "hosted"] = "local" if origin.hostname == "localhost" else "hosted"
    choice = _choice(name, provider.display_name, kind, sends)
    if provider.origin:
        choice["baseUrl"] = provider.origin
    else:
        choice["needsBaseUrl"] = True
    if provider.key_variable:
        choice["keyVariable"] = provider.key_variable
    return choice
