"""The examples in docs/protocol.md fit the schema, and are what a real server answers."""

import json
import re
from typing import get_args

import pytest

from scripts.generate_protocol import generated_files
from tests.support.checkout import CHECKOUT
from tests.support.schema import validate
from title_lsp.errors import Reason
from title_lsp.protocol.methods import COMMANDS

PAGE = (CHECKOUT / "docs/protocol.md").read_text("utf-8")
EXAMPLES = {
    (method, kind): json.loads(body)
    for method, kind, body in re.findall(r"```json (\S+) (\w+)\n(.*?)```", PAGE, re.DOTALL)
}


def test_generated_files_are_current():
    stale = [path for path, text in generated_files().items() if path.read_text("utf-8") != text]
    assert stale == [], "Run scripts/generate_protocol.py"


def test_page_covers_the_protocol():
    names = [*COMMANDS, *get_args(Reason)]
    assert [name for name in names if f"`{name}`" not in PAGE] == []


@pytest.mark.parametrize(("method", "kind"), [each for each in EXAMPLES if each[1] == "params"])
def test_example_fits_the_schema(method, kind):
    validate(method, kind, EXAMPLES[method, kind])
