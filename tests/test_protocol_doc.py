"""The examples in docs/protocol.md fit the wire models, and are what a real server answers."""

import json
import re
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from title_lsp.errors import Reason
from title_lsp.lsp.server import COMMANDS, REQUESTS
from title_lsp.protocol import params, results

PAGE = (Path(__file__).parents[1] / "docs/protocol.md").read_text("utf-8")
EXAMPLES = {
    (method, kind): json.loads(body)
    for method, kind, body in re.findall(r"```json (\S+) (\w+)\n(.*?)```", PAGE, re.DOTALL)
}
MODELS = {
    "session/turn": {"params": params.TurnParams, "result": results.TurnResult},
    "session/rename": {"params": params.RenameParams, "result": results.RenameResult},
    "session/list": {"params": params.ListParams, "result": results.ListResult},
    "session/read": {"params": params.ReadParams, "result": results.ReadResult},
    "session/matches": {"params": params.MatchesParams, "result": results.MatchesResult},
    "session/history": {"params": params.SessionParams, "result": results.HistoryResult},
    "session/close": {"params": params.SessionParams, "result": results.CloseResult},
    "session/fastModel": {"result": results.ModelResult},
    "title-lsp.titleAll": {"params": params.TitleAllParams, "result": results.TitleAllResult},
    "session/undo": {"params": params.UndoParams, "result": results.UndoResult},
    "session/titleChanged": {"params": results.TitleChanged},
}


def is_within(part, whole):
    if isinstance(part, dict):
        return all(name in whole and is_within(part[name], whole[name]) for name in part)
    if isinstance(part, list):
        return all(map(is_within, part, whole))
    return part == whole


@pytest.mark.parametrize(("method", "kind"), [(m, k) for m in MODELS for k in MODELS[m]])
def test_example_fits_its_model(method, kind):
    example = EXAMPLES[method, kind]
    # A field that the model lacks would be dropped on the way.
    assert is_within(example, msgspec.to_builtins(msgspec.convert(example, MODELS[method][kind])))


def test_page_covers_the_protocol():
    assert PAGE.count("```json") == len(EXAMPLES) == sum(map(len, MODELS.values()))
    ours = [method for method in REQUESTS if method.startswith("session/")]
    assert [method for method in ours if f"## {method}\n" not in PAGE] == []
    names = [*COMMANDS, *get_args(Reason)]
    assert [name for name in names if f"`{name}`" not in PAGE] == []


async def test_server_answers_as_the_examples_say(serve, model):
    def without_time_and_place(value):
        return re.sub(
            r'"(cwd|path|time|at|\w+At)": "[^"]*"', r"\1", json.dumps(value, sort_keys=True)
        )

    model.holding = True
    client = await serve(model.settings)
    await client.rows()
    for method in MODELS:
        if (method, "result") in EXAMPLES:
            send = client.command if method in COMMANDS else client.request
            result = await send(method, **EXAMPLES.get((method, "params"), {}))
            assert without_time_and_place(result) == without_time_and_place(
                EXAMPLES[method, "result"]
            )
        if method == "session/close":
            client.configure(fastModel="builtin")
    assert client.titles[:-1] == [EXAMPLES["session/titleChanged", "params"]]
