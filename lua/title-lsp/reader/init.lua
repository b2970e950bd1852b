---A session in a read-only buffer.
local Transcript = require("title-lsp.reader.transcript")
local actions = require("title-lsp.actions")
local changes = require("title-lsp.actions.changes")
local keys = require("title-lsp.ui.keys")
local scratch = require("title-lsp.ui.scratch")
local sessions = require("title-lsp.server.sessions")
local windows = require("title-lsp.ui.windows")

local M = {}

local FILETYPE = "title-lsp-preview"
local MIN_FOLD_LINES = 4

---@param session title_lsp.SessionRow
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
  options.foldmethod, options.foldminlines = "expr", MIN_FOLD_LINES - 1
  options.foldenable, options.foldlevel = true, 0
end

---@param session title_lsp.SessionRow With `matches`, it opens at the best one.
---@param query? string What found it.
---@return integer window
function M.show(session, query)
  local buffer = buffer_for(session)
  local window = windows.show(buffer)
  windows.make_plain(window)
  windows.label(window, session.label, session)
  Transcript.set_options(window)
  fold_steps(window)

  local transcript = Transcript.new(buffer, session)
  local function current_row()
    return { vim.tbl_extend("force", transcript.session, { label = vim.b[buffer].title_lsp_label }) }
  end
  local function undo()
    changes.undo_in(session)
  end
  local function redo()
    changes.redo(session)
  end
  local function reload()
    transcript:update(true)
  end
  keys.bind(
    buffer,
    vim.list_extend(actions.for_keys(current_row, false), {
      { name = "undo", description = "Undo this session's last change", run = undo },
      { name = "redo", description = "Redo it", run = redo },
      { name = "refresh", description = "Read again", run = reload },
      { name = "close", description = "Close", run = windows.leave },
    })
  )
  vim.bo[buffer].filetype = FILETYPE
  transcript:load(query)
  return window
end

---@param session title_lsp.SessionRow
---@param query? string
function M.open(session, query)
  vim.api.nvim_set_current_win(M.show(session, query))
end

---@param session title_lsp.Name
function M.open_by_name(session)
  sessions.fetch(session, M.open)
end

return M
