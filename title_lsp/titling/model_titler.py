"""Gets titles from a model. Every title passes the same checks, alone or in a batch."""

import asyncio
from collections.abc import Sequence

from title_lsp.errors import Failure, ModelError
from title_lsp.providers.answer import NoAnswer
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.model import Budget, Check, Model
from title_lsp.providers.pool import ModelPool
from title_lsp.providers.targets import Target
from title_lsp.titling.answers.batch import assigned_titles, may_share_a_call
from title_lsp.titling.answers.checks import Expectation, NoTitle, StrayTitle, checked_title
from title_lsp.titling.answers.scripts import LATIN, language_scripts, prose_scripts
from title_lsp.titling.excerpt import Excerpt
from title_lsp.titling.prompt import Style, write_batch_prompt, write_prompt


class ModelTitler:
    def __init__(
        self, pool: ModelPool, target: Target, language: str | None, check: Check | None
    ) -> None:
        self._pool = pool
        self._target = target
        self._language = language
        self._check = check

    async def title(
        self,
        excerpt: Excerpt,
        style: Style = "sentence",
        *,
        urgent: bool = False,
        latest: bool = False,
    ) -> str:
        expected = await asyncio.to_thread(self._expectation, excerpt, style)

        async def attempt(model: Model) -> str:
            budget = Budget(self._check)

            async def ask(fault: str | None) -> str:
                prompt = write_prompt(expected.excerpt, style, self._language, fault, latest)
                return checked_title((await model.complete(prompt, budget))["title"], expected)

            try:
                return await ask(None)
            except StrayTitle as stray:
                if not budget.requests:
                    raise
                return await ask(stray.fault)

        try:
            return await self._pool.use(self._target, attempt, urgent=urgent)
        except NoAnswer as fault:
            raise NoTitle(str(fault)) from None

    async def titles(self, excerpts: dict[int, Excerpt]) -> dict[int, str | Failure]:
        """One call for all, then one for each title that it did not give."""
        together = [key for key, excerpt in excerpts.items() if may_share_a_call(excerpt.text)]
        results: dict[int, str | Failure] = {}
        size = self._target.batch_size
        for start in range(0, len(together), size):
            if len(keys := together[start : start + size]) > 1:
                titles = await self._batch([excerpts[key] for key in keys])
                results |= {keys[index]: title for index, title in titles.items()}
        errors: list[Failure] = []
        for key in (key for key in excerpts if key not in results):
            # After two errors in a row, the rest would only wait for the same one.
            if errors and (len(errors) > 1 or _affects_every_call(errors[-1])):
                results[key] = errors[-1]
                continue
            try:
                results[key], errors = await self.title(excerpts[key]), []
            except NoTitle as failure:
                results[key], errors = failure, []
            except Failure as failure:
                results[key] = failure
                errors.append(failure)
        return results

    async def _batch(self, excerpts: Sequence[Excerpt]) -> dict[int, str]:
        prompt = write_batch_prompt([excerpt.text for excerpt in excerpts], self._language)
        try:
            answer = await self._pool.use(
                self._target,
                lambda model: model.complete(prompt, Budget(self._check)),
                urgent=False,
            )
        except (NoAnswer, ModelError) as error:
            if isinstance(error, ModelError) and _affects_every_call(error):
                raise
            # One excerpt may have set off a content filter, which must not fail the others.
            return {}
        expected = (self._expectation(excerpt, "sentence") for excerpt in excerpts)
        return await asyncio.to_thread(lambda: assigned_titles(answer["titles"], list(expected)))

    def _expectation(self, excerpt: Excerpt, style: Style) -> Expectation:
        if self._language:
            scripts = language_scripts(self._language)
        else:
            scripts = prose_scripts(excerpt.requests)
        if style == "kebab" and scripts:
            # Like a branch name, it is often English whatever the user speaks.
            scripts.add(LATIN)
        key = self._target.key if isinstance(self._target, Endpoint) else None
        return Expectation(excerpt.text, scripts, key)


def _affects_every_call(failure: Failure) -> bool:
    return not isinstance(failure, ModelError) or failure.needs_setup or failure.asks_to_wait
