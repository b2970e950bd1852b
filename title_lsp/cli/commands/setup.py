"""`setup`."""

import asyncio
import shutil
import sys
import textwrap
from argparse import Namespace
from typing import Any

from title_lsp.app.library import Library
from title_lsp.app.model_setup import served_models, what_is_sent
from title_lsp.cli.context import make_library
from title_lsp.cli.prompts import Refusal, warn
from title_lsp.config_file import save_model, saved_model
from title_lsp.errors import Failure
from title_lsp.masking import mask_secrets
from title_lsp.protocol.results import ProviderInfo
from title_lsp.settings import ENVIRONMENT
from title_lsp.text import safe_line

Choice = dict[str, Any]
"""`fastModel` and the settings that go with it."""

_HEADINGS = {
    "agent": "An agent that you have, with its own sign-in",
    "local": "A server of your own",
    "builtin": "No model",
    "hosted": "A hosted API, with a key in the environment",
}


class _Left(Refusal):
    def __init__(self) -> None:
        super().__init__("Nothing was saved. To choose without being asked, add --model.")


def run(options: Namespace) -> int:
    library = make_library(options)
    file = library.folders.config_file
    saved = saved_model(file)
    with asyncio.Runner() as runner:
        if fast_model := options.flags["fastModel"]:
            choice = _endpoint(fast_model, options.flags["baseUrl"], saved)
            choice["fastModel"] = fast_model
            _try(runner, library, choice)
        else:
            choice = _choose(runner, library, saved)
    save_model(file, choice)
    print(f"Saved in {file}. An editor's own fastModel setting comes before it.")
    if dropped := [key for key in saved if key not in choice]:
        print(f"Removed, as they were for the old model: {', '.join(dropped)}.")
    library.configure(None)
    for problem in (*library.loaded.mistakes, *library.warnings):
        warn(problem)
    if library.loaded.origins.get("fastModel") == ENVIRONMENT:
        warn("TITLE_LSP_FAST_MODEL is set, and comes before this choice.")
    print("To title the sessions that you already have: title-lsp title --all")
    return 0


def _choose(runner: asyncio.Runner, library: Library, saved: Choice) -> Choice:
    """On a terminal, until one works and is wanted."""
    providers = library.describe()["providers"]
    offered = [
        provider
        for kind in _HEADINGS
        for provider in providers
        if provider["kind"] == kind and provider.get("installed", True)
    ]
    _show(offered, saved)
    while True:
        try:
            choice = _ask_choice(runner, offered, saved)
            _try(runner, library, choice)
        except Failure as failure:
            if isinstance(failure, _Left) or not sys.stdin.isatty():
                raise
            print(f"\n{safe_line(str(failure))}\n")
            continue
        if not sys.stdin.isatty() or _ask("Use it?", "yes").lower() in ("y", "yes"):
            return choice
        print()


def _show(offered: list[ProviderInfo], saved: Choice) -> None:
    now = f" Now: {_shown(saved['fastModel'])}" if "fastModel" in saved else ""
    print(f"What should make the titles?{now}")
    for number, provider in enumerate(offered, 1):
        if number == 1 or provider["kind"] != offered[number - 2]["kind"]:
            print(f"\n{_HEADINGS[provider['kind']]}")
        print(f"{number:4}  {provider['displayName']:31}{provider['name']}")
    print()


def _ask_choice(runner: asyncio.Runner, offered: list[ProviderInfo], saved: Choice) -> Choice:
    typed = _pick("A number or a name, or nothing to leave", [each["name"] for each in offered])
    name, _, model = typed.partition(":")
    provider = next((each for each in offered if each["name"] == name and each["needsModel"]), None)
    if provider is None:
        return {"fastModel": typed}
    url = saved.get("baseUrl") if _provider_of(saved.get("fastModel")) == name else None
    url = _ask("Its URL", url or provider.get("baseUrl"))
    choice = _endpoint(name, None if url == provider.get("baseUrl") else url, saved)
    if provider["kind"] == "hosted":
        usual = provider.get("keyVariable", "none")
        variable = _ask("The variable that holds its key", choice.pop("apiKeyEnv", usual))
        choice |= {} if variable == usual else {"apiKeyEnv": variable}
    elif not model and (served := runner.run(served_models(name, choice))):
        print(*(f"{number:4}  {each}" for number, each in enumerate(served, 1)), sep="\n")
        model = _pick("The model's number or name. A small one is enough", served)
    model = model or _ask("The model's name. A small one is enough")
    return choice | {"fastModel": f"{name}:{model}"}


def _endpoint(fast_model: str, url: str | None, saved: Choice) -> Choice:
    """A key variable and extra fields stay only with the endpoint that they were set for."""
    is_same = _provider_of(saved.get("fastModel")) == _provider_of(fast_model)
    if is_same and saved.get("baseUrl") == url:
        return dict(saved)
    return {"baseUrl": url} if url else {}


def _provider_of(fast_model: object) -> str:
    return str(fast_model).partition(":")[0]


def _try(runner: asyncio.Runner, library: Library, choice: Choice) -> None:
    sends = textwrap.fill(what_is_sent(choice), min(shutil.get_terminal_size().columns, 100))
    print(f"\n{sends}\n\nTrying it on a made-up dialog ...", flush=True)
    trial = runner.run(library.try_model(choice))
    print(f'It answered in {trial["seconds"]:.1f} s: "{trial["title"]}"')


def _pick(question: str, names: list[str]) -> str:
    while (answer := _ask(question)).isdecimal() and not 1 <= int(answer[:9]) <= len(names):
        print(f"The numbers go from 1 to {len(names)}.")
    return names[int(answer[:9]) - 1] if answer.isdecimal() else answer


def _ask(question: str, usual: str | None = None) -> str:
    try:
        answer = input(f"{question} [{_shown(usual)}]: " if usual else f"{question}: ").strip()
    except EOFError:
        print()
        raise _Left from None
    if not (chosen := answer or usual):
        raise _Left
    return chosen


def _shown(value: object) -> str:
    return mask_secrets(safe_line(str(value)))
