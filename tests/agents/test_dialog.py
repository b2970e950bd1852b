"""What counts as said, in the four agents. Each file is also read as it grew, line by line."""

import json

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import AFTER_SUMMARY, GeminiSession
from tests.support.qwen import PROMPT, REPLY, QwenSession, records
from tests.support.reading import read, texts

WRITERS = [QwenSession, ClaudeSession, CodexSession, GeminiSession]
TRIAGE = "/triage the export drops rows"
STDOUT = "<local-command-stdout>Done</local-command-stdout>"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def response(name, **fields):
    return [{"functionResponse": {"name": name, "response": fields}}]


def test_claudes_commands_count_if_they_reach_the_model(project):
    session = ClaudeSession(project).command("/model", "opus").user(STDOUT).command("/clear")
    assert read(session).summary.skipped == "no prompt"
    session.command("/triage", "the export drops rows").user("TEMPLATE", isMeta=True).assistant()
    session.command("/plan", "a faster export").user(STDOUT).assistant("Planned")
    session.command("/compact").user(STDOUT).assistant("Going on")
    session.command("/effort", "low").user(STDOUT).user("Typed")
    session.user(
        '<command-message>The "pdf" skill is loading</command-message>'
        "<command-name>pdf</command-name>"
    )
    session.assistant("Loaded")
    session.user("<command-message>init</command-message>\n<command-name>/init</command-name>")
    said = [
        TRIAGE,
        REPLY,
        "/plan a faster export",
        "Planned",
        "Going on",
        "Typed",
        "Loaded",
        "/init",
    ]
    assert texts(session) == said
    assert read(session).summary.skipped is None


@pytest.mark.parametrize("says_if_sent", [True, False])
def test_qwens_commands_stand_for_their_templates(project, says_if_sent):
    def sent(value):
        return {"sentToModel": value} if says_if_sent else {}

    session = QwenSession(project).command(TRIAGE, **sent(True)).talk("TEMPLATE")
    session.command("/approval-mode yolo", **sent(False)).user("Go on in yolo mode")
    session.command("/init", **sent(True)).user("TEMPLATE")
    session.command("/unheard-of", **sent(False))
    session.time = "2999-01-01T00:00:00.000Z"
    assert texts(session.user("Typed")) == [TRIAGE, REPLY, "Go on in yolo mode", "/init", "Typed"]


def test_geminis_commands_hints_and_retries(project):
    session = GeminiSession(project).user("/about")
    for typed in ("/kit:plan build an expense bot", "/init"):
        session.user("TEMPLATE", displayContent=[{"text": typed}])
    session.user("System: Please continue.", displayContent=[{"text": "/init"}])
    session.user("/tmp is full").user(
        "User steering update:\n<user_input>\nUse tabs\n</user_input>\nHIDDEN"
    )
    assert texts(session) == ["/kit:plan build an expense bot", "/init", "/tmp is full", "Use tabs"]


def test_words_that_claude_keeps_with_a_tools_result(project):
    session = ClaudeSession(project).result(REFUSED)
    session.result(f"{REFUSED} To tell you how to proceed, the user said:\nUse pnpm\nnot npm")
    session.result("HIDDEN", {"type": "text", "text": "And the docs"}, is_error=False)
    session.result("HIDDEN", {"type": "text", "text": "Tool loaded."}, is_error=False)
    session.result("A log in which the user said:\nHIDDEN", is_error=False)
    answered = {"questions": [{"question": "Which?"}], "answers": {"Which?": "Only the invoices"}}
    session.result("HIDDEN", is_error=False, toolUseResult=answered)
    said = ["Use pnpm\nnot npm", "And the docs", "Only the invoices"]
    assert [entry[:2] for entry in read(session).entries] == [("user", text) for text in said]


def test_answers_to_questions_are_the_users(project):
    words = "Only the invoices"
    qwen, gemini = QwenSession(project), GeminiSession(project)
    answered = f"User has provided the following answers:\n\n{words}"
    qwen.add("tool_result", message={"parts": response("ask_user_question", output=answered)})
    asked = response("ask_user", output=json.dumps({"answers": {"0": words}}))
    refused = response("exit_plan_mode", output=f"Plan rejected. User feedback: {words}")
    gemini.add("gemini", "", toolCalls=[{"result": asked}, {"result": refused}])
    codex = CodexSession(project).user(words)
    output = json.dumps({"answers": {"scope": {"answers": [words]}}})
    codex.add("response_item", type="function_call_output", output=output)
    tag, reply = "send_user_message_question_reply", [{"question": "Which?", "answer": words}]
    codex.user(f"<{tag}>\n{json.dumps(reply)}\n</{tag}>")
    for session, count in ((qwen, 1), (gemini, 2), (codex, 3)):
        assert [entry[:2] for entry in read(session).entries] == [("user", words)] * count


def test_codexs_goal_and_plan(project):
    session = CodexSession(project, legacy=True).talk()
    for _ in range(2):
        session.add("event_msg", type="thread_goal_updated", goal={"objective": "Ship it"})
    session.add("event_msg", type="item_completed", item={"type": "Plan", "text": "1. Test"})
    assert texts(session) == [PROMPT, REPLY, "/goal Ship it", "1. Test"]


def test_signed_reply_is_shown(project):
    parts = [{"text": "HIDDEN", "thought": True}, {"text": REPLY, "thoughtSignature": "c2ln"}]
    gemini = GeminiSession(project).talk()
    gemini.record({"$patch": {"id": gemini.messages[-1]["id"], "content": parts}})
    qwen = QwenSession(project).user().add("assistant", message={"parts": parts})
    assert texts(gemini) == texts(qwen) == [PROMPT, REPLY]


@pytest.mark.parametrize("start", WRITERS)
def test_injected_text_goes_and_a_paste_stays(project, start):
    session = start(project)
    for injected in (
        '<teammate-message teammate_id="a" summary="1 < 2">HIDDEN</teammate-message>',
        "Another Claude session sent a message:\n<agent-message>HIDDEN</agent-message>\nHIDDEN",
        "<task-notification>HIDDEN</task-notification>\nFull transcript available at: /HIDDEN",
        '<channel source="chat">HIDDEN</channel>',
        "This session is being continued from a previous conversation that ran out of HIDDEN",
        "<heartbeat>HIDDEN</heartbeat>",
    ):
        session.user(injected)
    paste = "Traceback\n<tick>kept</tick>"
    session.user(f'Why?\n<pasted_content id="e349">\n{paste}\n</pasted_content id="e349">\nFix it')
    session.user('<in-app-browser-context source="ui">HIDDEN</in-app-browser-context>\nRedder')
    session.user("<channel>\n<title>My feed</title>")
    assert texts(session) == [
        f"Why?\n{paste}\nFix it",
        "Redder",
        "<channel>\n<title>My feed</title>",
    ]


def test_text_above_the_request_is_context_only_in_codex(project):
    text = "# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request:\nRedder"
    assert texts(CodexSession(project).user(text)) == ["Redder"]
    assert texts(ClaudeSession(project).user(text)) == [text]


@pytest.mark.parametrize("start", [ClaudeSession, QwenSession])
def test_rewind_drops_the_turns_that_the_last_prompt_does_not_follow(project, start):
    session = start(project).talk()
    fork = session.leaf
    branch = session.talk("Undone", "Undone").talk("Later", "Later").leaf
    session.leaf = fork
    assert texts(session.talk("Instead", "Fine")) == [PROMPT, REPLY, "Instead", "Fine"]
    session.leaf = branch
    assert texts(session.user("Back")) == [
        PROMPT,
        REPLY,
        "Undone",
        "Undone",
        "Later",
        "Later",
        "Back",
    ]
    session.leaf = None
    if start is QwenSession:
        session.add("system", subtype="rewind")
    assert texts(session.user("Afresh")) == ["Afresh"]


def test_undo_with_no_new_prompt_keeps_the_time_and_the_title(project):
    qwen, claude = QwenSession(project).talk(), ClaudeSession(project).talk()
    codex, gemini = CodexSession(project, legacy=True).talk(), GeminiSession(project).talk()
    sessions, forks = (qwen, claude, codex, gemini), (qwen.leaf, claude.leaf)
    before = [read(s.title("Named").talk("Undone", "Undone")).summary for s in sessions]
    qwen.leaf = forks[0]
    qwen.add("system", subtype="rewind")
    claude.record({"type": "last-prompt", "leafUuid": forks[1], "explicit": True})
    codex.add("event_msg", type="thread_rolled_back", num_turns=1)
    gemini.record({"$rewindTo": gemini.messages[2]["id"]})
    assert [read(session).summary for session in sessions] == before
    assert [texts(session) for session in sessions] == [[PROMPT, REPLY]] * 4


def test_codex_rolls_back_whole_turns(project):
    session = CodexSession(project, legacy=True).talk().talk("Undone", "Undone")
    session.add("event_msg", type="task_started").talk("Undone", "Undone").talk("Steered", "Undone")
    session.add("event_msg", type="task_complete")
    session.add("event_msg", type="thread_rolled_back", num_turns=2).talk("Instead", "Fine")
    assert texts(session) == [PROMPT, REPLY, "Instead", "Fine"]
    session.add("event_msg", type="thread_rolled_back", num_turns=9)
    assert texts(session.user("Afresh")) == ["Afresh"]


def test_forks_that_are_no_rewind_lose_nothing(project):
    session = ClaudeSession(project).user("Caveat: The messages below", isMeta=True)
    caveat = session.leaf
    session.command("/cost").talk()
    call = session.leaf
    session.assistant("In parallel").user("Subagent", isSidechain=True)
    session.leaf = call
    session.tool_output("Output").talk("Second", "Done")
    session.leaf = caveat
    session.command("/cost").talk("Third", "Done").command("clear")
    session.leaf = None
    session.user("After the clear")
    session.leaf = "a record that was lost"
    said = [
        PROMPT,
        REPLY,
        "In parallel",
        "Second",
        "Done",
        "Third",
        "Done",
        "After the clear",
        "Last",
    ]
    assert texts(session.user("Last")) == said


@pytest.mark.parametrize("new_time", [None, "2999-01-01T00:00:00.000Z"])
def test_records_that_claude_repeats_after_a_compaction_count_once(project, new_time):
    session = ClaudeSession(project).talk()
    early = session.leaf
    before = read(session.talk("Second", "Done")).summary
    old, session.leaf = records(session.path)[1:], None
    session.add(type="system", subtype="compact_boundary").user("HIDDEN", isCompactSummary=True)
    for record in old[:2]:
        timestamp = new_time or record["timestamp"]
        session.record({**record, "parentUuid": session.leaf, "timestamp": timestamp})
        session.leaf = record["uuid"]
    assert read(session).summary.updated_at == (new_time or before.updated_at)
    session.leaf = early
    assert texts(session.user("Third")) == [PROMPT, REPLY, "Second", "Done", "Third"]


def test_gemini_keeps_the_turns_of_a_compression_that_replaces_all(project):
    session = GeminiSession(project).talk().talk("Go on", "Done")
    said = [("user", "HIDDEN"), ("gemini", AFTER_SUMMARY), ("user", "Go on"), ("gemini", "Done")]
    listed = [{"id": str(n), "type": kind, "content": text} for n, (kind, text) in enumerate(said)]
    assert texts(session.record({"$set": {"messages": listed}})) == [PROMPT, REPLY, "Go on", "Done"]
    context = {"id": "context", "type": "user", "content": "<session_context></session_context>"}
    assert texts(session.record({"$set": {"messages": [context]}}))[:2] == [PROMPT, REPLY]
