"""The lines under the search box."""

from title_lsp.app.sessions.filters import Filters
from title_lsp.cli.prompts import count
from title_lsp.protocol.results import ListResult


def describe_page(
    page: ListResult, filters: Filters, *, selected: int, indexed: int, offers_titles: bool
) -> tuple[str, str]:
    """What is listed, and the most useful advice."""
    where = "in all projects" if filters.scope == "all" else "in this project"
    facts = [f"{count(page['total'], 'hidden session' if filters.hidden else 'session')} {where}"]
    if selected:
        facts.append(f"{selected} selected")
    if page.get("elsewhere"):
        facts.append(f"{page['elsewhere']} in others: ^A shows them")
    if page.get("hidden"):
        facts.append(f"{page['hidden']} hidden: add is:hidden")
    if page.get("suggestReword"):
        facts.append("^F tries other words")
    if page["indexing"]:
        facts.append(f"scanning, {indexed} so far…")

    advice = page.get("hint") or page.get("note", "")
    if not advice and "queries" in page:
        advice = f"Also searched, from {page['rewordedBy']}: {'; '.join(page['queries'])}"
    if not advice and offers_titles and any("title" not in row for row in page["sessions"]):
        advice = "For real titles, ^G chooses a model and titles these. Or run title-lsp setup."
    return " · ".join(facts), advice
