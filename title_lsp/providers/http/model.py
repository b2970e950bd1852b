"""A model behind HTTP. Finds the shape of request that its endpoint takes, and remembers it."""

from typing import TYPE_CHECKING

from title_lsp.errors import ModelError
from title_lsp.providers.answer import NoAnswer, is_refusal, structured_title, visible_text
from title_lsp.providers.http.adapting import (
    first_shape,
    larger_budget,
    simpler_mode,
    without_refused_part,
)
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.http.exchange import Prompt, Reply, Shape, merged
from title_lsp.providers.http.faults import EndpointError, find_error, parse_json
from title_lsp.providers.model import Budget

if TYPE_CHECKING:
    from title_lsp.providers.http.transport import Transport

# A reply that stops at the limit with less text than this spent its tokens out of sight.
_CHARACTERS_OF_A_FULL_BUDGET = 100


class _WrongShape(NoAnswer):
    def __init__(self, fault: str, remedy: Shape | None) -> None:
        super().__init__(fault)
        self.remedy = remedy


class HttpModel:
    def __init__(
        self, endpoint: Endpoint, transport: "Transport", shapes: dict[str, Shape]
    ) -> None:
        """`shapes` outlives this object, and holds what each endpoint has taught."""
        self._endpoint = endpoint
        self._transport = transport
        self._shapes = shapes

    async def complete(self, prompt: Prompt, budget: Budget) -> str:
        identity = self._endpoint.identity
        shape = self._shapes.get(identity) or first_shape(self._endpoint.provider)
        failure: Exception
        while True:
            budget.requests -= 1
            try:
                answer = _answer(await self._ask(prompt, shape), shape)
            except EndpointError as error:
                failure, adapted = error, without_refused_part(shape, error)
                if adapted:
                    # A refusal will come again, so it holds even if this attempt fails.
                    self._shapes[identity] = adapted
            except _WrongShape as wrong:
                failure, adapted = wrong, wrong.remedy
            else:
                # Any endpoint can send prose, so that shows nothing about the shape.
                if shape.mode != "text" or "\n" not in answer:
                    self._shapes[identity] = shape
                return answer
            if adapted is None:
                raise failure
            shape = adapted
            if budget.requests <= 0:
                # The next title goes on from here, or a very particular endpoint would never work.
                self._shapes[identity] = shape
                raise failure

    async def _ask(self, prompt: Prompt, shape: Shape) -> Reply:
        endpoint, wire = self._endpoint, self._endpoint.provider.wire
        request = wire.write(endpoint.model, prompt, shape)
        body = merged(request.body, shape.thinking[0] if shape.thinking else {})
        request = request._replace(body=merged(body, endpoint.extra_body))
        response = await self._transport.send(endpoint, request)
        payload = parse_json(response.body)
        if error := find_error(endpoint, *response, payload):
            raise error
        reply = wire.read(payload)
        if reply is None:
            raise ModelError(
                f"What {endpoint.host} sent is not a model's reply. Check baseUrl, and the "
                "provider in fastModel.",
                status=response.status,
            )
        return reply


def _answer(reply: Reply, shape: Shape) -> str:
    if reply.declined:
        raise NoAnswer("it declined, or a content filter stopped it")
    title = structured_title(reply)
    # An endpoint that parses a call itself closes the JSON of one that was cut short.
    if title is not None and not (reply.cut_off and isinstance(reply.arguments, dict)):
        return title
    text = visible_text(reply)
    if is_refusal(text):
        raise NoAnswer("it is a refusal")
    if reply.cut_off and len(text) < _CHARACTERS_OF_A_FULL_BUDGET:
        raise _WrongShape("it was cut off at the token limit", larger_budget(shape))
    if reply.cut_off and (shape.mode == "text" or text.startswith("{")):
        raise NoAnswer("it was cut off at the token limit")
    # Prose in place of a call is mostly a reply to the conversation, so it is the last resort.
    if shape.mode != "text" or not text:
        raise _WrongShape("it is empty, or not the JSON asked for", simpler_mode(shape))
    return text
