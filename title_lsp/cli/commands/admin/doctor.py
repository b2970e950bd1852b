"""`doctor` reports on the settings, the agents, held titles and the model."""

import asyncio
import json
import time
from argparse import Namespace

from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import EVERYTHING
from title_lsp.app.status import AgentReport, retention_settings
from title_lsp.cli.commands.admin import mcp
from title_lsp.cli.context import make_library
from title_lsp.cli.prompts import count
from title_lsp.errors import Failure
from title_lsp.masking import mask_secrets
from title_lsp.settings import KEYS, Settings, field_name
from title_lsp.text import safe_text
from title_lsp.times import epoch_time

_HELD_SHOWN = 10
_WEEK = 7 * 86400


def run(options: Namespace) -> int:
    library = make_library(options)
    problems, warnings = list(library.mistakes), library.warnings
    _section("Settings", _settings(library))
    try:
        scanner = library.scan(problems.append)
        problems += scanner.unread.values()
        _section("Agents", [_agent(report) for report in library.report_agents(scanner)])
        _section("Held and local titles", _held(library) or ["none"])
        _section("Clean-up", _expiring(library))
        _section("MCP server", mcp.status(library))
    except Failure as failure:
        problems.append(str(failure))
    try:
        _section("Model", _try_model(library))
    except Failure as failure:
        _section("Model", [f"{library.settings.fast_model} does not answer"])
        problems.append(str(failure))
    if last := library.last_failure():
        warnings.append(f"The last background title failed, at {last['at']}: {last['message']}")
    folders = library.folders
    places = {"data": folders.data, "debug": folders.debug, "cache": folders.cache}
    _section("Our files", [f"{name}: {path}" for name, path in places.items()])
    _section("Warnings", warnings)
    _section("Problems", list(dict.fromkeys(problems)))
    return 1 if problems else 0


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        print(heading, *(f"  {safe_text(line)}" for line in lines), "", sep="\n", flush=True)


def _settings(library: Library) -> list[str]:
    config = library.folders.config_file
    lines = [f"config file: {config}{'' if config.exists() else ' (not there)'}"]
    for key in KEYS:
        origin = library.origin(key)
        if origin or isinstance(getattr(library.settings, field_name(key)), bool):
            lines.append(f"{key} = {_shown(library.settings, key)}  ({origin or 'default'})")
    return lines


def _shown(settings: Settings, key: str) -> str:
    value = getattr(settings, field_name(key))
    # Keys may be in a URL's user name or query, and in the values of these settings.
    if key == "baseUrl":
        scheme, _, rest = value.partition("://")
        user, _, address = rest.rpartition("@")
        # With ? before @, either side may be the secret.
        value = f"{scheme}://{'...' if '?' in user else address.partition('?')[0]}"
    elif key in ("extraBody", "resumeArgs"):
        value = dict.fromkeys(value, "...")
    return mask_secrets(json.dumps(value, ensure_ascii=False))


def _agent(report: AgentReport) -> str:
    is_there = report.total or any(report.roots.values())
    found = f"{count(report.total, 'session')}, {report.here} here" if is_there else "not found"
    skipped = (f"skipped {n}: {reason}" for reason, n in report.skipped.most_common())
    return "\n    ".join(
        [f"{report.display_name} ({report.name}): {found}", *report.roots, *skipped]
    )


def _expiring(library: Library) -> list[str]:
    keep = library.settings.keep
    rows = library.list_sessions(EVERYTHING)["sessions"] if keep != "all" else []
    at_risk = [
        row for row in rows if "expiresAt" in row and not (keep == "pinned" and row.get("pinned"))
    ]
    if not at_risk:
        return []
    soon = sum(row["expiresAt"] < epoch_time(time.time() + _WEEK) for row in at_risk)
    agents = sorted({row["agent"] for row in at_risk})
    sessions = count(len(at_risk), "session")
    return [
        f"{sessions} will be deleted by {', '.join(agents)}, {soon} within a week.",
        'To keep one, run title-lsp pin ID. To keep all, set keep = "all" in the config file, or',
        f"raise {retention_settings(agents)}.",
    ]


def _held(library: Library) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for row in library.held():
        by_reason.setdefault(row["heldReason"], []).append(f"  {row['sessionId']}  {row['label']}")
    lines = []
    for reason, sessions in by_reason.items():
        lines += [f"{count(len(sessions), 'title')}, because {reason}:", *sessions[:_HELD_SHOWN]]
        if len(sessions) > _HELD_SHOWN:
            lines.append(f"  and {len(sessions) - _HELD_SHOWN} more: see list --all --json")
    return lines


def _try_model(library: Library) -> list[str]:
    if not library.settings.fast_model:
        return ["No fast model is set, so no titles are made. Run title-lsp setup."]
    if library.settings.fast_model.partition(":")[0] == "editor":
        return ["The editor's own model can be tried only in the editor."]
    trial = asyncio.run(library.closing(library.try_model({})))
    where = f"at {trial['host']}" if "host" in trial else "(offline)"
    answer = f'answers a sample in {trial["seconds"]:.1f} s: "{trial["title"]}"'
    return [f"{trial['fastModel']} {where} {answer}", trial["sends"]]
