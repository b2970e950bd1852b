import json
import shutil
import subprocess

from lsprotocol import types

from tests.support.client import exchange, folder_of
from tests.support.qwen import PROMPT, QwenSession

TIME = "2026-01-02T03:04:05.000Z"


async def test_row(serve, project):
    session = QwenSession(project, time="2026-01-02T05:04:05+02:00").talk()
    row = await (await serve()).row(session.id)
    assert "cart total" in row.pop("label").lower()
    assert row == {
        "sessionId": session.id,
        "agent": "qwen",
        "cwd": str(project),
        "project": "shop",
        "projectPath": str(project),
        "turns": 1,
        "can": ["resume", "fork", "continue"],
        "path": str(session.path),
        "firstPrompt": PROMPT,
        "gitBranch": "main",
        "createdAt": TIME,
        "updatedAt": TIME,
        "held": False,
        "running": False,
        "interactive": True,
        "resume": ["qwen", "--resume", session.id],
    }


async def test_label_follows_the_first_real_request(serve):
    client = await serve()
    await client.turn(messages=exchange("hi", "Hello! How can I help?"))
    await client.row()
    await client.turn(messages=exchange("Add a retry to the refund webhook"))
    assert "refund webhook" in (await client.row())["label"]


async def test_newest_first_and_a_rename_moves_nothing(serve, project):
    old, new = (QwenSession(project, time=f"2026-0{n}-01T00:00:00Z").talk() for n in (1, 2))
    client = await serve()
    await client.rename(old.id, title="Mine")
    assert list(await client.rows()) == [new.id, old.id]
    await client.turn()
    assert list(await client.rows()) == ["s1", new.id, old.id]
    assert list(await client.rows(agents=["editor", "unheard-of"])) == ["s1"]


async def test_paging_through_equal_times_while_sessions_arrive(serve, project):
    older = {QwenSession(project, time=TIME).talk().id for _ in range(23)}
    client = await serve()
    for query in ("", "coupon"):
        seen, page = [], await client.page(limit=5, query=query)
        while True:
            seen += [row["sessionId"] for row in page["sessions"]]
            if "nextCursor" not in page:
                break
            arrived = {QwenSession(project, time=time).talk().id for time in (TIME, None)}
            await client.rows(lambda rows, arrived=arrived: arrived <= rows.keys())
            page = await client.page(limit=5, query=query, cursor=page["nextCursor"])
        assert len(seen) == len(set(seen))
        assert older <= set(seen)
        assert page["total"] == len(await client.rows())


async def test_workspace_covers_its_folders_and_their_worktrees(serve, project, home):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=project, check=True, capture_output=True)

    async def workspace(client):
        return {names[name] for name in await client.rows(scope="workspace")}

    places = ("shop", "shop/src", "shop-src", "hotfix", "blog")
    names = {QwenSession(home / place).talk().id: place for place in places}
    client = await serve()
    assert await workspace(client) == {"shop", "shop/src"}

    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "../hotfix")
    assert await workspace(client) == {"shop", "shop/src", "hotfix"}
    assert await workspace(await serve(folders=[home / "hotfix"])) == {"shop", "shop/src", "hotfix"}

    for added, removed, expected in [
        ([home / "blog"], [], {"shop", "shop/src", "hotfix", "blog"}),
        ([], [project], {"blog"}),
        ([], [home / "blog"], set(places)),
    ]:
        event = types.WorkspaceFoldersChangeEvent(
            [*map(folder_of, added)], [*map(folder_of, removed)]
        )
        client.lsp.workspace_did_change_workspace_folders(
            types.DidChangeWorkspaceFoldersParams(event)
        )
        assert await workspace(client) == expected


async def test_moved_file_stays_one_row_and_a_deleted_one_leaves(serve, project):
    session = QwenSession(project).talk("Explain the zebra crossing")
    session.register()
    client = await serve()
    await client.rename(session.id, title="Mine")
    moved = session.path.parents[2] / "elsewhere/chats" / session.path.name
    moved.parent.mkdir(parents=True)
    shutil.copy(session.path, moved)
    await client.row(session.id, path=str(moved))
    assert (await client.page())["total"] == 1
    session.path.unlink()
    moved = moved.parents[1].rename(moved.parents[2] / "again") / "chats" / moved.name
    await client.row(session.id, path=str(moved), title="Mine", held=True)
    assert (await client.page(query="zebra"))["total"] == 1

    moved.unlink()
    await client.rows(lambda rows: not rows)
    assert await client.rows(query="zebra") == {}


async def test_agents_folder_that_appears_or_is_replaced_is_picked_up(serve, project, home):
    client = await serve()
    await client.rows()
    for _ in range(2):
        session = QwenSession(project).talk()
        await client.rows(lambda rows, session=session: list(rows) == [session.id])
        session.title("Live")
        await client.title_of(session.id)
        shutil.rmtree(home / ".qwen")


async def test_each_server_hears_of_every_change_whoever_indexed_it(serve, cli, project):
    session = QwenSession(project).talk()
    one, other = await serve(), await serve()
    await one.rows()
    with one.indexer_suspended(), other.indexer_suspended():
        session.title("By the agent")
        assert cli("rename", session.id, "By the command line").returncode == 0
    await one.rename(session.id, title="By one")
    session.register()
    await other.rename(session.id, title="By the other")
    for server in (one, other):
        await server.title_of(session.id, held=True)
        assert [change["title"] for change in server.titles] == [
            "By the agent",
            "By the command line",
            "By one",
            "By the other",
        ]


async def test_reply_that_the_command_line_indexed_still_triggers(serve, cli, model, project):
    client = await serve(model.settings)
    await client.rows()
    with client.indexer_suspended():
        session = QwenSession(project).talk()
        assert session.id in cli("list").stdout
    await client.title_of(session.id)


async def test_process_prunes_only_the_folders_that_it_scanned(serve, cli, project, home):
    session = QwenSession(project).talk()
    client = await serve()
    await client.row(session.id)
    with client.indexer_suspended():
        for env in ({"QWEN_HOME": str(home / "other")}, {"TITLE_LSP_AGENTS": "editor"}):
            assert json.loads(cli("list", "--json", env=env).stdout)["total"] == 0
        assert list(await client.rows()) == [session.id]


async def test_deleting_the_cache_under_a_server_loses_nothing(serve, project, home):
    session = QwenSession(project).talk()
    session.register()
    client = await serve()
    await client.turn()
    await client.rename(session.id, title="Mine")
    before = await client.rows()
    (home / "title-lsp/cache").rename(home / "deleted")
    shutil.rmtree(home / "deleted")
    assert await client.rows() == before
    assert len(await client.rows(query="coupon")) == 2
    await client.rename(title="Still heard")
    assert [change["title"] for change in client.titles] == ["Mine", "Still heard"]


async def test_agents_setting_applies_while_running(serve, project):
    session = QwenSession(project).talk()
    client = await serve({"agents": []})
    assert await client.rows() == {}
    client.configure(agents=["qwen"])
    await client.row(session.id)
    client.configure(agents=["editor"])
    assert await client.rows() == {}


async def test_killed_indexer_is_replaced(serve, project):
    client = await serve()
    client.indexer().kill()
    await client.row(QwenSession(project).talk().id)
