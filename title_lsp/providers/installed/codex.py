"""Asks Codex, which has no one switch for tools or MCP servers, so each is turned off by name."""

import asyncio
import json
import re
import tomllib
from contextlib import suppress
from typing import Any, NamedTuple

from cachetools import TTLCache

from title_lsp.json_values import dig, objects, parse_json
from title_lsp.providers.installed.run import AgentFailed, Program, Run, Unusable

_FEATURES_OFF = (
    "apps goals hooks image_generation memories multi_agent plugins shell_snapshot shell_tool "
    "sleep_tool tool_suggest unbounded_connection_retries view_image"
)
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES_OFF.split()),
    "agents.enabled=false",
    "approval_policy=never",
    "developer_instructions=",
    "include_collaboration_mode_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "model_reasoning_effort=low",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "web_search=disabled",
)
_EXEC = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
# The catalog gives no prices, so this goes by what OpenAI calls its smallest models.
_SMALL = re.compile(r"\b(?:nano|mini|luna)\b")
# A model's entry in the catalog brings tools that no setting removes, and a more expensive tier.
_PLAIN_ENTRY: dict[str, Any] = {
    "additional_speed_tiers": [],
    "apply_patch_tool_type": None,
    "base_instructions": "",
    "default_service_tier": None,
    "experimental_supported_tools": [],
    "model_messages": None,
    "multi_agent_version": None,
    "service_tiers": [],
    "supports_search_tool": False,
    "tool_mode": None,
}
_OF_ANOTHER_VENDOR = {"support_verbosity": False, "use_responses_lite": False}
# Longer than any pause of a title-all, which therefore asks for the listings once.
_IDLE_SECONDS = 600


class _Listings(NamedTuple):
    catalog: list[dict[str, Any]]
    servers: list[str]


class Codex:
    """Caches Codex's models and MCP servers, since listing each takes a launch."""

    def __init__(self) -> None:
        self._listings: TTLCache[object, _Listings] = TTLCache(16, _IDLE_SECONDS)
        self._lock = asyncio.Lock()

    async def ask(self, program: Program, model: str | None, instructions: str, text: str) -> str:
        config = await asyncio.to_thread(_read_config, program)
        # With the config in the key, a server that is added during a run is also turned off.
        key = program.path, program.home("codex"), config
        async with self._lock:
            listings = self._listings.get(key) or await _list(program, config)
            self._listings[key] = listings
        try:
            return await _ask(program, listings, model, instructions, text)
        except (AgentFailed, Unusable):
            # The user may now update Codex or sign in, which changes the catalog.
            self._listings.pop(key, None)
            raise


async def _list(program: Program, config: str) -> _Listings:
    catalog = objects(dig(await _query(program, ["debug", "models", *_override_flags()]), "models"))
    # Listing contacts each server that is still on, so the user's own are turned off first.
    known = _without_servers(_configured_servers(config))
    servers = objects(await _query(program, ["mcp", "list", "--json", *_override_flags(known)]))
    return _Listings(catalog, [str(server.get("name")) for server in servers])


async def _ask(
    program: Program, listings: _Listings, model: str | None, instructions: str, text: str
) -> str:
    entry = _entry(listings.catalog, model)
    run = Run(program)
    overrides = _override_flags(
        _without_servers(listings.servers),
        f"model_catalog_json={run.file('catalog.json', json.dumps({'models': [entry]}))}",
        f"model_instructions_file={run.file('instructions.md', instructions)}",
    )
    ended = await run.finish([*_EXEC, "--model", entry["slug"], *overrides, "-"], text)
    if failed := ended.last("turn.failed"):
        raise AgentFailed(dig(failed, "error", "message"))
    if not ended.last("turn.completed"):
        raise AgentFailed(error["message"]) if (error := ended.last("error")) else ended.failure()
    items = objects([event.get("item") for event in ended.events()])
    replies = [item.get("text") for item in items if item.get("type") == "agent_message"]
    return str(replies[-1]) if replies else ""


def _override_flags(*more: str) -> list[str]:
    return [part for setting in (*_SETTINGS, *more) for part in ("-c", setting)]


async def _query(program: Program, arguments: list[str]) -> object:
    ended = await Run(program).finish(arguments)
    if ended.code or (value := parse_json(ended.output)) is None:
        raise ended.failure()
    return value


def _entry(catalog: list[dict[str, Any]], model: str | None) -> dict[str, Any]:
    listed = sorted(
        (entry for entry in catalog if entry.get("visibility") == "list"),
        key=lambda entry: (bool(entry.get("upgrade")), entry.get("priority", 0)),
    )
    if model:
        fallback = {**dig([*listed, *catalog, {}], 0), **_OF_ANOTHER_VENDOR, "slug": model}
        entry = next((entry for entry in catalog if entry.get("slug") == model), fallback)
    elif not (entry := next((e for e in listed if _SMALL.search(str(e.get("slug")))), {})):
        raise Unusable("Codex offers no small model. Name one in fastModel, as agent:codex:MODEL.")
    return entry | _PLAIN_ENTRY


def _read_config(program: Program) -> str:
    # Codex itself reports a file that cannot be read or parsed.
    with suppress(OSError, ValueError):
        return (program.home("codex") / "config.toml").read_text("utf-8-sig")
    return ""


def _configured_servers(config: str) -> list[str]:
    with suppress(ValueError):
        servers = tomllib.loads(config).get("mcp_servers")
        return list(servers) if isinstance(servers, dict) else []
    return []


def _without_servers(names: list[str]) -> str:
    # As a table, which merges with the user's: a dotted path would split a name that has a dot.
    entries = (f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in names)
    return f"mcp_servers={{{','.join(entries)}}}"
