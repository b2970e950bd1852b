"""From a file, a commit, a line or a day to the session."""

import json
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.claude import ClaudeSession


def git(folder, *arguments):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def use(session, tool, output="", **arguments):
    call = f"toolu_{uuid.uuid4().hex}"
    session.blocks({"type": "tool_use", "id": call, "name": tool, "input": arguments})
    result = {"type": "tool_result", "tool_use_id": call, "content": output}
    return session.add(type="user", message={"role": "user", "content": [result]})


def commit(session, subject):
    """Makes a real commit, records it in the session, and returns its full hash."""
    git(session.cwd, "add", "-A")
    output = git(session.cwd, "commit", "-m", subject)
    use(session, "Bash", output, command=f'git commit -m "{subject}"')
    return git(session.cwd, "rev-parse", "HEAD").strip()


def ids(result):
    return [row["sessionId"] for row in result["sessions"]]


@pytest.fixture
def cart(project):
    (file := project / "src/cart.py").parent.mkdir()
    file.write_text("first\n")
    git(project, "init")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Start")
    return file


async def test_file_gives_the_sessions_that_changed_it_in_any_worktree(
    serve, cli, project, home, cart
):
    def editing(folder, name="src/cart.py", tool="Edit"):
        return use(ClaudeSession(folder).talk(), tool, file_path=str(folder / name)).id

    git(project, "worktree", "add", home / "hotfix")
    removed = [project / ".worktrees/1", home / ".codex/worktrees/a1b2/shop"]
    changers = {editing(folder) for folder in (project, home / "hotfix", *removed)}
    editing(project, tool="Read")
    editing(project, "src/old_cart.py")
    elsewhere = editing(home / "blog")
    await (client := await serve()).page()

    for name in (str(cart), "src/cart.py", "cart.py", str(home / "hotfix/src/cart.py")):
        assert set(ids(await client.request("session/list", file=name))) == changers, name
    found = await client.request("session/search", query="file:cart.py coupon", filterWords=True)
    assert set(ids(found)) == changers
    assert {row["project"] for row in found["sessions"]} == {"shop"}
    assert set(await client.rows(file="cart.py")) == {*changers, elsewhere}
    done = cli("list", "--json", "--file", "./cart.py", cwd=cart.parent)
    assert set(ids(json.loads(done.stdout))) == changers


async def test_commit_gives_the_session_that_made_it(serve, cli, project, cart):
    cart.write_text("first\nsecond\n")
    whole = commit(maker := ClaudeSession(project).talk(), "Add a line")
    reader = ClaudeSession(project).talk(f"What did {whole} do?")
    use(reader, "Bash", git(project, "log", "--oneline"), command="git log --oneline")
    await (client := await serve()).page()
    for typed in (whole, whole[:7], whole[:12].upper()):
        assert list(await client.rows(commit=typed)) == [maker.id]
    assert cli("find", f"commit:{whole}").stdout.split("\t")[0] == maker.id
    reader.path.unlink()
    assert ids(json.loads(cli("find", "--json", whole).stdout)) == [maker.id]
    assert await client.rows(commit=git(project, "rev-parse", "HEAD~").strip()) == {}


async def test_a_line_leads_to_its_commit_or_else_to_its_file(serve, project, home, cart):
    cart.write_text("first\nsecond\n")
    maker = use(ClaudeSession(project).talk(), "Edit", file_path=str(cart))
    whole = commit(maker, "Add a line")
    later = use(ClaudeSession(project).talk(), "Edit", file_path=str(cart))
    client = await serve()

    def blame(line, path=cart, **params):
        return client.request("session/blame", path=str(path), line=line, **params)

    for found in (await blame(2), await blame(3, contents="new\nfirst\nsecond\n")):
        assert (ids(found), found["commit"], "note" in found) == ([maker.id], whole, False)
    for found, why in [
        (await blame(1), "No known session made commit"),
        (await blame(1, contents="new\nfirst\nsecond\n"), "not committed yet"),
        (await blame(99), "git blame failed"),
    ]:
        assert (ids(found), why in found["note"]) == ([later.id, maker.id], True)
    outside = await blame(1, home / "notes.txt")
    assert (ids(outside), "No listed session changed" in outside["note"]) == ([], True)


async def test_recap_counts_each_day_apart(serve, cli, project, home, cart, monkeypatch):
    def travel(days):
        time = datetime.now(UTC).replace(hour=0, minute=0) - timedelta(days)
        monkeypatch.setattr("tests.support.claude.now", time.isoformat)
        return time.date()

    travel(20)
    session = ClaudeSession(project).talk().title("Fix *coupon* rounding")
    use(session, "Write", file_path=str(project / "old.py"))
    first = travel(3)
    use(session.talk().talk(), "Edit", file_path=str(cart))
    second = travel(1)
    cart.write_text("rounded\n")
    whole = commit(session.talk(), "Round once")
    ClaudeSession(home / "blog").talk().title("Draft a post")

    result = await (await serve()).request("session/recap")
    assert result == json.loads(cli("recap", "--json").stdout)
    assert [day["date"] for day in result["days"]] == [str(second), str(first)]
    assert cli("recap").stdout == (
        f"## {second:%A} {second}\n\n### shop\n\n"
        f"- Fix \\*coupon\\* rounding (claude, 1 turn, `{session.id}`)\n"
        f"  - Commit `{whole[:7]}` Round once\n\n"
        f"## {first:%A} {first}\n\n### shop\n\n"
        f"- Fix \\*coupon\\* rounding (claude, 2 turns, `{session.id}`)\n"
        "  - Changed `src/cart.py`\n"
    )
    assert "### blog" in cli("recap", "--all").stdout
    assert "old.py" in cli("recap", "--until", "2w").stdout
    empty = cli("recap", "--since", "today")
    assert (empty.stdout, "No sessions in that time" in empty.stderr) == ("", True)


async def test_short_is_one_turn_with_no_file_changed(serve, cli, project):
    short = use(ClaudeSession(project).talk(), "Read", file_path="a.py")
    use(ClaudeSession(project).talk(), "Edit", file_path="a.py")
    ClaudeSession(project).talk().talk()
    assert list(await (await serve()).rows(**{"is": ["short"]})) == [short.id]
    for arguments in (["list", "--is", "short"], ["find", "is:short,untitled"]):
        assert ids(json.loads(cli(*arguments, "--json").stdout)) == [short.id]
