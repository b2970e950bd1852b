"""A model behind HTTP. Finds the shape of request that its endpoint takes, and remembers it."""

from typing import TYPE_CHECKING

from title_lsp.errors import ModelError
from title_lsp.json_values import parse_json
from title_lsp.providers.answer import (
    NoAnswer,
    find_answer,
    is_refusal,
    read_answer,
    without_thoughts,
)
from title_lsp.providers.http.adapting import (
    first_shape,
    larger_budget,
    simpler_mode,
    without_refused_part,
)
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.http.exchange import Reply, Shape, merged
from title_lsp.providers.http.faults import EndpointError, find_error
from title_lsp.providers.model import Budget
from title_lsp.providers.prompt import Form, Json, Prompt

if TYPE_CHECKING:
    from title_lsp.providers.http.transport import Transport

# A reply that stops at the limit with less text than this spent its tokens on reasoning.
_MIN_VISIBLE_CHARACTERS = 100


class _WrongShape(NoAnswer):
    def __init__(self, cause: str, next_shape: Shape | None) -> None:
        super().__init__(cause)
        self.next_shape = next_shape


class HttpModel:
    def __init__(
        self, endpoint: Endpoint, transport: "Transport", shapes: dict[str, Shape]
    ) -> None:
        """`shapes` outlives this object, and holds the shape that works for each endpoint."""
        self._endpoint = endpoint
        self._transport = transport
        self._shapes = shapes

    async def complete(self, prompt: Prompt, budget: Budget) -> Json:
        identity = self._endpoint.identity
        shape = self._shapes.get(identity) or first_shape(self._endpoint.provider)
        failure: Exception
        while True:
            await budget.spend()
            try:
                answer = _answer(await self._ask(prompt, shape), prompt.form, shape)
            except EndpointError as error:
                failure, adapted = error, without_refused_part(shape, error)
                if adapted:
                    # The endpoint would refuse it again, so remember that even if this call fails.
                    self._shapes[identity] = adapted
            except _WrongShape as wrong:
                failure, adapted = wrong, wrong.next_shape
            else:
                # Any endpoint can reply in prose, so that does not prove that the shape works.
                if shape.mode != "text" or "\n" not in str(answer[prompt.form.field]):
                    self._shapes[identity] = shape
                return answer
            if adapted is None:
                raise failure
            shape = adapted
            if budget.requests <= 0:
                # The next call continues from here. Some endpoints need more tries than one has.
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


def _answer(reply: Reply, form: Form, shape: Shape) -> Json:
    if reply.declined:
        raise NoAnswer("it declined, or a content filter stopped it")
    arguments = reply.arguments if isinstance(reply.arguments, str) else ""
    text = without_thoughts(reply.text)
    if isinstance(reply.arguments, dict):
        # An endpoint that parses the call itself also closes JSON that was cut short.
        if form.accepts(reply.arguments.get(form.field)) and not reply.cut_off:
            return reply.arguments
    elif answer := find_answer(arguments, form) or find_answer(text, form):
        return answer
    text = arguments or text
    if is_refusal(text):
        raise NoAnswer("it is a refusal")
    if reply.cut_off and len(text) < _MIN_VISIBLE_CHARACTERS:
        raise _WrongShape("it was cut off at the token limit", larger_budget(shape))
    if reply.cut_off and (shape.mode == "text" or text.startswith("{")):
        raise NoAnswer("it was cut off at the token limit")
    # Plain text is often a reply to the conversation, so accept it only in text mode.
    if shape.mode != "text" or not text:
        raise _WrongShape("it is empty, or not the JSON asked for", simpler_mode(shape))
    return read_answer(text, form)
