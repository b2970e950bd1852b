"""Which sentence a session is labelled with, and how it is quoted."""

import pytest

from title_lsp.handover import Origin, opening
from title_lsp.session import Entry, Message
from title_lsp.titling.builtin import guess_title
from title_lsp.titling.excerpt import excerpt_of
from title_lsp.titling.label import label_of, quote

QUEUE = "Build a retry queue for failed webhook deliveries"
FOLLOW_UPS = ["use exponential backoff", "cap it at five attempts", "log each webhook retry"]
CHORES = ["run the tests", "commit this and push", "please complete all remaining changes"]
STEPS = "## Outline\n\n" + "1. Run the setup script and parse its JSON for the branch name.\n" * 24


def turns(*requests, steps=0, reply="Done."):
    work = [*[Entry("command", "make")] * steps, Entry("assistant", reply)]
    return [entry for request in requests for entry in (Entry("user", request), *work)]


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        (
            "Can we unify the two ways that settings are parsed?",
            "Unify the two ways that settings are parsed",
        ),
        ("Hi Claude! Please add dark mode to the editor, thanks.", "Add dark mode to the editor"),
        ("ok there is no header on the invoice", "There is no header on the invoice"),
        ("why does the cache miss on Mondays?", "Why does the cache miss on Mondays?"),
        ("No results are shown for empty carts", "No results are shown for empty carts"),
        ("Let's not retry refunds automatically", "Let's not retry refunds automatically"),
        ("useEffect loops in `CartPage`", "useEffect loops in CartPage"),
        ("pass **kwargs on in pkg/__init__.py", "Pass **kwargs on in pkg/__init__.py"),
        ("split /home/me/shop/src/billing/invoice.py in two", "Split invoice.py in two"),
        ("review https://github.com/shop/api/pull/482?token=x", "Review pull/482"),
        ("[Image #1] /tmp/shots/a.png the footer overlaps", "The footer overlaps"),
        ("In the invoice form:\n- move the date up", "In the invoice form: move the date up"),
        ("你好，请帮我给订单列表加上分页功能。", "给订单列表加上分页功能"),
        ("ログイン画面のエラー表示を修正して。", "ログイン画面のエラー表示を修正して"),
        ("Привет! добавь пагинацию в список заказов", "Добавь пагинацию в список заказов"),
        ("Hallo, die Rechnung wird doppelt verschickt.", "Die Rechnung wird doppelt verschickt"),
        ("लॉगिन पेज ठीक करो", "लॉगिन पेज ठीक करो"),
        (
            "Migrate the billing worker from the nightly cron entry to a queue with unlimited runs",
            "Migrate the billing worker from the nightly cron entry to a queue…",
        ),
        ("run the tests", "Run the tests"),
        ("For the export script, can you fix the date parsing?", "Fix the date parsing"),
        ("1. 登录后跳转到首页；2. 保留邮箱", "登录后跳转到首页"),
        ("PATCH /api/carts/7 404 in 4s\nthe cart loses its coupon", "The cart loses its coupon"),
        ("# Fix the audit\n\nThe audit found holes in billing, search and login.", "Fix the audit"),
        ("cp -r themes/dark ~/.config/editor", "cp -r themes/dark ~/.config/editor"),
        ("docker镜像构建失败", "docker镜像构建失败"),
        ("'/tmp/Screenshot at 10.36 AM.png' the footer overlaps", "The footer overlaps"),
        ("given the notes could you redesign the cart page", "Redesign the cart page"),
        ("how can you tell that a coupon expired?", "How can you tell that a coupon expired?"),
        ("Scan the project to understand it. Paginate the orders.", "Paginate the orders"),
        ("# Plan: Context menus\n\nEach tree node in the editor needs a menu.", "Context menus"),
        ("/clear", "/clear"),
        ("???", "???"),
    ],
)
def test_a_label_quotes_the_request(typed, label):
    assert label_of(turns(typed)) == label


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
        f"/speckit.specify {QUEUE}",
        f"## Background\n\n{'We sell hats. ' * 90}\n\n## Task\n\n{QUEUE}\n\n{STEPS}",
        f"Implement the following plan:\n\n# Plan: {QUEUE}\n\n{STEPS}",
        f"```py\nsend(order)  # delivers one signed webhook\n```\n{QUEUE}",
        "2026-01-05 10:00 WARN webhook delivery timed out\n" * 900 + QUEUE,
    ],
)
def test_templates_code_and_logs_are_left_out(message):
    for text in message, message.replace("\n", "\r\n"):
        assert label_of(turns(text, reply="I'll run the setup script first.")) == QUEUE


def test_follow_ups_and_chores_never_change_the_label():
    entries = turns(QUEUE, steps=12) + turns(*FOLLOW_UPS, *CHORES, steps=3)
    assert {label_of(entries[:end]) for end in range(1, len(entries) + 1)} == {QUEUE}


@pytest.mark.parametrize(
    "first", ["hi", "/clear", "analyze this repo", "fix the typo in the README", "提交代码"]
)
def test_the_main_work_outweighs_the_opening(first):
    assert label_of(turns(first, steps=1) + turns(QUEUE, *FOLLOW_UPS, steps=9)) == QUEUE


@pytest.mark.parametrize(
    "requests",
    [
        ("Rename the avatar upload button", "Paginate the archived order list"),
        ("Benenne den Knopf für Profilbilder um", "Teile die lange Bestellliste in Seiten"),
        ("修改头像上传按钮的颜色", "给历史订单列表加上分页"),
    ],
)
def test_steps_count_as_work_also_after_a_go_ahead(requests):
    first, second = requests
    assert label_of(turns(first, steps=30) + turns(second)) == first
    assert label_of(turns(first, second) + turns("ok", steps=30)) == second


@pytest.mark.parametrize(
    "prompt",
    [
        f"You must stay in character as the developer agent.\n\n{STEPS}",
        f"The text that the user typed after the command is the feature.\n\n{STEPS}",
        f"## User Input\n\n```text\n\n```\n\n{STEPS}",
    ],
)
def test_after_only_a_saved_prompt_and_go_aheads_the_report_of_the_work_is_quoted(prompt):
    report = "Added tags to the trip cards"
    entries = turns(prompt, steps=2, reply="Hello. Choose from the menu.")
    entries += turns("y", steps=40, reply=f"All set. {report}.")
    assert label_of(entries) == report


def test_a_short_request_after_a_greeting_is_quoted():
    assert label_of(turns("hi", "show status line", reply="Ask away.")) == "Show status line"


@pytest.mark.parametrize("before", [1, 3, 6])
def test_a_long_stretch_of_later_work_outweighs_a_real_first_task(before):
    parts = ["timeouts", "signatures", "backoff", "limits", "alerts", "metrics", "logs", "order"]
    entries = turns("Add a dark theme to the settings page", steps=6, reply="Added a dark theme.")
    entries += turns(*(f"Darken the theme's {part} panel" for part in parts[:before]), steps=2)
    work = QUEUE, *(f"Handle webhook {part} in the retry queue" for part in parts * 2)
    entries += turns(*work, steps=9, reply="The webhook retry queue does that now.")
    assert "retry queue" in label_of(entries)


def test_of_two_sentences_the_one_that_the_session_stays_on_is_quoted():
    both = "Crop the profile avatar. Align the invoice footer."
    for subject in "profile avatar", "invoice footer":
        assert subject in label_of(turns(both, "yes", reply=f"The {subject} is done."))


def test_without_a_subject_from_the_user_an_error_or_the_reply_is_quoted():
    reply = "The invoice exporter reads a null total."
    assert label_of(turns("fix this", reply=reply)) == reply[:-1]
    assert label_of(turns("你好", reply="我在这个仓库里待命")) == "你好"
    assert label_of(turns("fix the cart", reply=reply)) == "Fix the cart"
    trace = 'Traceback (most recent call last):\n  File "a.py", line 3\nKeyError: coupon_code'
    assert label_of(turns(trace)) == "KeyError: coupon_code"


@pytest.mark.parametrize(
    "latest", ["Set up a Docker image for the worker", "Add a sitemap", "给订单列表加上分页功能"]
)
def test_only_latest_follows_a_move_to_other_work(latest):
    entries = turns(QUEUE, *FOLLOW_UPS, steps=5) + turns(latest, *CHORES * 5)
    dialog = [Message(*entry[:2]) for entry in entries if entry.message]
    assert quote(entries, latest=True) == guess_title(dialog, latest=True) == latest
    assert label_of(entries) == guess_title(dialog) == QUEUE


@pytest.mark.parametrize(
    ("last", "moved"),
    [
        ("Add a sitemap", True),
        ("Teile die lange Bestellliste in Seiten", True),
        ("I like the new format, but nothing gets printed", False),
    ],
)
def test_the_latest_work_is_a_new_request_and_not_a_comment(last, moved):
    reply = "Failed webhook deliveries go to the retry queue."
    entries = turns(QUEUE, steps=9, reply=reply) + turns(last, reply="Done." if moved else reply)
    assert quote(entries, latest=True) == (last if moved else QUEUE)


def test_a_session_with_no_request_has_a_label_but_no_title():
    assert label_of([]) == "Untitled session"
    assert guess_title([Message("assistant", "Welcome to the shop")]) is None


@pytest.mark.parametrize("title", ["Webhook retry queue", "Fix the tests", "ok. why v2.", "a-name"])
def test_a_continued_session_is_named_by_the_title_that_it_continues(title):
    brief = f"{opening(Origin('codex', 'a1', title))}\n\n{STEPS}"
    entries = turns(brief, reply="I have read the brief about webhooks.")
    assert label_of(entries) == quote(entries, latest=True) == title
    assert excerpt_of(entries).requests == [title]
    entries += turns("Add a sitemap to the shop", steps=20)
    assert (label_of(entries), quote(entries, latest=True)) == (title, "Add a sitemap to the shop")
