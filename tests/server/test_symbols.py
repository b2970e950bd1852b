"""Sessions through standard LSP features."""

import stat
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from tests.support.client import eventually, reason
from tests.support.model import TITLE, failing
from tests.support.qwen import QwenSession, titles

START = types.Position(0, 0)
KEY = "sk-ant-api03-" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm"


async def symbols(client, query):
    return await client.lsp.workspace_symbol_async(types.WorkspaceSymbolParams(query))


def file_of(symbol):
    return Path(to_fs_path(symbol.location.uri))


def text_at(symbol):
    span = symbol.location.range
    line = file_of(symbol).read_text("utf-8").split("\n")[span.start.line]
    units = line.encode("utf-16-le")[2 * span.start.character : 2 * span.end.character]
    return line, units.decode("utf-16-le")


async def test_a_symbol_is_a_private_file_at_the_match_that_ends_with_its_session(
    home, project, serve, cli
):
    reply = "👩‍💻 The  thumbnails are huge."
    slow = QwenSession(project).talk(f"Why so slow? I use {KEY}", f"I looked.\n\n{reply}")
    slow.title("Thumbnails")
    pinned = QwenSession(home / "blog").talk("Explain the sitemap", "Done.").title("Blog")
    client = await serve({"symbols": True})
    await client.rows()

    [symbol] = await symbols(client, "thumbnails")
    assert (symbol.name, text_at(symbol)) == ("Thumbnails", (reply, "thumbnails"))
    assert symbol.container_name.startswith("shop · qwen · ")
    file = file_of(symbol)
    assert file.is_relative_to(home / "title-lsp" / "cache")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o400, 0o700]
    assert KEY not in file.read_text("utf-8")
    assert [each.name for each in await symbols(client, "")] == ["Thumbnails"]

    slow.talk("And the favicon?", "Small.")
    await client.rows(lambda rows: slow.id in rows, query="favicon")
    [symbol] = await symbols(client, "favicon")
    assert text_at(symbol) == ("And the favicon?", "favicon")

    [elsewhere] = await symbols(client, "sitemap")
    await client.request("session/mark", sessionId=pinned.id, pinned=True)
    pinned.path.unlink()
    await client.row(pinned.id, kept=True)
    slow.path.unlink()
    await eventually(lambda: not file.exists())
    [kept] = await symbols(client, "sitemap")
    assert file_of(kept) == file_of(elsewhere)

    cli("list")
    assert file_of(kept).exists()
    client.process.kill()
    await client.process.wait()
    cli("list")
    assert list(file.parents[1].iterdir()) == []


async def test_a_rendering_is_renamed_and_no_other_file_is(project, serve, model):
    session = QwenSession(project).talk().title("Coupons")
    client = await serve({"symbols": True, **model.settings})
    await client.rows()
    [symbol] = await symbols(client, "coupon")
    ours = types.TextDocumentIdentifier(symbol.location.uri)
    other = types.TextDocumentIdentifier((project / file_of(symbol).name).as_uri())

    def prepare(document):
        params = types.PrepareRenameParams(document, START)
        return client.lsp.text_document_prepare_rename_async(params)

    def rename(document):
        return client.lsp.text_document_rename_async(types.RenameParams(document, START, "Cents"))

    def actions(document):
        context = types.CodeActionContext([])
        params = types.CodeActionParams(document, types.Range(START, START), context)
        return client.lsp.text_document_code_action_async(params)

    async def run(action):
        await client.command(action.command, **action.arguments[0])
        return client.shown[-1].message

    assert await prepare(other) is None
    assert not await actions(other)
    assert await reason(rename(other)) == "not_found"

    assert (await prepare(ours)).placeholder == "Coupons"
    assert not (await rename(ours)).changes
    assert file_of(symbol).read_text("utf-8").startswith("# Cents\n")
    auto, undo = await actions(ours)
    assert auto.title == "Replace the typed name with an auto title"
    assert await run(auto) == f'title-lsp: Renamed to "{TITLE}".'
    assert (await actions(ours))[0].title == "Make an auto title"
    assert await run(undo) == 'title-lsp: Back to "Cents".'
    model.default = failing(400, "the model is on fire")
    assert "the model is on fire" in await run(auto)
    assert titles(session.path)[-1] == {"customTitle": "Cents", "titleSource": "manual"}

    await client.stop()
    assert list(file_of(symbol).parents[1].iterdir()) == []
