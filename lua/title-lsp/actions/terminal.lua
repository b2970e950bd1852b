---Runs an agent in a terminal buffer. No shell sees its arguments.
local programs = require("title-lsp.programs")
local report = require("title-lsp.report")
local sessions = require("title-lsp.server.sessions")
local windows = require("title-lsp.ui.windows")

local M = {}

---The buffers in which an agent that we started still runs.
---@type table<integer, true>
local running = {}

---@param session title_lsp.Name
---@return boolean found
function M.go_to(session)
  for buffer in pairs(running) do
    if
      vim.api.nvim_buf_is_loaded(buffer) and sessions.same(sessions.of_buffer(buffer), session)
    then
      vim.api.nvim_set_current_win(vim.fn.win_findbuf(buffer)[1] or windows.show(buffer))
      vim.cmd.startinsert()
      return true
    end
  end
  return false
end

---@param launch title_lsp.ResumeResult
---@param label string
---@param session? title_lsp.Name Absent if the agent starts a new session.
---@return string? problem
function M.open(launch, label, session)
  local program = programs.find(launch.argv[1])
  if not program then
    return ("%s is not on PATH."):format(launch.argv[1])
  end
  local buffer = vim.api.nvim_create_buf(true, false)
  vim.bo[buffer].modeline = false
  local window = windows.show(buffer)
  vim.api.nvim_set_current_win(window)
  local started, problem = pcall(vim.fn.jobstart, { program, unpack(launch.argv, 2) }, {
    term = true,
    cwd = launch.cwd,
    env = launch.env,
    on_exit = function(_, code)
      running[buffer] = nil
      -- In terminal mode, the next key would close the buffer with the agent's error.
      if code ~= 0 and vim.api.nvim_get_current_buf() == buffer then
        vim.cmd.stopinsert()
      end
    end,
  })
  if not started then
    windows.leave()
    vim.api.nvim_buf_delete(buffer, { force = true })
    return tostring(problem)
  end
  running[buffer] = true
  windows.label(window, label, session)
  vim.cmd.startinsert()
  if launch.note then
    report.warn(launch.note)
  end
end

return M
