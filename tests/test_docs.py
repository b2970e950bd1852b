"""The manual's links resolve, and its tables agree with the code."""

import re

import pytest

from tests.support.checkout import CHECKOUT
from title_lsp.agents.table import AGENTS
from title_lsp.settings import KEYS

PAGES = sorted(
    page.relative_to(CHECKOUT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "benchmarks/*.md", "vscode-extension/*.md")
    for page in CHECKOUT.glob(pattern)
)


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("name", PAGES)
def test_relative_links_and_anchors_resolve(name):
    links = re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(CHECKOUT / name))
    assert [link for link in links if not resolves(CHECKOUT / name, link)] == []


def test_every_setting_is_described():
    page = prose(CHECKOUT / "docs/configuration.md")
    assert [key for key in KEYS if f"\n| `{key}` |" not in page] == []


@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_the_matrix_says_what_an_agent_can_do(agent):
    page = prose(CHECKOUT / "docs/agents.md")
    [row] = re.findall(rf"(?m)^\| {agent.display_name} \| `{agent.name}` \| (.*) \|$", page)
    documented = [cell != "no" for cell in row.split(" | ")[2:6]]
    assert documented == [*map(bool, (agent.resume, agent.fork, agent.start, agent.mcp_add))]
