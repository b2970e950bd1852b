---How chat plugins reopen the sessions that they recorded.
local M = {}

M.AGENT = "editor"
M.CODECOMPANION = "codecompanion-"

---@class title_lsp.Chat
---@field prefix string How the ids of its sessions start.
---@field resume fun(session: title_lsp.SessionRow)

---By the prefix of their ids.
---@type table<string, fun(session: title_lsp.SessionRow)>
local openers = {}

---@param chat title_lsp.Chat
function M.register(chat)
  vim.validate("prefix", chat.prefix, "string")
  vim.validate("resume", chat.resume, "function")
  openers[chat.prefix] = chat.resume
end

---@param session_id string
---@return fun(session: title_lsp.SessionRow)? opener That of the longest prefix.
function M.opener(session_id)
  if vim.startswith(session_id, M.CODECOMPANION) then
    -- This makes a lazy plugin manager load CodeCompanion, which registers our extension.
    pcall(require, "codecompanion")
  end
  for length = #session_id, 0, -1 do
    if openers[session_id:sub(1, length)] then
      return openers[session_id:sub(1, length)]
    end
  end
end

return M
