"""Gets a title out of any model: one prompt, the same checks, and one more try if it strays."""

import asyncio

from title_lsp.providers.answer import NoAnswer
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.model import Budget, Model
from title_lsp.providers.pool import ModelPool
from title_lsp.providers.targets import Target
from title_lsp.titling.checks import Expectation, NoTitle, StrayTitle, checked_title
from title_lsp.titling.gist import Gist
from title_lsp.titling.prompt import Style, write_prompt
from title_lsp.titling.scripts import LATIN, language_scripts, prose_scripts

MAX_REQUESTS = 4


async def model_title(
    pool: ModelPool, target: Target, gist: Gist, language: str | None, style: Style, *, urgent: bool
) -> str:
    expected = await asyncio.to_thread(_expectation, gist, target, language, style)

    async def attempt(model: Model) -> str:
        budget = Budget(MAX_REQUESTS)

        async def ask(fault: str | None) -> str:
            prompt = write_prompt(expected.excerpt, style, language, fault)
            return checked_title(await model.complete(prompt, budget), expected)

        try:
            return await ask(None)
        except StrayTitle as stray:
            if not budget.requests:
                raise
            return await ask(stray.fault)

    try:
        return await pool.use(target, attempt, urgent=urgent)
    except NoAnswer as fault:
        raise NoTitle(str(fault)) from None


def _expectation(gist: Gist, target: Target, language: str | None, style: Style) -> Expectation:
    if language:
        scripts = language_scripts(language)
    else:
        scripts = prose_scripts(text for role, text in gist.dialog if role == "user")
    if style == "kebab" and scripts:
        # Like a branch name, it is often English whatever the user speaks.
        scripts.add(LATIN)
    return Expectation(gist.excerpt, scripts, target.key if isinstance(target, Endpoint) else None)
