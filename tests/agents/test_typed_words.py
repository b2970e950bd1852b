"""A user's message has all that was typed, and nothing that a program wrote."""

import json

import pytest

from tests.agents.test_copilot import Copilot
from tests.agents.test_pi import Pi
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.qwen import PROMPT, REPLY, QwenSession
from tests.support.reading import read, texts
from tests.support.stores import stored

USER_INPUT = (
    "## User Input\r\n\r\n```text\r\n{}\r\n```\r\n\r\nYou **MUST** consider the user input. {}"
)
PROMPTS = {
    "Operation stopped by hook: Not on Fridays": [],
    "UserPromptSubmit operation blocked by hook:\n[check]: no": [],
    "SubagentStop hook feedback:\nGo on": [],
    "<bash-notification>\n<status>completed</status>\n</bash-notification>": [],
    "Fix it\n\n<current_datetime>2026-01-01T00:00:00Z</current_datetime>": ["Fix it"],
    "Why was the operation stopped by hook?": ["Why was the operation stopped by hook?"],
    USER_INPUT.format("Add ```js\nx\n``` too", "Outline"): ["Add ```js\nx\n``` too"],
    USER_INPUT.format("", "Run setup-plan.sh"): ["/speckit.plan"],
    "Generate a file named AGENTS.md that serves as a contributor guide for all": ["/init"],
    "Review the code changes against the base branch 'dev'. The merge base is": ["/review dev"],
    "<user-memory-input>Use tabs</user-memory-input>": ["# Use tabs"],
    "Implement the following plan:\n\n# Plan: Tax rules\n\nSteps": ["Tax rules"],
    "PLEASE IMPLEMENT THIS PLAN:\n# Tax rules\n\nSteps": ["Tax rules"],
    "Implement the following plan:\n1. Mine": ["Implement the following plan:\n1. Mine"],
}


def prompts(session):
    return [entry.text for entry in read(session).entries if entry.role == "user"]


def test_every_agent_gives_the_typed_words(project):
    sessions = [
        start(project) for start in (ClaudeSession, CodexSession, GeminiSession, QwenSession)
    ]
    copilot, pi = Copilot(prompt=""), Pi()
    for text in PROMPTS:
        for session in sessions:
            session.user(text)
        copilot.add("user.message", content=text)
        pi.say(text)
    for session in (*sessions, copilot, pi):
        assert prompts(session) == [typed for each in PROMPTS.values() for typed in each]


def test_accepted_plan_stays_searchable_as_a_reply(project):
    text = "Implement the following plan:\n\n# Tax\n\nSteps\n\n"
    text += "If you need specific details from before exiting plan mode, read x.jsonl"
    entries = read(ClaudeSession(project).user(text)).entries
    assert [entry[:2] for entry in entries] == [("user", "Tax"), ("assistant", "# Tax\n\nSteps")]
    assert prompts(CodexSession(project).talk().user("Implement the plan.")) == [PROMPT]


def test_claude_answers_and_their_notes(project):
    outcome = {"answers": {"Which?": "Redis"}, "annotations": {"Which?": {"notes": "Version 7"}}}
    session = (
        ClaudeSession(project).talk().result("Answered", is_error=False, toolUseResult=outcome)
    )
    session.result(
        "The user doesn't want to proceed. To tell you how, the user said:\n"
        'The user wants to clarify these questions.\n- "Port?"\n  Answer: 6380\n- "TLS?"'
    )
    assert prompts(session) == [PROMPT, "Redis\nVersion 7", "6380"]


@pytest.mark.parametrize("attached", [False, True])
def test_claude_prompt_typed_during_a_turn_counts_once(project, attached):
    session = ClaudeSession(project).talk()

    def queue(operation, **fields):
        session.record({"type": "queue-operation", "operation": operation, **fields})

    queue("enqueue", content="token-in-the-queue")
    assert "token-in" not in read(session).cursor
    queue("popAll")
    for text in ("/context", '{"task_id":"a1"}'):
        queue("enqueue", content=text)
        queue("remove")
    queue("enqueue", content="Also the tax")
    queue("enqueue", content="Next turn")
    queue("remove")
    if attached:
        session.add(
            type="attachment", attachment={"type": "queued_command", "prompt": "Also the tax"}
        )
    queue("dequeue")
    assert texts(session.user("Next turn")) == [PROMPT, REPLY, "Also the tax", "Next turn"]


def test_pi_answer_to_an_extensions_question():
    pi = Pi()
    for tool in ("ask_user", "read"):
        result = {"role": "toolResult", "toolName": tool, "content": "User selected: 2. Redis"}
        pi.add("message", message=result)
    assert prompts(pi) == ["Redis"]


@pytest.mark.parametrize(
    "before", ["", "Task: ", "Task: [Read from: a.md]\n\n", '<file name="t.md">\nTask: ']
)
def test_pi_subagent_is_not_listed_until_the_user_goes_on_in_it(before):
    pi = Pi()
    pi.say(PROMPT)
    pi.say(f"{before}You are a delegated subagent running from a fork of the parent session.")
    assert (read(pi).summary.session_id, read(pi).summary.skipped) == (None, "a subagent's run")
    pi.say("Thanks, now the tax")
    assert read(pi).summary.session_id


@pytest.mark.parametrize(
    ("text", "is_title"),
    [
        ("Invalid API key · Please run /login", False),
        ('API Error: 401 {"type":"error"}', False),
        ("<command-name>/clear</command-name>", False),
        ("Untitled", False),
        ("Invalid API key handling", True),
    ],
)
def test_placeholder_is_not_an_auto_title(project, text, is_title):
    for start in (ClaudeSession, GeminiSession):
        assert bool(read(start(project).talk().title(text)).summary.title) is is_title
    assert read(ClaudeSession(project).talk().manual_title(text)).summary.title.text == text


@pytest.mark.parametrize("summary", ["I n...", "I need a cart"])
def test_copilot_summary_that_is_the_start_of_the_prompt(summary):
    assert read(Copilot(f"summary: {summary}\n", "I need a cart\nwith tax")).summary.title is None


def test_older_and_damaged_documents_are_listed(home, project):
    (folder := home / ".copilot/history-session-state").mkdir(parents=True)
    said = [{"role": "user", "content": PROMPT}, {"role": "tool", "content": "HIDDEN"}]
    (folder / "session_s1_1.json").write_text(json.dumps({"sessionId": "s1", "chatMessages": said}))
    assert stored("copilot")["s1"].said == [("user", PROMPT)]

    gemini = GeminiSession(project).talk().save_as_document()
    gemini.path.write_text(gemini.path.read_text() + "\n  ]\n}")
    assert texts(gemini) == [PROMPT, REPLY]
