---Records CodeCompanion's chats as sessions, shows their titles, and reopens them.
local chats = require("title-lsp.chats")
local events = require("title-lsp.events")
local report = require("title-lsp.report")
local sessions = require("title-lsp.server.sessions")
local titles = require("title-lsp")

local M = {}

local ROLES = { user = "user", llm = "assistant" }
local PAGE = 1000

---@class title_lsp.Recording
---@field session title_lsp.SessionParams
---@field sent table<table, true> CodeCompanion's own message tables.
---@field last? table The message that was sent last.
---@field title? string The last that we gave the chat.

---By chat buffer.
---@type table<integer, title_lsp.Recording>
local recordings = {}

---@param buffer integer
---@return any chat
local function chat_in(buffer)
  return require("codecompanion").buf_get_chat(buffer)
end

---Not rules, attached files, tool output or the summary of a compacted chat.
---@param message table
---@return boolean
local function is_dialog(message)
  return ROLES[message.role] ~= nil
    and type(message.content) == "string"
    and message.content:find("%S") ~= nil
    and vim.tbl_get(message, "opts", "visible") ~= false
    and not message.context
    and not vim.tbl_get(message, "tools", "call_id")
    and vim.tbl_get(message, "_meta", "tag") ~= "compact_summary"
end

---@param buffer integer
---@param session_id string
---@return title_lsp.Recording
local function start_recording(buffer, session_id)
  recordings[buffer] = { session = { sessionId = session_id, agent = chats.AGENT }, sent = {} }
  sessions.bind(buffer, recordings[buffer].session)
  return recordings[buffer]
end

---@return string
local function new_id()
  return chats.CODECOMPANION .. vim.text.hexencode(assert(vim.uv.random(8))):lower()
end

---@param buffer integer
local function record(buffer)
  local chat = chat_in(buffer)
  -- An ACP agent keeps the session itself, and it would be listed twice.
  if not chat or chat.adapter.type == "acp" then
    return
  end
  local recording = recordings[buffer]
  local dialog = vim.tbl_filter(is_dialog, chat.messages)
  local new = vim.tbl_filter(function(message)
    return not (recording and recording.sent[message])
  end, dialog)
  if not new[1] then
    return
  end
  recording = recording or start_recording(buffer, new_id())

  local messages = {}
  for number, message in ipairs(new) do
    messages[number] = { role = ROLES[message.role], text = message.content }
    recording.sent[message] = true
  end
  -- Regenerating removes only the last reply, while compacting removes the earlier messages too.
  local last = recording.last
  if last and new[1].role == "llm" and #dialog > #new and not vim.list_contains(dialog, last) then
    messages[1].regenerated = true
  end
  recording.last = new[#new]

  titles.turn({ sessionId = recording.session.sessionId, messages = messages }, function(err)
    report.failure(err)
    -- After these errors the messages are surely not stored, so the next turn sends them again.
    if err and (err.reason == "no_server" or err.reason == "write_failed") then
      for _, message in ipairs(new) do
        recording.sent[message] = nil
      end
      recording.last = last
    end
  end)
end

---@param buffer integer
local function stop_recording(buffer)
  if recordings[buffer] then
    titles.close(recordings[buffer].session, function() end)
    recordings[buffer] = nil
  end
end

---@param buffer integer
---@param title? string
local function set_title(buffer, title)
  local chat = chat_in(buffer)
  chat:set_title(title or ("[CodeCompanion] %d"):format(buffer))
  chat.title, chat.ui.title = title, title
end

---@param change title_lsp.TitleChanged
local function show_title(change)
  for buffer, recording in pairs(recordings) do
    local chat = sessions.same(recording.session, change) and chat_in(buffer)
    -- Only a typed title replaces a name from CodeCompanion's own /rename.
    if chat and (chat.title == recording.title or change.titleSource == "manual") then
      recording.title = change.title
      set_title(buffer, change.title)
    end
  end
end

---@param session title_lsp.Name
---@return boolean found
local function go_to_chat(session)
  for buffer, recording in pairs(recordings) do
    if sessions.same(recording.session, session) and vim.api.nvim_buf_is_loaded(buffer) then
      require("codecompanion").restore(buffer)
      return true
    end
  end
  return false
end

---@param session title_lsp.SessionRow
---@param entries title_lsp.DialogMessage[]
local function open_chat(session, entries)
  local function as_message(entry)
    local role = entry.role == "user" and "user" or "llm"
    return { role = role, content = entry.text, opts = { visible = true }, _meta = { sent = true } }
  end
  local past = vim.tbl_map(as_message, entries)
  -- CodeCompanion takes the last message for the prompt that is being written.
  local messages = vim.list_extend(vim.list_slice(past), { { role = "user", content = "" } })
  local chat = require("codecompanion").chat({ messages = messages, auto_submit = false })
  if chat then
    local recording = start_recording(chat.bufnr, session.sessionId)
    for _, message in ipairs(past) do
      recording.sent[message] = true
    end
    recording.last, recording.title = past[#past], session.title
    set_title(chat.bufnr, session.title)
  end
end

---@param session title_lsp.SessionRow
local function reopen(session)
  local entries = {}
  local function read(cursor)
    local function on_page(page)
      vim.list_extend(entries, page.messages)
      if page.nextCursor then
        read(page.nextCursor)
      elseif not go_to_chat(session) then
        open_chat(session, entries)
      end
    end
    titles.read(
      sessions.params(session, { limit = PAGE, cursor = cursor }),
      report.or_else(on_page)
    )
  end
  if not go_to_chat(session) then
    read()
  end
end

function M.setup()
  titles.register_chat({ prefix = chats.CODECOMPANION, resume = reopen })
  local group = vim.api.nvim_create_augroup("title-lsp.codecompanion", {})
  local function on(event, listener)
    vim.api.nvim_create_autocmd("User", {
      group = group,
      pattern = "CodeCompanionChat" .. event,
      callback = function(fired)
        listener(fired.data.bufnr)
      end,
    })
  end
  on("Submitted", record)
  on("Done", record)
  on("Closed", stop_recording)
  on("Cleared", function(buffer)
    if recordings[buffer] then
      stop_recording(buffer)
      sessions.bind(buffer, nil)
      set_title(buffer, nil)
    end
  end)
  events.on("TitleChanged", show_title, group)
end

return M
