"""Which of a session's requests it is named for, by its label, its titles and its excerpts."""

import pytest

from title_lsp.session import Message
from title_lsp.titling.gist import builtin_title, gist_of, label_of

QUEUE = "Build a retry queue for failed webhook deliveries"
QUEUE_TITLE = "Build retry queue for failed webhook deliveries"
FOLLOW_UPS = [
    "use exponential backoff",
    "cap it at five attempts",
    "store the attempts in Postgres",
    "add a dead letter table",
]
ENDING = ["run the tests", "commit this", "please complete all remaining changes"]
STEPS = "## Outline\n\n" + "1. Run the setup script and parse its JSON for the branch name.\n" * 24
SECRET = "Zq7xKp2mVw9LtR4"


def session(*requests, replies=("Done.",)):
    return [
        message
        for request in requests
        for message in (Message("user", request), *(Message("assistant", r) for r in replies))
    ]


def names(dialog):
    """The label, title-all's title and that of --auto."""
    return {label_of(dialog[:60]), *(builtin_title(dialog, latest=each) for each in (False, True))}


def asked(dialog, *, latest=False):
    return [text for role, text in gist_of(dialog, latest=latest).dialog if role == "user"]


@pytest.mark.parametrize("replies", [["Done."], ["Let me read the code.", *["Editing."] * 9]])
def test_follow_ups_and_chores_leave_the_subject(replies):
    dialog = session(QUEUE, *FOLLOW_UPS, *ENDING, replies=replies)
    assert names(dialog) == {QUEUE_TITLE}
    assert asked(dialog) == asked(dialog, latest=True) == [QUEUE, *FOLLOW_UPS]


@pytest.mark.parametrize(
    "chore",
    [
        *ENDING,
        "hi",
        "yes, go ahead with option 2",
        "/clear",
        "/model opus",
        "/compact keep the schema notes",
        "/git:commit",
        "!git status --short",
        "git pull origin develop",
        "Commit with the message 'tidy the billing worker'",
        "great, now push to origin and open a PR",
        "open a pull request against develop",
        "can you run the integration tests for the billing worker?",
        "bump the version to 2.4.0",
        "restart the dev server",
        "run ruff and fix what it finds",
        "read CLAUDE.md first",
        "[Request interrupted by user]",
        "<task-notification>The docs crawler has finished</task-notification>",
        "## Context\n\nOn branch billing-worker\n\n## Your task\n\nCreate a single git commit.",
        "提交代码",
        "跑一下测试",
    ],
)
def test_a_chore_at_either_end_names_nothing(chore):
    dialog = session(chore, QUEUE, *[chore] * 15)
    assert names(dialog) == {QUEUE_TITLE}
    assert asked(dialog) == asked(dialog, latest=True) == [QUEUE]


@pytest.mark.parametrize(
    "aside",
    [
        "btw what is the difference between a mutex and a semaphore?",
        "which Python release added tomllib?",
        "Unrelated: how do I exit vim?",
        "the office wifi is on channel six?",
        "互斥锁和信号量有什么区别",
    ],
)
def test_a_passing_question_at_either_end_names_nothing(aside):
    assert names(session(aside, QUEUE, *FOLLOW_UPS, aside)) == {QUEUE_TITLE}
    assert asked(session(QUEUE, aside), latest=True) == [QUEUE]


@pytest.mark.parametrize(
    "message",
    [
        f"---\ndescription: Write a spec\n---\n\n## User Input\n\n```text\n{QUEUE}\n```\n\n{STEPS}",
        f"# Specify\n\n{STEPS}\n## User request\n\n{QUEUE}\n\n{STEPS}",
        f"# Fix an issue\n\n{STEPS}\nARGUMENTS: {QUEUE}",
        f"Follow the steps.\n\n**User input:** {QUEUE}\n\n{STEPS}",
        f"# Context from my IDE setup:\n\n- cart.py\n\n## My request for Codex:\n{QUEUE}",
        f"{STEPS}<user_query>\n{QUEUE}\n</user_query>",
        f"<system-reminder>Use the todo list</system-reminder>\n[Image #1] {QUEUE}",
        f"You are a senior platform engineer. {QUEUE}",
    ],
)
def test_a_wrapped_request_is_named_for_the_users_words(message):
    for text in message, message.replace("\n", "\r\n"):
        dialog = session(text, replies=["I'll run the setup script first."])
        assert names(dialog) == {QUEUE_TITLE}
        assert asked(dialog) == [QUEUE]


@pytest.mark.parametrize(
    ("requests", "title"),
    [
        ([f"/speckit.specify {QUEUE}"], QUEUE_TITLE),
        ([f"commit this, then {QUEUE.lower()}"], QUEUE_TITLE),
        ([f"## User Input\n\n```text\n$ARGUMENTS\n```\n\n{STEPS}", QUEUE], QUEUE_TITLE),
        (
            [f"## Background\n\n{'We sell hats. ' * 90}\n\n## Task\n\n{QUEUE}\n\n{STEPS}"],
            QUEUE_TITLE,
        ),
        (
            [f"Implement the following plan:\n\n# Plan: Tree View for Context Tab\n\n{STEPS}"],
            "Tree view for context tab",
        ),
        (
            [f"Translate this guide into French:\n\n# Setup\n\n{STEPS}"],
            "Translate guide into French",
        ),
        (["/fix-issue 4821", "commit this"], "Fix issue 4821"),
        (["/clear", "/security-review"], "Help with security review"),
        (["can you resolve the merge conflict?", "thanks"], "Resolve merge conflict"),
        (["Push notifications fail on Android"], "Push notifications fail on Android"),
        (["run the tests"], "Run the tests"),
        (["/specify let shoppers save carts for later"], "Let shoppers save carts for later"),
        (["merge these two CSV parsers", "thanks"], "Merge two CSV parsers"),
    ],
)
def test_commands_plans_and_look_alikes(requests, title):
    assert names(session(*requests)) == {title}


@pytest.mark.parametrize("first", ["merge these two CSV parsers", "/login page hangs on Safari"])
def test_work_that_starts_like_a_chore_is_work(first):
    assert asked(session(first, QUEUE))[0] == first


HOOKS = "Create hooks:\nuseCart\nuseOrders\n\nEach must fetch its own data."
HOOKS_REPLY = "Reading the store before writing useCart and useOrders."


@pytest.mark.parametrize(
    ("request_", "reply", "title"),
    [
        (HOOKS, HOOKS_REPLY, "Create the hooks: useCart, useOrders"),
        (
            "Build a tool for my Mac. It is for emails, as my emails read badly.",
            "A Mac tool it is. Where do you write your emails?",
            "Build tool for Mac: emails",
        ),
        (
            "fix the login bug",
            "The session cookie had no path. I gave the session cookie one.",
            "Fix login bug: session cookie",
        ),
        (
            "Add a retry to the refund webhook. I have a meeting at noon.",
            "The refund webhook now has a retry.",
            "Add retry to refund webhook",
        ),
        ("fix the cart", "Each line is rounded before the discount.", "Fix the cart"),
        (
            "SHOP-12: fix the login bug",
            "The session cookie had no path. I gave the session cookie one.",
            "Fix login bug (SHOP-12)",
        ),
    ],
    ids=["names", "next sentence", "reply", "aside", "said once", "ticket"],
)
def test_a_title_gains_the_telling_words_that_its_clause_lacks(request_, reply, title):
    assert names(session(request_, replies=[reply])) == {title}


def test_keywords_keep_a_title_short_and_free_of_secrets():
    hooks = ["useCart", "useOrders", "useStock", "usePrices", "useRefunds", "useLabels"]
    text = "Create hooks:\n" + "\n".join([SECRET, *hooks])
    (title,) = names(session(text, replies=[", ".join([SECRET, *hooks])]))
    assert title.startswith("Create the hooks: use")
    assert len(title.split()) <= 7
    assert len(title) <= 64


def test_a_templates_reply_does_not_outweigh_the_users_words():
    message = f"## User Input\n\n```text\nphoto albums grouped by date\n```\n\n{STEPS}"
    dialog = session(message, replies=["I'll create the feature specification."])
    assert names(dialog) == {"Photo albums grouped by date"}


def test_tidying_up_does_not_become_the_latest_work():
    dialog = session(QUEUE, "fix the merge conflicts", "remove the debug prints")
    assert names(dialog) == {QUEUE_TITLE}


def test_a_chore_is_the_subject_if_the_rest_only_adjusts_it():
    assert label_of(session("write unit tests", "use pytest fixtures")) == "Write unit tests"
    assert label_of(session("fix the lint errors", QUEUE)) == QUEUE_TITLE


def test_a_vague_request_takes_its_subject_from_the_reply():
    dialog = session("fix this", replies=["I'll fix the null pointer in the invoice exporter."])
    assert names(dialog + session("commit")) == {"Fix null pointer in invoice exporter"}
    assert "null pointer" in gist_of(dialog, latest=False).excerpt


@pytest.mark.parametrize(
    ("requests", "title"),
    [
        (["Now set up a Docker image for the worker"], "Set up Docker image for worker"),
        (["Add dark mode to the settings page"], "Add dark mode to settings page"),
        (["the avatar upload doesn't work", "it fails on Safari"], "Fix avatar upload not working"),
        (["add a sitemap", "leave drafts out of the sitemap"], "Add the sitemap"),
        (["Unrelated: translate the webhook guide"], "Translate webhook guide"),
        (["给订单列表加上分页功能"], "为订单列表加上分页功能"),
        (["explain the CDN cache rules", "which cache rule wins?"], "Explain CDN cache rules"),
    ],
)
def test_only_auto_follows_a_move_to_other_work(requests, title):
    dialog = session(QUEUE, *FOLLOW_UPS, *requests, *ENDING)
    assert builtin_title(dialog, latest=True) == title
    assert asked(dialog, latest=True) == requests
    assert label_of(dialog) == builtin_title(dialog, latest=False) == QUEUE_TITLE
    assert asked(dialog)[0] == QUEUE


def test_a_title_is_the_label_that_the_index_makes_from_its_cut_messages():
    text = f"{QUEUE}\n{'a line of the log' * 3000}\nand make the delays grow"
    whole = session(text, *(f"Add widget {number}" for number in range(300)))
    opening = [Message("user", f"{text[:6000]}\n{text[-2000:]}"), *whole[1:60]]
    assert label_of(opening) == builtin_title(whole, latest=False) == QUEUE_TITLE


def test_a_session_with_no_request_still_has_a_label():
    assert label_of(session("???")) == "???"
    assert label_of([]) == "Untitled session"
    assert label_of(session("/clear")) == "/clear"


@pytest.mark.parametrize(
    "message",
    [SECRET, f"try {SECRET}", f"/login {SECRET}", f"Plan:\n# Rotate {SECRET}\n", f"登录用{SECRET}"],
)
def test_a_random_string_is_neither_sent_nor_shown(message):
    dialog = session(message, replies=[f"I'll log in with {SECRET} today."])
    shown = [*names(dialog), *(gist_of(dialog, latest=each).excerpt for each in (False, True))]
    assert "kp2m" not in str(shown).lower()


@pytest.mark.parametrize("unit", ["a", "ok ", "commit, ", "# A\n", "<a-b>", "/a ", "[Image ", "把"])
def test_floods_of_one_pattern_finish(unit):
    for length in 6900, 200_000:
        dialog = session(QUEUE, *[f"/x {unit * (length // len(unit))}", unit * 2000] * 2)
        assert builtin_title(dialog, latest=False) == QUEUE_TITLE
        assert all(len(gist_of(dialog, latest=each).excerpt) <= 1000 for each in (False, True))


TOUR = "I'll explore the storefront's Django modules."


@pytest.mark.parametrize(
    "look", ["analyze this repo", "Hi! Can you scan all the folders? No rush", "分析一下这个项目"]
)
def test_a_look_around_gives_way_to_the_task_that_follows(look):
    dialog = session(look, replies=[TOUR]) + session(QUEUE, *FOLLOW_UPS)
    assert names(dialog) == {QUEUE_TITLE}
    assert asked(dialog)[0] == QUEUE


def test_a_look_is_the_subject_if_it_names_something_or_nothing_follows():
    alone = session("analyze this repo", "thanks", replies=[TOUR])
    assert label_of(alone) == "Explore storefront's Django modules"
    assert label_of(session("review the payment gateway", QUEUE)) == "Review payment gateway"
    pasted = "review this\n```\ndef invoice_total(lines):\n    return sum(lines)\n```"
    assert "invoice_total" in label_of(session(pasted, QUEUE))


@pytest.mark.parametrize(
    ("request_", "reply", "title"),
    [
        ("review 482", "## PR #482 — Cache the tax rates\n\nLooks fine.", "Cache tax rates"),
        ("start on task 17", 'Task #17 "Paginate the order list" is open.', "Paginate order list"),
        ("do SHOP-12", "**SHOP-12: Cache the tax rates**", "Cache tax rates (SHOP-12)"),
        ("fix the coupon rounding in 482", "PR 482: Cache the tax rates", "Fix coupon rounding"),
    ],
)
def test_a_bare_ticket_is_named_by_the_heading_that_the_reply_quotes(request_, reply, title):
    assert label_of(session(request_, replies=[reply])).startswith(title)


@pytest.mark.parametrize(
    ("later", "title"),
    [
        (
            ["the invoice footer is cut off", "put the invoice footer on each page"],
            "invoice footer",
        ),
        (["the profile avatar is blurry", "crop the profile avatar"], "profile avatar"),
    ],
)
def test_of_two_requests_in_a_message_the_one_that_the_session_stays_on_is_named(later, title):
    dialog = session("Update the profile avatar, update the invoice footer", *later)
    assert label_of(dialog) == builtin_title(dialog, latest=False) == f"Update {title}"


def test_a_word_said_once_is_a_keyword_only_if_it_is_an_identifier():
    assert names(session("Add a sitemap generator, as agreed at the standup")) == {
        "Add sitemap generator"
    }
    assert names(session(HOOKS)) == {"Create the hooks: useCart, useOrders"}


def test_turns_past_the_opening_do_not_change_a_title():
    first = "Update the profile avatar, update the invoice footer"
    whole = session(*["hi"] * 14, first, *["crop the invoice footer"] * 9, replies=["a", "b", "c"])
    assert label_of(whole[:60]) == builtin_title(whole, latest=False)
