"""`setup`: chooses the fast model, and asks about the settings that are off by default."""

import asyncio
import shutil
import sys
import textwrap
from argparse import Namespace
from contextlib import suppress

from title_lsp.app.library import Library
from title_lsp.app.model_setup import (
    Choice,
    provider_of,
    served_models,
    what_is_sent,
    with_endpoint,
)
from title_lsp.cli.context import make_library
from title_lsp.cli.prompts import Refusal, warn
from title_lsp.config_file import save_settings, saved_model
from title_lsp.errors import Failure
from title_lsp.masking import mask_secrets
from title_lsp.protocol.results import ProviderInfo
from title_lsp.settings import ENVIRONMENT
from title_lsp.text import safe_line

_HEADINGS = {
    "agent": "An agent that you have, with its own sign-in",
    "local": "A server of your own",
    "builtin": "No model, which adds nothing to the label that a session already has",
    "hosted": "A hosted API, with a key in the environment",
}
_ANSWERS = {"y": True, "yes": True, "n": False, "no": False}
_KEEP = (
    "Claude Code and Gemini CLI delete old sessions, by default after 30 days. title-lsp can keep "
    "a private copy of every session, which takes about as much disk space again. Otherwise it "
    "keeps only those that you pin."
)
_REFRESH = (
    "A title is made at the first reply, and the work often moves on. title-lsp can replace such a "
    "stale title once its session has been quiet for five minutes, with one more call to the "
    "model each time. A name that you typed is never replaced."
)


class _Cancelled(Refusal):
    def __init__(self) -> None:
        super().__init__("Nothing was saved. To choose without being asked, add --model.")


def run(options: Namespace) -> int:
    library = make_library(options)
    file = library.folders.config_file
    saved, providers = saved_model(file), library.describe()["providers"]
    with asyncio.Runner() as runner:
        if fast_model := options.flags["fastModel"]:
            # With no prompt to confirm it, a remembered URL is used only if there is no default.
            needing = [provider for provider in providers if provider["needsBaseUrl"]]
            url = options.flags["baseUrl"] or _saved_url(saved, needing, fast_model)
            choice = with_endpoint(saved, fast_model, url)
            _try(runner, library, choice)
        else:
            choice = _choose(runner, library, providers, saved)
    library.save_model(choice)
    print(f"Saved in {file}. An editor's own fastModel setting comes before it.")
    if dropped := [key for key in saved if key not in choice]:
        print(f"Removed, because they were for the old model: {', '.join(dropped)}.")
    library.configure(None)
    if not fast_model:
        _ask_settings(library)
    for problem in (*library.mistakes, *library.warnings):
        warn(problem)
    if library.origin("fastModel") == ENVIRONMENT:
        warn("TITLE_LSP_FAST_MODEL is set, and comes before this choice.")
    print("\nTo title the sessions that you already have: title-lsp title --all")
    if not all(agent.registered for agent in library.mcp_agents()):
        print("To let your agents look up past sessions: title-lsp mcp install")
    return 0


def _ask_settings(library: Library) -> None:
    """These come after the model, so that a script that only chooses a model still works."""
    settings, changes = library.settings, dict[str, object]()
    keeps_all = settings.keep == "all"
    with suppress(_Cancelled):
        if _ask_yes(_KEEP, "Keep every session?", keeps_all) != keeps_all:
            changes["keep"] = "pinned" if keeps_all else "all"
        refresh = _ask_yes(_REFRESH, "Refresh stale titles?", settings.refresh_titles)
        if refresh != settings.refresh_titles:
            changes["refreshTitles"] = refresh
    if changes:
        save_settings(library.folders.config_file, changes)
        library.configure(None)
        print(f"Saved {' and '.join(changes)}.")
    if changes.get("keep") == "all":
        print("Copying your sessions ...", flush=True)
        library.scan(warn)


def _saved_url(saved: Choice, providers: list[ProviderInfo], fast_model: str) -> str | None:
    if provider_of(saved) == (name := fast_model.partition(":")[0]):
        return saved.get("baseUrl")
    return next((each.get("savedUrl") for each in providers if each["name"] == name), None)


def _choose(
    runner: asyncio.Runner, library: Library, providers: list[ProviderInfo], saved: Choice
) -> Choice:
    """On a terminal, asks again until a model works and the user accepts it."""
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
            if isinstance(failure, _Cancelled) or not sys.stdin.isatty():
                raise
            print(f"\n{safe_line(str(failure))}\n")
            continue
        if not sys.stdin.isatty() or _ask_yes("", "Use it?", True):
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
    url = _ask("Its URL", _saved_url(saved, offered, name) or provider.get("baseUrl"))
    choice = with_endpoint(saved, name, None if url == provider.get("baseUrl") else url)
    if provider["kind"] == "hosted":
        default = provider.get("keyVariable", "none")
        variable = _ask("The variable that holds its key", choice.pop("apiKeyEnv", default))
        choice |= {} if variable == default else {"apiKeyEnv": variable}
    elif not model and (served := runner.run(served_models(name, choice))):
        print(*(f"{number:4}  {each}" for number, each in enumerate(served, 1)), sep="\n")
        model = _pick("The model's number or name. A small one is enough", served)
    model = model or _ask("The model's name. A small one is enough")
    return choice | {"fastModel": f"{name}:{model}"}


def _try(runner: asyncio.Runner, library: Library, choice: Choice) -> None:
    _explain(what_is_sent(choice))
    print("\nTrying it on a made-up dialog ...", flush=True)
    trial = runner.run(library.try_model(choice))
    print(f'It answered in {trial["seconds"]:.1f} s: "{trial["title"]}"')


def _explain(text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print(f"\n{textwrap.fill(text, width, break_on_hyphens=False)}")


def _ask_yes(explanation: str, question: str, default: bool) -> bool:
    if explanation:
        _explain(explanation)
    while (answer := _ask(question, "yes" if default else "no").lower()) not in _ANSWERS:
        print("Answer yes or no.")
    return _ANSWERS[answer]


def _pick(question: str, names: list[str]) -> str:
    while (answer := _ask(question)).isdecimal() and not 1 <= int(answer[:9]) <= len(names):
        print(f"The numbers go from 1 to {len(names)}.")
    return names[int(answer[:9]) - 1] if answer.isdecimal() else answer


def _ask(question: str, default: str | None = None) -> str:
    try:
        answer = input(f"{question} [{_shown(default)}]: " if default else f"{question}: ").strip()
    except EOFError:
        print()
        raise _Cancelled from None
    if not (chosen := answer or default):
        raise _Cancelled
    return chosen


def _shown(value: object) -> str:
    return mask_secrets(safe_line(str(value)))
