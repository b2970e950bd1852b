"""The shipped extension, in the real CodeCompanion."""

import pytest

from tests.support.model import TITLE, Reply

pytestmark = pytest.mark.editors

SETUP = """
local url = ...
local function scripted()
  return require('codecompanion.adapters').extend('openai_compatible', {
    env = { url = url, chat_url = '/chat/completions', api_key = 'dummy' },
    opts = { stream = false },
    schema = { model = { default = 'chatty', choices = { 'chatty' } } },
  })
end
require('codecompanion').setup({
  adapters = { http = { scripted = scripted } },
  interactions = { chat = { adapter = 'scripted' }, background = { adapter = 'scripted' } },
  extensions = { title_lsp = {} },
})
vim.api.nvim_create_autocmd('User', {
  pattern = 'CodeCompanionChatDone', callback = function() Done = true end })
"""


def test_a_chat_is_titled_regenerated_reopened_and_cleared(
    project, model, other_model, launch, programs
):
    (project / "AGENTS.md").write_text("A rule, which is no dialog.")
    nvim = launch(programs, plugins=["plenary.nvim", "codecompanion.nvim"])
    nvim.setup(settings=model.settings)
    nvim.lua(SETUP, other_model.url)

    def chat(keys, reply):
        message = {"role": "assistant", "content": reply}
        other_model.script = [Reply({"choices": [{"message": message, "finish_reason": "stop"}]})]
        nvim.lua("Done = false")
        nvim.keys(keys)
        nvim.until(lambda: nvim.lua("Done"))

    def dialog(session_id):
        messages = nvim.call("read", sessionId=session_id).get("messages", [])
        return [message["text"] for message in messages]

    def until_stored(session_id, *texts):
        nvim.until(lambda: dialog(session_id) == list(texts))

    nvim.command("CodeCompanionChat")
    chat("GAWhy is the coupon total off?<Esc><CR>", "Herons.")
    first = nvim.lua("vim.b.title_lsp_session")
    nvim.until(lambda: nvim.lua("require('codecompanion').buf_get_chat(0).title") == TITLE)
    chat("gr", "Rounding.")
    until_stored(first, "Why is the coupon total off?", "Rounding.")

    nvim.keys("gx")
    chat("GAAnd the sitemap?<Esc><CR>", "Stale.")
    second = nvim.lua("vim.b.title_lsp_session")
    until_stored(second, "And the sitemap?", "Stale.")
    nvim.lua("require('codecompanion').buf_get_chat(0):close()")

    nvim.call("rename", sessionId=first, title="Cents")
    assert [row["sessionId"] for row in nvim.call("search", query="sitemap")["sessions"]] == [
        second
    ]
    nvim.open_on("Cents")
    nvim.keys("o")
    nvim.until(lambda: "Rounding." in nvim.lua("Observed.lines('codecompanion')"))
    assert nvim.lua("require('codecompanion').buf_get_chat(0).title") == "Cents"
    chat("GAWhere?<Esc><CR>", "In cart.py.")
    sent = [message["content"] for message in other_model.calls[-1].body["messages"]]
    earlier = ["Why is the coupon total off?", "Rounding.", "Where?"]
    assert [text for text in sent if text in earlier] == earlier
    until_stored(first, *earlier, "In cart.py.")
    assert nvim.call("list")["total"] == 2
    assert nvim.notices("error") == []
