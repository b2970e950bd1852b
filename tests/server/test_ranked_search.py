import json
import os

from tests.support.claude import ClaudeSession
from tests.support.client import eventually, exchange, reason
from tests.support.homes import install_home
from tests.support.shelf import marked
from title_lsp.cli.table import print_table

KEY = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1Js5Pg0Ya"


async def test_ranked_search_from_finding_to_forgetting(serve, project, home):
    install_home(home, "first-four-tools")
    command = {"command": f"API_TOKEN={KEY} make flamingo"}
    session = ClaudeSession(project).user("Plan the bowling league").assistant("Count each heron")
    session.blocks({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": command})
    client = await serve()
    await client.turn("fed", exchange("A league table"))
    await client.page()

    async def search(query, **params):
        return await client.request("session/search", query=query, **params)

    async def found(query, **params):
        return [row["sessionId"] for row in (await search(query, **params))["sessions"]]

    assert await found("the one about the bowlng leagues") == [session.id, "fed"]
    first = await search("league", limit=1)
    rest = await found("league", cursor=first["nextCursor"])
    assert (first["total"], {first["sessions"][0]["sessionId"], *rest}) == (2, {session.id, "fed"})
    assert await reason(search("league", cursor="1")) == "invalid_params"
    assert await found("agent:claude league", filterWords=True) == [session.id]

    # A step is masked, and is the entry that its match says.
    [[match]] = [row["matches"] for row in (await search("flamingo"))["sessions"]]
    read = await client.request("session/read", sessionId=session.id, steps=True)
    assert read["messages"][match["entry"]]["role"] == match["role"] == "command"
    assert marked(match).endswith("make [flamingo]")
    assert (KEY in match["text"], await found(KEY)) == (False, [])
    every = await client.request("session/matches", sessionId=session.id, query="flamingo plan")
    assert [each["entry"] for each in every["matches"]] == [0, 2]

    here = await search("CONTRIBUTING.md")
    assert (here["total"], here["elsewhere"]) == (0, 4)
    agents = [row["agent"] for row in (await search("CONTRIBUTING.md", scope="all"))["sessions"]]
    assert sorted(agents) == ["claude", "codex", "gemini", "qwen"]

    await client.rename("fed", title="Walrus")
    await client.rename("fed", title="Standings")
    assert await found("walrus") == ["fed"]

    before = session.path.stat()
    session.path.write_bytes(session.path.read_bytes().replace(b"heron", b"goose"))
    os.utime(session.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    await client.until(lambda: found("goose"))
    assert await found("heron") == []

    def is_forgotten():
        cache = b"".join(path.read_bytes() for path in (home / "title-lsp/cache").iterdir())
        return not any(word in cache.lower() for word in (b"heron", b"goose", b"owling"))

    assert not is_forgotten()
    session.path.unlink()
    await eventually(is_forgotten)
    assert await found("league") == ["fed"]


def test_find_ranks_in_a_pipe_and_its_table_highlights(cli, project, capsys, monkeypatch):
    best = ClaudeSession(project).user("🎉 The invoice is [b]blank").title("Invoice export")
    other = ClaudeSession(project).user("Start").assistant("A blank invoice")
    rows = json.loads(cli("find", "--json", "blnak", "invoices").stdout)["sessions"]
    assert [row["sessionId"] for row in rows] == [best.id, other.id]

    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    print_table(rows[:1], [best.id], 1, with_projects=False)
    pieces = [piece.partition("m") for piece in capsys.readouterr().out.split("\x1b[")]
    underlined = [text for style, _, text in pieces if "4" in style.split(";")]
    assert underlined == ["Invoice", "invoice", "blank"]
