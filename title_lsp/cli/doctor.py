"""`doctor`."""

import asyncio
import json
import time
from argparse import Namespace

from title_lsp.cli.library import Library, count
from title_lsp.errors import Failure
from title_lsp.indexing.catalog import session_of
from title_lsp.indexing.scanner import Scanner
from title_lsp.masking import mask_secrets
from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.session import Message
from title_lsp.settings import KEYS, Settings, field_name
from title_lsp.store.index import Damaged
from title_lsp.text import safe_text
from title_lsp.titling.titler import Titler

_HELD_SHOWN = 10
_SAMPLE = [
    Message("user", "Add a retry with backoff to the invoice upload job."),
    Message("assistant", "I wrapped the upload in three retries with exponential backoff."),
]


def run(options: Namespace) -> int:
    library = Library(options)
    problems = list(library.loaded.mistakes)
    _section("Settings", _settings(library))
    try:
        Scanner(library.catalog, library.workspace, problems.append).scan()
        _section("Agents", _agents(library))
        _section("Held titles", _held(library) or ["none"])
    except Damaged:
        print("The index was damaged, and is being rebuilt.\n")
        raise
    except Failure as failure:
        problems.append(str(failure))
    try:
        _section("Model", [_try_model(library.settings)])
    except Failure as failure:
        _section("Model", [f"{library.settings.fast_model} does not answer"])
        problems.append(str(failure))
    folders = library.folders
    places = {"data": folders.data, "debug": folders.debug, "cache": folders.cache}
    _section("Our files", [f"{name}: {path}" for name, path in places.items()])
    _section("Warnings", library.warnings)
    _section("Problems", list(dict.fromkeys(problems)))
    return 1 if problems else 0


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        print(heading, *(f"  {safe_text(line)}" for line in lines), "", sep="\n", flush=True)


def _settings(library: Library) -> list[str]:
    config = library.folders.config_file
    lines = [f"config file: {config}{'' if config.exists() else ' (not there)'}"]
    for key in KEYS:
        origin = library.loaded.origins.get(key)
        if origin or isinstance(getattr(library.settings, field_name(key)), bool):
            lines.append(f"{key} = {_shown(library.settings, key)}  ({origin or 'default'})")
    return lines


def _shown(settings: Settings, key: str) -> str:
    value = getattr(settings, field_name(key))
    # A URL's user and query, and the fields of a request, are where people put keys.
    if key == "baseUrl":
        scheme, _, rest = value.partition("?")[0].partition("://")
        value = f"{scheme}://{rest.rpartition('@')[2]}"
    elif key == "extraBody":
        value = dict.fromkeys(value, "...")
    return mask_secrets(json.dumps(value, ensure_ascii=False))


def _agents(library: Library) -> list[str]:
    catalog, lines = library.catalog, []
    for agent in catalog.agents:
        total, here = (
            len(catalog.queries.session_ids(catalog.selection([agent.name], folders)))
            for folders in ((), library.workspace.prefixes())
        )
        found = f"{count(total, 'session')}, {here} here" if agent.root.is_dir() else "not found"
        lines.append(f"{agent.display_name} ({agent.name}): {found}\n    {agent.root}")
    return lines


def _held(library: Library) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for row in library.catalog.queries.held(library.select(True)):
        reason = library.keeper.why_held(session_of(row))
        by_reason.setdefault(reason, []).append(f"  {row.session_id}  {row.title}")
    lines = []
    for reason, sessions in by_reason.items():
        lines += [f"{count(len(sessions), 'title')}, because {reason}:", *sessions[:_HELD_SHOWN]]
        if len(sessions) > _HELD_SHOWN:
            lines.append(f"  and {len(sessions) - _HELD_SHOWN} more: see list --all --json")
    return lines


def _try_model(settings: Settings) -> str:
    if not settings.fast_model:
        return "No fast model is set, so no titles are made. Set fastModel, to builtin at least."
    endpoint = resolve_endpoint(settings)
    started = time.monotonic()
    title = asyncio.run(Titler().title(_SAMPLE, settings))
    where = f"at {endpoint.host}" if endpoint else "(offline)"
    seconds = time.monotonic() - started
    return f'{settings.fast_model} {where} answers a sample in {seconds:.1f} s: "{title}"'
