"""The fast models that a user can choose from."""

from typing import Literal
from urllib.parse import urlsplit

from title_lsp.protocol.results import ProviderInfo
from title_lsp.providers.catalog import PROVIDERS, Provider
from title_lsp.providers.disclosure import NOTHING, excerpt_goes_to
from title_lsp.providers.targets import AGENT, AGENTS, BUILTIN, EDITOR, AgentTarget, EditorTarget
from title_lsp.system.programs import find_program


def provider_choices() -> list[ProviderInfo]:
    """In the order to offer them. Looks for programs, so call it off the event loop."""
    agents = [
        _choice(f"{AGENT}:{name}", agent.display_name, "agent", AgentTarget(name).sends)
        | {"installed": bool(find_program(name))}
        for name, agent in AGENTS.items()
    ]
    own = _choice(AGENT, "Each session's own agent", "agent", AgentTarget(None).sends)
    agents.append(own | {"installed": any(agent["installed"] for agent in agents)})
    return [
        *sorted(agents, key=lambda agent: not agent["installed"]),
        _choice(EDITOR, "The editor's own model", "editor", EditorTarget().sends),
        *(_endpoint_choice(name, provider) for name, provider in PROVIDERS.items()),
        _choice(BUILTIN, "Built-in titler", "builtin", NOTHING),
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
