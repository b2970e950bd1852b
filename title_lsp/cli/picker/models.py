"""Choosing a first model without leaving the picker."""

import asyncio
from typing import TYPE_CHECKING

from title_lsp.app.live import Live
from title_lsp.app.model_setup import what_is_sent
from title_lsp.cli.picker.dialogs import Choice, Confirm, Question
from title_lsp.protocol.results import ProviderInfo

if TYPE_CHECKING:
    from title_lsp.cli.picker.actions import Screen

_DECLINE = "decline"
_KINDS = {
    "agent": "installed, with its own sign-in",
    "local": "a server of your own",
    "hosted": "needs a key in the environment",
    "builtin": "no model: adds nothing to the labels",
}


async def choose_model(live: Live, screen: "Screen") -> bool:
    """Whether a model was tried and saved."""
    providers = {
        provider["name"]: provider
        for provider in (await asyncio.to_thread(live.library.describe))["providers"]
        if provider["kind"] in _KINDS and provider.get("installed", True)
    }
    labels = {name: f"{p['displayName']:32}{_KINDS[p['kind']]}" for name, p in providers.items()}
    labels[_DECLINE] = "No titles, and do not offer them again"
    name = await screen.ask(Choice("What should make the titles?", labels))
    if name == _DECLINE:
        await asyncio.to_thread(live.library.decline_offer)
    if name not in providers or not (choice := await _complete(providers[name], screen)):
        return False
    question = f"Try {choice['fastModel']} on a made-up dialog, and use it for new sessions?"
    if not await screen.ask(Confirm(question, what_is_sent(choice))):
        return False
    screen.say("Trying the model… Esc cancels.")
    trial = await screen.cancellable().race(live.library.try_model(choice))
    await live.set_model(choice["fastModel"], choice.get("baseUrl"))
    screen.say(f'Saved. It answered in {trial["seconds"]:.1f} s: "{trial["title"]}"')
    return True


async def _complete(provider: ProviderInfo, screen: "Screen") -> dict[str, str] | None:
    if not provider["needsModel"]:
        return {"fastModel": provider["name"]}
    default = provider.get("baseUrl", "")
    url = await screen.ask(Question("Its URL", provider.get("savedUrl", default)))
    model = url and await screen.ask(Question("The model's name. A small one is enough."))
    if not (url and model):
        return None
    choice = {"fastModel": f"{provider['name']}:{model.strip()}"}
    return choice if url == default else choice | {"baseUrl": url.strip()}
