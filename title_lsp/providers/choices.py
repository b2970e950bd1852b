"""The fast models that a user can choose from."""

from typing import Literal
from urllib.parse import urlsplit

from title_lsp.protocol.results import ProviderInfo
from title_lsp.providers.catalog import PROVIDERS, Provider
from title_lsp.providers.disclosure import NOTHING, what_goes_to
from title_lsp.providers.targets import AGENT, AGENTS, BUILTIN, EDITOR, AgentTarget, EditorTarget
from title_lsp.system.programs import find_program


def provider_choices() -> list[ProviderInfo]:
    """In the order to offer them. Looks for programs, so call it off the event loop."""
    installed = {name: bool(find_program(name)) for name in AGENTS}
    agents = [
        _choice(f"{AGENT}:{name}", agent.display_name, "agent", AgentTarget(name))
        | {"installed": installed[name]}
        for name, agent in AGENTS.items()
    ]
    own = _choice(AGENT, "Each session's own agent", "agent", AgentTarget(None))
    agents.append(own | {"installed": any(installed.values())})
    return [
        *sorted(agents, key=lambda agent: not agent["installed"]),
        _choice(EDITOR, "The editor's own model", "editor", EditorTarget()),
        *(_endpoint_choice(name, provider) for name, provider in PROVIDERS.items()),
        _choice(BUILTIN, "Built-in titler", "builtin"),
    ]


def first_installed_agent() -> str | None:
    return next(filter(find_program, AGENTS), None)


def _choice(
    name: str,
    display_name: str,
    kind: Literal["agent", "editor", "local", "hosted", "builtin"],
    target: AgentTarget | EditorTarget | None = None,
) -> ProviderInfo:
    choice: ProviderInfo = {
        "name": name,
        "displayName": display_name,
        "kind": kind,
        "sends": NOTHING,
        "needsModel": kind in ("local", "hosted"),
        "needsBaseUrl": False,
    }
    return choice | {"host": target.host, "sends": target.sends} if target else choice


def _endpoint_choice(name: str, provider: Provider) -> ProviderInfo:
    origin = urlsplit(provider.origin or "")
    host = origin.netloc or "the URL that you give"
    kind: Literal["local", "hosted"] = "local" if origin.hostname == "localhost" else "hosted"
    choice = _choice(name, provider.display_name, kind)
    choice["host"], choice["sends"] = host, what_goes_to(host)
    choice["needsBaseUrl"] = not provider.origin
    if provider.origin:
        choice["baseUrl"] = provider.origin
    if provider.key_variable:
        choice["keyVariable"] = provider.key_variable
    return choice
