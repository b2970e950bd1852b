"""Gets a title out of a model, in a few requests under one deadline."""

import asyncio

from title_lsp.errors import Failure, ModelError
from title_lsp.providers.adapting import (
    first_shape,
    larger_budget,
    simpler_mode,
    without_refused_part,
)
from title_lsp.providers.client import ModelClient
from title_lsp.providers.endpoint import Endpoint
from title_lsp.providers.exchange import Reply, Shape
from title_lsp.providers.faults import EndpointError
from title_lsp.providers.slots import Slots
from title_lsp.titling.answer import structured_title, visible_text
from title_lsp.titling.checks import Expectation, NoTitle, StrayTitle, checked_title, is_refusal
from title_lsp.titling.gist import Gist
from title_lsp.titling.prompt import Style, write_prompt
from title_lsp.titling.scripts import LATIN, language_scripts, prose_scripts

MAX_REQUESTS = 4
# A reply that stops at the limit with less text than this spent its tokens out of sight.
_CHARACTERS_OF_A_FULL_BUDGET = 100


class _WrongShape(NoTitle):
    def __init__(self, fault: str, remedy: Shape | None) -> None:
        super().__init__(fault)
        self.remedy = remedy


class ModelTitler:
    def __init__(self) -> None:
        self._client = ModelClient()
        self._slots: dict[tuple[str, int], Slots] = {}
        self._shapes: dict[str, Shape] = {}

    async def title(
        self,
        gist: Gist,
        endpoint: Endpoint,
        language: str | None,
        style: Style,
        *,
        urgent: bool,
    ) -> str:
        expected = await asyncio.to_thread(_expectation, gist, endpoint, language, style)
        await self._client.prepare(endpoint)
        limit = endpoint.calls_at_once
        slots = self._slots.setdefault((endpoint.host, limit), Slots(limit))
        try:
            async with slots.hold(urgent=urgent), asyncio.timeout(endpoint.timeout_seconds):
                return await self._attempt(endpoint, expected, language, style)
        except TimeoutError:
            raise ModelError(
                f"{endpoint.host} gave no title within {endpoint.timeout_seconds:g} seconds. "
                "Raise timeoutSeconds, or choose a faster model."
            ) from None

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _attempt(
        self, endpoint: Endpoint, expected: Expectation, language: str | None, style: Style
    ) -> str:
        shape = self._shapes.get(endpoint.identity) or first_shape(endpoint.provider)
        fault = None
        failure: Failure
        for _ in range(MAX_REQUESTS):
            prompt = write_prompt(expected.excerpt, style, language, fault)
            try:
                reply = await self._client.ask(endpoint, prompt, shape)
                if structured_title(reply) is not None and not reply.cut_off:
                    self._shapes[endpoint.identity] = shape
                title = checked_title(_raw_title(reply, shape), expected)
            except EndpointError as error:
                failure, adapted = error, without_refused_part(shape, error)
                if adapted:
                    # A refusal will come again, so it holds even if this attempt fails.
                    self._shapes[endpoint.identity] = adapted
            except _WrongShape as wrong:
                failure, adapted = wrong, wrong.remedy
            except StrayTitle as stray:
                failure, adapted, fault = stray, None if fault else shape, stray.fault
            else:
                self._shapes[endpoint.identity] = shape
                return title
            if adapted is None:
                raise failure
            shape = adapted
        # The next attempt goes on from here, or a very particular endpoint would never work.
        self._shapes[endpoint.identity] = shape
        raise failure


def _expectation(gist: Gist, endpoint: Endpoint, language: str | None, style: Style) -> Expectation:
    if language:
        scripts = language_scripts(language)
    else:
        scripts = prose_scripts(text for role, text in gist.dialog if role == "user")
    if style == "kebab" and scripts:
        # Like a branch name, it is often English whatever the user speaks.
        scripts.add(LATIN)
    return Expectation(gist.excerpt, scripts, endpoint.key)


def _raw_title(reply: Reply, shape: Shape) -> str:
    if reply.declined:
        raise NoTitle("it declined, or a content filter stopped it")
    title = structured_title(reply)
    # An endpoint that parses a call itself closes the JSON of one that was cut short.
    if title is not None and not (reply.cut_off and isinstance(reply.arguments, dict)):
        return title
    text = visible_text(reply)
    if is_refusal(text):
        raise NoTitle("it is a refusal")
    if reply.cut_off and len(text) < _CHARACTERS_OF_A_FULL_BUDGET:
        raise _WrongShape("it was cut off at the token limit", larger_budget(shape))
    if reply.cut_off and (shape.mode == "text" or text.startswith("{")):
        raise NoTitle("it was cut off at the token limit")
    # Prose in place of a call is mostly a reply to the conversation, so it is the last resort.
    if shape.mode != "text" or not text:
        raise _WrongShape("it is empty, or not the JSON asked for", simpler_mode(shape))
    return text
