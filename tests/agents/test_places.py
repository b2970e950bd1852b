"""Which files of the four agents are sessions, where they resume, and how long they last."""

import json
import os
import shutil
import uuid
from dataclasses import astuple
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
import zstandard

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession, project_hash
from tests.support.qwen import PROMPT, REPLY, QwenSession, compact, records
from tests.support.reading import handle, read, source_of, summaries, texts
from title_lsp.session import Handle, Title

WRITERS = [QwenSession, ClaudeSession, CodexSession, GeminiSession]


def move(session, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    session.path = session.path.rename(path)
    return session


def verdict(summary):
    return summary.session_id, summary.skipped


def argv(session, folder):
    launch = source_of(session).launch(handle(session), str(folder))
    return launch and launch.argv


def old_chat(base, folder, minute, *said, session_id="8b84034d-0000"):
    times = [f"2025-11-06T10:{minute + n:02}:00.000Z" for n in range(len(said))]
    kinds = ["user", base.name.removeprefix(".")]
    messages = [
        {"id": time, "timestamp": time, "type": kinds[n % 2], "content": text}
        for n, (time, text) in enumerate(zip(times, said, strict=True))
    ]
    name = f"session-2025-11-06T10-{minute:02}-{session_id[:8]}.json"
    path = base / "tmp" / project_hash(folder) / "chats" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps({"sessionId": session_id, "startTime": times[0], "messages": messages})
    )
    return SimpleNamespace(path=path)


@pytest.mark.parametrize("start", WRITERS)
def test_copies_and_other_files_are_skipped_with_a_reason(project, start):
    session, silent, junk = start(project).talk(), start(project), start(project)
    junk.path.write_text('{"format":"of the future"}\n')
    for ending in (".sync-conflict-20261225-151134-ABCDEFG", " (conflicted copy)", " 2", "-LAPTOP"):
        shutil.copy(session.path, session.path.with_stem(session.path.stem + ending))
    found = summaries()
    assert verdict(found.pop(session.path.name)) == (session.id, None)
    assert found.pop(silent.path.name).skipped == "no prompt"
    assert found.pop(junk.path.name).skipped == "an unknown format"
    assert [verdict(each) for each in found.values()] == [(None, "a copy of another file")] * 4


@pytest.mark.parametrize("start", [QwenSession, ClaudeSession])
def test_file_with_only_a_title_is_older_than_the_conversation(project, home, start):
    session, stub = start(project).talk(), start(home)
    stub.id = session.id
    move(stub, stub.path.with_name(session.path.name)).title("Named elsewhere")
    assert read(stub).summary.updated_at < read(session).summary.updated_at


def test_subagents_are_skipped_with_a_reason(project):
    claude = ClaudeSession(project).talk()
    for session in (
        move(claude, claude.path.with_name("agent-a1.jsonl")),
        CodexSession(project, source={"subagent": "review"}).talk(),
        GeminiSession(project, kind="subagent").talk(),
    ):
        assert (verdict(read(session).summary), texts(session)) == ((None, "a subagent's run"), [])


@pytest.mark.parametrize("agent", [".gemini", ".qwen"])
def test_old_chats_with_one_id_give_the_users_whole_conversation(home, agent):
    chat = (home / agent, "/work/shop")
    first = old_chat(*chat, 0, "Fix /work/shop/src/cart.py.", "Asking", "And?", "Asking again")
    subagents = [old_chat(*chat, minute, "HIDDEN", "HIDDEN") for minute in (1, 3, 6)]
    compressed = old_chat(*chat, 9, "Go on", "Done")
    (first.path.parents[1] / "logs.json").write_text(json.dumps([{"message": "Go on"}]))
    assert [read(each).summary.session_id for each in subagents] == [None] * 3
    assert texts(compressed) == [*texts(first), "Go on", "Done"]
    assert summaries()[first.path.name].cwd == "/work/shop"
    assert bool(argv(first, "/work/shop")) is (agent == ".gemini")


def test_archives_are_read_and_not_written(project):
    codex, qwen = CodexSession(project).talk().title("Named"), QwenSession(project).talk()
    move(codex, codex.base / "archived_sessions" / codex.path.name)
    move(qwen, qwen.path.parent / "archive" / qwen.path.name)
    for session in (codex, qwen):
        source, summary = source_of(session), summaries()[session.path.name]
        assert (summary.session_id, summary.archived, summary.cwd) == (
            session.id,
            True,
            str(project),
        )
        assert list(source.candidates(session.id)) == [str(session.path)]
        assert len(source.survey({}, [session.path]).stale) == 1
        assert "archived" in source.titles.write_blocker(handle(session))
    assert read(codex).summary.title == Title("Named", None)
    assert (argv(codex, project), argv(qwen, project)) == (["codex", "resume", codex.id], None)


def test_compressed_rollouts_and_their_forks(project):
    session = CodexSession(project).talk()
    base = {"thread_id": session.id, "end_byte_offset": session.path.stat().st_size}
    data = session.talk("Later", "Later").path.read_bytes()
    move(session, session.path.with_suffix(".jsonl.zst")).path.write_bytes(zstandard.compress(data))
    fork = CodexSession(project, history_base=base).user("Forked")
    assert texts(session) == [PROMPT, REPLY, "Later", "Later"]
    assert texts(fork) == [PROMPT, REPLY, "Forked"]
    assert source_of(fork).files(handle(fork)) == [fork.path, session.path]
    session.path.write_bytes(b"junk" * 9)
    assert verdict(read(session).summary) == (None, "damaged compression")


def test_file_after_an_undo_is_the_newer_one_at_once(project):
    session = CodexSession(project).talk()
    base = {"thread_id": session.id, "end_byte_offset": session.path.stat().st_size}
    undone = CodexSession(
        project, history_base=base, undoing=session.talk(), timestamp="2999-01-01"
    )
    assert read(undone).summary.updated_at > read(session).summary.updated_at


@pytest.mark.parametrize(
    "folder", ["<cwd>/work/shop</cwd>", "Current working directory: /work/shop"]
)
def test_rollout_of_august_2025(home, folder):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    thread = str(uuid.uuid4())
    path = home / f".codex/sessions/2025/08/24/rollout-2025-08-24T10-00-00-{thread}.jsonl"
    path.parent.mkdir(parents=True)
    lines = [
        {"id": thread, "timestamp": "2025-08-24T14:59:10.144Z", "git": {"branch": "main"}},
        {"record_type": "state"},
        message("user", f"<environment_context>\n{folder}\n</environment_context>"),
        message("user", PROMPT),
        {"type": "function_call", "name": "shell", "arguments": '{"command":["make"]}'},
        message("assistant", REPLY),
    ]
    path.write_bytes(b"".join(map(compact, lines)))
    session = SimpleNamespace(path=path)
    began = "2025-08-24T14:59:10.144Z"
    assert astuple(read(session).summary)[:6] == (
        thread,
        str(path),
        "/work/shop",
        "main",
        began,
        began,
    )
    assert (texts(session), argv(session, "/work/shop")) == ([PROMPT, "make", REPLY], None)


def test_summary_of_a_record_in_this_file_is_an_auto_title(project):
    session = ClaudeSession(project).talk().tool_output("Output")
    own = {"type": "summary", "summary": "Coupon rounding", "leafUuid": session.leaf}
    foreign = {"type": "summary", "summary": "Another session", "leafUuid": str(uuid.uuid4())}

    def title():
        assert source_of(session).titles.read(handle(session)).title == read(session).summary.title
        return read(session).summary.title

    dialog = session.record(foreign).path.read_bytes()
    assert title() is None
    for data in (compact(own) + dialog, dialog + compact(own) + compact(foreign)):
        session.path.write_bytes(data)
        assert title() == Title("Coupon rounding", "auto")
    source_of(session).titles.write(handle(session), None, title())
    assert title() is None
    session.title("Newer")
    assert title() == Title("Newer", "auto")


def test_session_that_moved_is_in_its_new_folder(project):
    new = project / "sub"
    claude = ClaudeSession(project).talk().record({"type": "relocated", "relocatedCwd": str(new)})
    codex = CodexSession(project).talk().add("turn_context", cwd=str(new))
    qwen = QwenSession(project).talk()
    qwen.cwd = str(new)
    assert read(qwen.talk()).summary.cwd == str(project)
    move(qwen, QwenSession(new).path.with_name(qwen.path.name))
    in_worktree = QwenSession(new / ".qwen/worktrees/fix").talk()
    move(in_worktree, qwen.path.with_name(in_worktree.path.name))
    for session in (claude.talk(), codex, qwen, in_worktree):
        assert read(session).summary.cwd == str(new)


def test_command_for_another_folder(project, home):
    qwen, claude, codex, gemini = (start(project).talk() for start in WRITERS)
    assert argv(qwen, home) is None
    assert argv(claude, home) == ["claude", "--resume", claude.id]
    assert argv(codex, home) == ["codex", "resume", codex.id, "--cd", str(home)]
    assert argv(gemini, home) == ["gemini", "--session-file", str(gemini.path)]
    hashed = GeminiSession(project, hashed=True).talk()
    assert argv(hashed, project) == ["gemini", "--resume", hashed.id]


@pytest.mark.parametrize(
    ("file", "line"),
    [
        (".qwen/.env", "QWEN_RUNTIME_DIR=~/moved"),
        (".qwen/.env", 'export QWEN_RUNTIME_DIR="{}" # big disk'),
        (".env", "QWEN_HOME={}"),
    ],
)
def test_qwens_env_files_move_its_folder(project, home, file, line):
    QwenSession(project).talk()
    moved = QwenSession(project, base=home / "moved").talk()
    (home / file).write_text(f"\ufeffKEY=x\r\n{line.format(moved.base)}\r\n")
    assert list(summaries()) == [moved.path.name]


def test_other_homes_are_read_and_resumed(project, home):
    places = {
        "qwen": (QwenSession, "work/q", {"QWEN_HOME": "work/q"}),
        "claude": (ClaudeSession, "work/c", {"CLAUDE_CONFIG_DIR": "work/c"}),
        "codex": (CodexSession, "work/x", {"CODEX_HOME": "work/x"}),
        "gemini": (GeminiSession, "work/.gemini", {"GEMINI_CLI_HOME": "work"}),
    }
    for name, (start, base, variables) in places.items():
        session = start(project, base=home / base).talk()
        source = source_of(session, {name: [f"~/{base}"]})
        launch = source.launch(Handle(name, session.id, "", str(session.path), "/a"), "/a")
        assert launch.env == {key: str(home / value) for key, value in variables.items()}
    sandboxed = GeminiSession(project, base=home / ".cache/.gemini").talk()
    assert summaries()[sandboxed.path.name].cwd == str(project)


@pytest.mark.parametrize(
    ("start", "settings", "days"),
    [
        (ClaudeSession, {}, 30),
        (ClaudeSession, {"cleanupPeriodDays": 7}, 7),
        (ClaudeSession, {"cleanupPeriodDays": 10**9}, None),
        (GeminiSession, {}, 30),
        (GeminiSession, {"general": {"sessionRetention": {"maxAge": "2w"}}}, 14),
        (GeminiSession, {"general": {"sessionRetention": {"maxAge": "1h"}}}, None),
        (GeminiSession, {"general": {"sessionRetention": {"enabled": False}}}, None),
        (QwenSession, {"cleanupPeriodDays": 7}, None),
        (CodexSession, {}, None),
    ],
)
def test_expiry_follows_the_agents_setting(project, home, start, settings, days):
    session, last = start(project).talk(), "2026-01-01T00:00:00.000Z"
    source, moment = source_of(session), datetime.fromisoformat(last)
    os.utime(session.path, (moment.timestamp(),) * 2)
    source.expiry(handle(session), last)
    (home / "dotfile").write_text(f"// mine\n{json.dumps(settings)}")
    (session.base / "settings.json").symlink_to(home / "dotfile")
    expiry = source.expiry(handle(session), last)
    assert (expiry and datetime.fromisoformat(expiry)) == (days and moment + timedelta(days))


def test_files_and_what_keeps_them_from_the_next_clean_up(project):
    claude = ClaudeSession(project).talk().sidecar("Named")
    files = source_of(claude).files(handle(claude))
    assert files == [claude.path, claude.path.with_suffix("") / "custom-title.json"]
    for path in files:
        os.utime(path, (1e9, 1e9))
    source_of(claude).touch(handle(claude))
    assert min(path.stat().st_mtime for path in files) > 1e9

    old = {"lastUpdated": "2020-01-01T00:00:00.000Z"}
    lines = GeminiSession(project).talk().record({"$set": old})
    document = GeminiSession(project).talk().save_as_document(**old)
    for session in (lines, document):
        before = read(session)
        source_of(session).touch(handle(session))
        assert read(session)[:3] == before[:3]
    for metadata in (records(lines.path)[-1]["$set"], json.loads(document.path.read_text())):
        assert metadata["lastUpdated"] > old["lastUpdated"]
