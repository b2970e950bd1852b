"""The fast models that a user can choose from."""

from title_lsp.providers.catalog import PROVIDERS
from title_lsp.results import ProviderInfo


def provider_choices() -> list[ProviderInfo]:
    """In the order to offer them. Looks for programs, so call it off the event loop."""
    return [
        {
            "name": name,
            "displayName": name,
            "kind": "local" if provider.local else "hosted",
            "sends": "An excerpt of each session, up to 1000 characters, is sent to its host.",
            "needsModel": True,
            "needsBaseUrl": provider.origin is None,
        }
        for name, provider in PROVIDERS.items()
    ]
