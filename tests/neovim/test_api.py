import re

import pytest

from tests.support.checkout import CHECKOUT
from tests.support.client import EXCHANGE
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, fed_path, records, titles

pytestmark = pytest.mark.editors

HELP = (CHECKOUT / "doc" / "title-lsp.txt").read_text("utf-8")


def example(tag):
    return re.search(rf"\*title-lsp-{tag}\*\n.*?>lua\n(.*?)\n<", HELP, re.DOTALL)[1]


def test_the_chat_example_of_the_help_file(model, nvim):
    nvim.setup(settings=model.settings)
    nvim.lua("Chat = loadstring(...)()", example("chat-plugins"))
    nvim.lua("Chat.open('chat-1'); Chat.answered(...)", *(message["text"] for message in EXCHANGE))
    nvim.until(lambda: nvim.winbar("chat").strip() == TITLE)
    nvim.lua("Chat.rename('100%{1+1} mine')")
    nvim.until(lambda: nvim.winbar("chat").strip() == "100%{1+1} mine")
    nvim.command("TitleLsp rename By command")
    nvim.until(lambda: nvim.winbar("chat").strip() == "By command")

    model.holding = True
    nvim.lua("Chat.rename('--auto')")
    call = model.wait_for_call(2)
    nvim.command("bwipeout")
    assert call.hung_up.wait(60)
    assert titles(fed_path("chat-1"))[-1] == {"customTitle": "By command", "titleSource": "manual"}

    assert nvim.call("resume", sessionId="chat-1")["label"] == "By command"
    nvim.until(lambda: nvim.lua("Observed.lines('chat')") == [each["text"] for each in EXCHANGE])


def test_the_bare_client_example_of_the_help_file(project, launch):
    QwenSession(project).talk().title("Coupons")
    nvim = launch(with_plugin=False)
    nvim.lua(example("bare-client"))
    nvim.until(lambda: "Coupons" in nvim.messages())


def test_results_errors_and_the_event(project, nvim):
    nvim.lua("""vim.api.nvim_create_autocmd('User', {
        pattern = 'TitleLspTitleChanged', callback = function(event) Change = event.data end })""")
    turn = nvim.call("turn", sessionId="s1", messages=EXCHANGE)
    assert turn == {"sessionId": "s1", "titling": "no_fast_model"}
    named = {"sessionId": "s1", "title": "Mine", "titleSource": "manual", "held": False}
    assert named.items() <= nvim.call("rename", sessionId="s1", title="Mine").items()
    assert nvim.until(lambda: nvim.lua("Change")) == {**named, "agent": "editor"}
    [row] = nvim.call("list")["sessions"]
    assert (row["label"], row["cwd"]) == ("Mine", str(project))
    [found] = nvim.call("search", query="coupons")["sessions"]
    read = nvim.call("read", sessionId="s1", **{"from": found["matches"][0]["entry"]})
    assert read["messages"][0]["text"] == EXCHANGE[0]["text"]
    assert nvim.call("resume", sessionId="s1")["reason"] == "cannot_resume"
    assert nvim.call("close", sessionId="s1") == {"sessionId": "s1"}
    assert nvim.call("rename", sessionId="s2", title="Mine")["reason"] == "not_found"
    assert nvim.notices() == []

    nvim.lua("require('title-lsp').turn({ sessionId = 's1', messages = { print } })")
    nvim.notice("Cannot serialise")


def test_cancelling_a_turn_ends_its_title_after_the_reply(model, nvim):
    model.holding = True
    nvim.setup(settings=model.settings)
    assert nvim.call("turn", sessionId="s1", messages=EXCHANGE)["titling"] == "started"
    call = model.wait_for_call()
    nvim.lua("Cancel()")
    assert call.hung_up.wait(60)


def test_a_request_cancelled_before_the_server_is_up_is_never_sent(nvim):
    nvim.lua(
        "require('title-lsp').turn(..., function(err) Cancelled = err.reason end)()",
        {"sessionId": "s1", "messages": EXCHANGE},
    )
    assert nvim.until(lambda: nvim.lua("Cancelled")) == "cancelled"
    assert nvim.call("close", sessionId="s1")["reason"] == "not_found"


def test_turns_sent_just_before_quitting_are_stored_in_order(nvim):
    nvim.lua("""for number = 1, 5 do
        local message = { role = 'user', text = 'Message ' .. number }
        require('title-lsp').turn({ sessionId = 's1', messages = { message } })
    end""")
    nvim.quit()
    texts = [r["message"]["parts"][0]["text"] for r in records(fed_path()) if "message" in r]
    assert texts == [f"Message {number}" for number in range(1, 6)]
