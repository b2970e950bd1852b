"""Validates messages against the checked-in JSON Schema."""

import json
from functools import cache

from jsonschema import Draft202012Validator

from tests.support.checkout import CHECKOUT

SCHEMA = json.loads((CHECKOUT / "docs/protocol.schema.json").read_text("utf-8"))
METHODS = {**SCHEMA["requests"], **SCHEMA["commands"], **SCHEMA["toClient"]}
# Clients must ignore fields that they do not know. Tests must not, or the schema could drift.
_CLOSED = {name: {**each, "additionalProperties": False} for name, each in SCHEMA["$defs"].items()}


@cache
def _validator(ref):
    return Draft202012Validator({"$ref": ref, "$defs": _CLOSED})


def validate(method, part, value):
    """`part` is `params` or `result`. LSP's own methods are not in the schema."""
    if method in METHODS:
        _validator(METHODS[method][part]["$ref"]).validate(value)
    return value


def validate_error(data):
    _validator("#/$defs/ErrorData").validate(data)
