---A session in a read-only buffer.
local Transcript = require("title-lsp.reader.transcript")
local keys = require("title-lsp.ui.keys")
local scratch = require("title-lsp.ui.scratch")
local session_actions = require("title-lsp.actions")
local sessions = require("title-lsp.server.sessions")
local undo = require("title-lsp.actions.changes")
local windows = require("title-lsp.ui.windows")

local M = {}

local FILETYPE = "title-lsp-preview"
local SHORTEST_FOLD = 4

---@param session title_lsp.Session
---@return integer buffer
local function buffer_for(session)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if
      vim.bo[buffer].filetype == FILETYPE and sessions.same(sessions.of_buffer(buffer), session)
    then
      return buffer
    end
  end
  return scratch.create(("title-lsp://%s/%s"):format(session.agent, session.sessionId))
end

---@param window integer
local function fold_steps(window)
  local options = vim.wo[window][0]
  options.foldexpr = "v:lua.require'title-lsp.reader.transcript'.fold_level()"
  options.foldtext = "v:lua.require'title-lsp.reader.transcript'.fold_text()"
  options.foldmethod, options.foldminlines = "expr", SHORTEST_FOLD - 1
  options.foldenable, options.foldlevel = true, 0
end

---@param session title_lsp.Session With `matches`, it opens at the best one.
---@param query? string What found it.
---@return integer window
function M.show(session, query)
  local buffer = buffer_for(session)
  local window = windows.show(buffer)
  windows.make_plain(window)
  windows.label(window, session)
  Transcript.set_options(window)
  fold_steps(window)

  local function current()
    return vim.tbl_extend("force", session, { label = vim.b[buffer].title_lsp_label })
  end
  local function reload()
    sessions.fetch(session, function(fresh)
      if vim.api.nvim_buf_is_loaded(buffer) then
        Transcript.new(buffer, fresh):load(query)
      end
    end)
  end
  local take_back = session_actions.on_session(current, undo.session)
  keys.bind(
    buffer,
    vim.list_extend(session_actions.list(current), {
      { name = "undo", description = "Undo this session's last change", run = take_back },
      { name = "refresh", description = "Read again", run = reload },
      { name = "close", description = "Close", run = windows.leave },
    })
  )
  vim.bo[buffer].filetype = FILETYPE
  Transcript.new(buffer, session):load(query)
  return window
end

---@param session title_lsp.Session
---@param query? string
function M.open(session, query)
  vim.api.nvim_set_current_win(M.show(session, query))
end

return M
