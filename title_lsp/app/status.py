"""Reports on the set-up: `session/describe`, a trial of the model, and `doctor`."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.kept.source import KeptSource
from title_lsp.agents.table import AGENTS
from title_lsp.app.model_setup import saved_urls
from title_lsp.app.sharing.continuing import installed_targets
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.indexing.scanner import Scanner
from title_lsp.protocol.results import (
    AgentInfo,
    BackgroundFailure,
    DescribeResult,
    ModelResult,
    TrialResult,
)
from title_lsp.providers.choices import provider_choices
from title_lsp.providers.model import model_info
from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.titler import Titler

_NO_MODEL = "No fast model is set, so no title is made and nothing is sent anywhere."
_DECLINED = "offer of titles declined"
_SAMPLE = [
    Message("user", "Add a retry with backoff to the invoice upload job."),
    Message("assistant", "I wrapped the upload in three retries with exponential backoff."),
]


class AgentReport(NamedTuple):
    name: str
    display_name: str
    roots: dict[str, bool]
    """Where it was looked for, and whether each folder exists."""
    total: int
    here: int
    skipped: Counter[str]


def agent_infos(repository: Repository) -> list[AgentInfo]:
    infos: dict[str, AgentInfo] = {}
    for source in repository.sources:
        if source.name not in infos:
            infos[source.name] = {
                "name": source.name,
                "displayName": source.display_name,
                "titles": "agent" if source.titles else "local",
            }
    for name in infos.keys() & installed_targets():
        infos[name]["canContinue"] = True
    return list(infos.values())


def describe(
    repository: Repository, settings: Settings, last: BackgroundFailure | None
) -> DescribeResult:
    providers, urls = provider_choices(), saved_urls(repository)
    for provider in providers:
        if provider["needsModel"] and provider["name"] in urls:
            provider["savedUrl"] = urls[provider["name"]]
    result: DescribeResult = {
        "agents": agent_infos(repository),
        "providers": providers,
        "sends": _NO_MODEL,
        "offerTitles": not settings.fast_model and not repository.ledger.try_note(_DECLINED),
    }
    try:
        result["model"], result["sends"] = model_in_force(settings), model_info(settings).sends
    except Failure as failure:
        if settings.fast_model:
            result["sends"] = f"Nothing is sent. {failure.cause}"
    if last:
        result["lastFailure"] = last
    return result


def decline_offer(repository: Repository) -> None:
    repository.ledger.set_note(_DECLINED, True)


def model_in_force(settings: Settings) -> ModelResult:
    host, name = model_info(settings).host, settings.fast_model or ""
    return {"fastModel": name, "host": host} if host else {"fastModel": name}


async def try_model(titler: Titler, settings: Settings) -> TrialResult:
    model, started = model_in_force(settings), time.monotonic()
    title = await titler.title(_SAMPLE, settings, urgent=True, latest=False)
    seconds = round(time.monotonic() - started, 2)
    return {**model, "title": title, "seconds": seconds, "sends": model_info(settings).sends}


def retention_settings(agents: Iterable[str]) -> str:
    """Names the agents' own settings that decide when they delete sessions."""
    rows = (AGENTS[name] for name in agents)
    return " and ".join(f"{row.retention_setting} for {row.display_name}" for row in rows)


def roots_of(repository: Repository, agent: str) -> dict[str, bool]:
    """The agent's roots that exist, or else its default one, and whether each exists."""
    sources = map(repository.source, repository.selection([agent]).roots)
    roots = [source.root for source in sources if not isinstance(source, KeptSource)]
    return {str(root): True for root in roots if _may_exist(root)} or {str(roots[0]): False}


def _may_exist(root: Path) -> bool:
    with suppress(PermissionError):
        return root.exists()
    return True


def report_agents(
    repository: Repository, scanner: Scanner, here: tuple[str, ...]
) -> list[AgentReport]:
    reports = []
    for info in agent_infos(repository):
        selection = repository.selection([info["name"]])
        roots, skipped = roots_of(repository, info["name"]), Counter[str]()
        for root in roots:
            skipped += repository.queries.skipped(root) + scanner.skipped.get(root, Counter())
        total, near = (
            len(repository.queries.session_ids(selection._replace(folders=folders)))
            for folders in ((), here)
        )
        if copies := repository.queries.count_copies(selection.roots) - total:
            skipped["another copy of a listed session"] = copies
        reports.append(AgentReport(info["name"], info["displayName"], roots, total, near, skipped))
    return reports
