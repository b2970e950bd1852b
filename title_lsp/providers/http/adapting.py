"""Chooses the next shape of request, once an endpoint has refused or ignored the last one."""

import re

from title_lsp.providers.catalog import Provider
from title_lsp.providers.http.exchange import Shape
from title_lsp.providers.http.faults import EndpointError
from title_lsp.providers.prompt import Json

REASONING_TOKENS = 2000

_OTHER_LIMIT_FIELD = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_MODE_WORDS = {
    "function": r"(?<![a-z])tool(?:s|config|choice)?(?![a-z])|function.?(?:call|decl)|jinja",
    "schema": r"response.?(?:format|schema|mime)|json.?(?:schema|mode)|output_config|grammar"
    r"|structured.output|output.format|guided",
}
_THINKING_WORDS = r"reasoning|thinking|\bthink\b|budget|chat_template_kwargs"
_UNKNOWN_FIELD = (
    r"(?:unknown|unrecognized|unsupported|unexpected) (?:request )?(?:param|arg|field|name|key)"
    r"|extra inputs|not support thinking|thinking is not supported"
)
_OUT_OF_TOKENS = r"output limit was reached|try again with (?:a )?higher max"
# Gemini's whole message when the model does not support a thinking field.
_GENERIC_ERROR = r"request contains an invalid argument"


def first_shape(provider: Provider) -> Shape:
    return Shape("function", provider.limit_field, 0, provider.temperature, provider.thinking)


def simpler_mode(shape: Shape) -> Shape | None:
    if shape.mode == "text":
        return None
    return shape._replace(mode="schema" if shape.mode == "function" else "text")


def larger_budget(shape: Shape) -> Shape | None:
    return None if shape.reasoning_tokens else shape._replace(reasoning_tokens=REASONING_TOKENS)


def without_refused_part(shape: Shape, error: EndpointError) -> Shape | None:
    """None if no change to the request would fix the error."""
    detail = error.detail
    # OpenRouter says 404 when no route has tools, and llama.cpp 500 when they are switched off.
    if error.status not in (200, 400, 404, 422, 500):
        return None
    if re.search(_OUT_OF_TOKENS, detail):
        return larger_budget(shape)
    # Before thinking: "tool_choice is not supported in thinking mode" is about the tools.
    if shape.mode in _MODE_WORDS and re.search(_MODE_WORDS[shape.mode], detail):
        return simpler_mode(shape)
    if error.status in (404, 500):
        return None
    if shape.temperature is not None and "temperature" in detail:
        return shape._replace(temperature=None)
    other_field = _OTHER_LIMIT_FIELD.get(shape.limit_field)
    is_unknown = re.search(_UNKNOWN_FIELD, detail)
    # "max_tokens is too large" is about the number, and a swap would only lift the limit.
    is_misnamed = is_unknown or re.search("instead|not supported", detail)
    if other_field and shape.limit_field in detail and is_misnamed:
        return shape._replace(limit_field=other_field)
    refuses_field = is_unknown or re.search(r"budget is not supported", detail)
    is_generic = re.search(_GENERIC_ERROR, detail)
    if not (shape.thinking and (is_generic or re.search(_THINKING_WORDS, detail))):
        return None
    sent, *others = shape.thinking
    # A generic error for a level may be about its value, so the next level is still tried.
    if refuses_field or (is_generic and _field(sent) == "thinkingBudget"):
        others = [other for other in others if _field(other) != _field(sent)]
    return shape._replace(thinking=tuple(others))


def _field(switch: Json) -> str:
    [(name, value)] = switch.items()
    return _field(value) if isinstance(value, dict) else name
