"""The examples in docs/protocol.md fit the schema, and are what a real server answers."""

import json
import re
from typing import get_args

import pytest

from scripts.generate_protocol import generated_files
from tests.support.checkout import CHECKOUT
from tests.support.schema import METHODS, validate
from title_lsp.errors import Reason, Remedy
from title_lsp.lsp.handlers import Handlers
from title_lsp.protocol.methods import COMMANDS, REQUESTS

PAGE = (CHECKOUT / "docs/protocol.md").read_text("utf-8")
EXAMPLES = {
    (method, kind): json.loads(body)
    for method, kind, body in re.findall(r"```json (\S+) (\w+)\n(.*?)```", PAGE, re.DOTALL)
}


def test_generated_files_are_current():
    stale = [path for path, text in generated_files().items() if path.read_text("utf-8") != text]
    assert stale == [], "Run scripts/generate_protocol.py"


def test_every_method_has_a_handler():
    methods = [*REQUESTS.values(), *COMMANDS.values()]
    assert [each.handler for each in methods if not hasattr(Handlers, each.handler)] == []


def test_page_covers_the_protocol():
    assert PAGE.count("```json") == len(EXAMPLES)
    assert {method for method, _ in EXAMPLES} <= set(METHODS)
    names = [*METHODS, *get_args(Reason), *get_args(Remedy)]
    assert [name for name in names if not re.search(rf"[` ]{name}[`,\n]", PAGE)] == []


@pytest.mark.parametrize(("method", "kind"), EXAMPLES)
def test_example_fits_the_schema(method, kind):
    validate(method, kind, EXAMPLES[method, kind])


async def test_server_answers_as_the_examples_say(serve, model):
    def without_what_varies(value):
        names = r"cwd|path|project\w*|change|time|at|\w+At"
        return re.sub(rf'"({names})": "[^"]*"', r"\1", json.dumps(value, sort_keys=True))

    model.holding = True
    client = await serve(model.settings)
    await client.rows()
    for (method, kind), expected in EXAMPLES.items():
        if kind == "result":
            send = client.command if method in COMMANDS else client.request
            result = await send(method, **EXAMPLES.get((method, "params"), {}))
            assert without_what_varies(result) == without_what_varies(expected)
    assert client.titles == [EXAMPLES["session/titleChanged", "params"]]
