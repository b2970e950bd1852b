---A session's dialog in a read-only buffer.
local keys = require("title-lsp.keys")
local report = require("title-lsp.report")
local requests = require("title-lsp.requests")
local scratch = require("title-lsp.scratch")
local session_actions = require("title-lsp.session_actions")
local text = require("title-lsp.text")
local windows = require("title-lsp.windows")

local M = {}

local PAGE = 200
local namespace = vim.api.nvim_create_namespace("title-lsp.preview")

---The number of the newest load of each buffer. An older one stops.
local loads = {}

---@param buffer integer
---@param first integer
---@param lines string[]
---@param group string The highlight of the first line.
local function write_block(buffer, first, lines, group)
  scratch.write(buffer, first, lines)
  vim.api.nvim_buf_set_extmark(
    buffer,
    namespace,
    first,
    0,
    { end_col = #lines[1], hl_group = group }
  )
end

---@param buffer integer
---@param session title_lsp.Session
local function load(buffer, session)
  loads[buffer] = (loads[buffer] or 0) + 1
  local this_load = loads[buffer]
  local facts = { session.agent, vim.fn.fnamemodify(session.cwd, ":~"), session.gitBranch }
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  write_block(buffer, 0, { text.one_line(table.concat(facts, " · ")), "" }, "TitleLspDetail")

  local function read(cursor)
    local params = { sessionId = session.sessionId, limit = PAGE, cursor = cursor }
    requests.send("session/read", params, function(err, page)
      if loads[buffer] ~= this_load or not vim.api.nvim_buf_is_loaded(buffer) then
        return
      elseif err then
        return report.failure(err)
      end
      for _, message in ipairs(page.messages) do
        local speaker = message.role == "user" and "You" or "Assistant"
        local lines = vim.split(("%s\n%s\n"):format(speaker, message.text), "\r?\n")
        write_block(buffer, vim.api.nvim_buf_line_count(buffer), lines, "TitleLspSpeaker")
      end
      if page.nextCursor then
        read(page.nextCursor)
      end
    end)
  end
  read()
end

---@param session title_lsp.Session
---@return integer buffer
local function buffer_for(session)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if loads[buffer] and vim.b[buffer].title_lsp_session == session.sessionId then
      return buffer
    end
  end
  return scratch.create("title-lsp://" .. session.sessionId)
end

---@param session title_lsp.Session
---@return integer window
function M.show(session)
  local buffer = buffer_for(session)
  local window = windows.show(buffer)
  windows.make_plain(window)
  windows.label(window, session)
  vim.wo[window][0].wrap, vim.wo[window][0].linebreak = true, true

  local function reload()
    load(buffer, session)
  end
  local actions = session_actions.list(function()
    return vim.tbl_extend("force", session, { label = vim.b[buffer].title_lsp_label })
  end)
  table.insert(actions, { name = "refresh", description = "Read again", run = reload })
  table.insert(actions, { name = "close", description = "Close", run = windows.leave })
  keys.bind(buffer, actions)

  -- Not the markdown filetype, whose plugins may fetch a transcript's images.
  vim.bo[buffer].filetype = "title-lsp-preview"
  vim.bo[buffer].syntax = "markdown"
  reload()
  return window
end

---@param session title_lsp.Session
function M.open(session)
  vim.api.nvim_set_current_win(M.show(session))
end

return M
