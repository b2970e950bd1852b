"""Makes one title: with the built-in titler, or in a few requests to the fast model."""

import asyncio
from collections.abc import Sequence

from title_lsp.errors import Failure, ModelError
from title_lsp.providers.adapting import (
    first_shape,
    larger_budget,
    simpler_mode,
    without_refused_part,
)
from title_lsp.providers.client import ModelClient
from title_lsp.providers.endpoint import Endpoint, resolve_endpoint
from title_lsp.providers.exchange import Reply, Shape
from title_lsp.providers.faults import EndpointError
from title_lsp.providers.slots import Slots
from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.answer import structured_title, visible_text
from title_lsp.titling.checks import Expectation, NoTitle, StrayTitle, checked_title, is_refusal
from title_lsp.titling.excerpt import masked_dialog, write_excerpt
from title_lsp.titling.kebab import kebab_name
from title_lsp.titling.prompt import Style, write_prompt
from title_lsp.titling.scripts import LATIN

MAX_REQUESTS = 4
# A reply that stops at the limit with less text than this spent its tokens out of sight.
_CHARACTERS_OF_A_FULL_BUDGET = 100


class Titler:
    """Cancelling a `title` task closes its socket and frees its slot."""

    def __init__(self) -> None:
        self._client = ModelClient()
        self._slots: dict[tuple[str, int], Slots] = {}
        self._shapes: dict[tuple[str | None, ...], Shape] = {}

    async def title(
        self,
        dialog: Sequence[Message],
        settings: Settings,
        *,
        style: Style = "sentence",
        urgent: bool = False,
    ) -> str:
        """Raises `Failure`: `no_fast_model`, `empty_history`, `empty_result` or a `ModelError`."""
        endpoint = resolve_endpoint(settings)
        if endpoint is None:
            title = await asyncio.to_thread(_builtin_title, dialog)
        else:
            expected = await asyncio.to_thread(_expectation, dialog, settings.language, style)
            await self._client.prepare(endpoint)
            limit = endpoint.calls_at_once
            slots = self._slots.setdefault((endpoint.host, limit), Slots(limit))
            try:
                async with slots.hold(urgent=urgent), asyncio.timeout(endpoint.timeout_seconds):
                    title = await self._model_title(endpoint, settings, expected, style)
            except TimeoutError:
                raise ModelError(
                    f"{endpoint.host} gave no title within {endpoint.timeout_seconds:g} seconds. "
                    "Raise timeoutSeconds, or choose a faster model."
                ) from None
        return kebab_name(title) if style == "kebab" else title

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _model_title(
        self, endpoint: Endpoint, settings: Settings, expected: Expectation, style: Style
    ) -> str:
        model = (settings.fast_model, settings.base_url, repr(settings.extra_body))
        shape = self._shapes.get(model) or first_shape(endpoint.provider)
        fault = None
        failure: Failure
        for _ in range(MAX_REQUESTS):
            prompt = write_prompt(expected.excerpt, style, settings.language, fault)
            try:
                reply = await self._client.ask(endpoint, prompt, shape)
            except EndpointError as error:
                failure, adapted = error, without_refused_part(shape, error)
                if adapted:
                    # A refusal will come again, so it holds even if the requests run out.
                    self._shapes[model] = adapted
            else:
                try:
                    raw = _raw_title(reply, shape)
                    self._shapes[model] = shape
                    return _without_key(checked_title(raw, expected), endpoint)
                except StrayTitle as stray:
                    failure, adapted, fault = stray, None if fault else shape, stray.fault
                except _WrongShape as wrong:
                    failure, adapted = wrong, wrong.remedy
            if adapted is None:
                raise failure
            shape = adapted
        self._shapes[model] = shape
        raise failure


class _WrongShape(NoTitle):
    def __init__(self, fault: str, remedy: Shape | None) -> None:
        super().__init__(fault)
        self.remedy = remedy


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


def _without_key(title: str, endpoint: Endpoint) -> str:
    # Shorter ones are the dummies that local servers are given, such as "ollama".
    if endpoint.key and len(endpoint.key) >= 12 and endpoint.key in title:
        raise NoTitle("it holds a secret")
    return title


def _expectation(dialog: Sequence[Message], language: str | None, style: Style) -> Expectation:
    masked = masked_dialog(dialog)
    if not masked:
        raise _empty_history()
    expected = Expectation.of(masked, write_excerpt(masked), language)
    if style == "kebab" and expected.scripts:
        # Like a branch name, it is often English whatever the user speaks.
        expected.scripts.add(LATIN)
    return expected


def _builtin_title(dialog: Sequence[Message]) -> str:
    from title_lsp.titling.builtin import guess_title

    if not any(role == "user" and text.strip() for role, text in dialog):
        raise _empty_history()
    title = guess_title(dialog, latest=True)
    if title is None:
        raise Failure("empty_result", "No request was found to name the session by. Type a title.")
    return title


def _empty_history() -> Failure:
    return Failure("empty_history", "There is nothing to title yet. Send a message first.")
