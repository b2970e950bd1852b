local confirm = require("title-lsp.confirm")
local report = require("title-lsp.report")
local text = require("title-lsp.text")
local windows = require("title-lsp.windows")

local M = {}

---The buffer of each session that runs in a terminal of ours.
---@type table<string, integer>
local terminals = {}

---@param session title_lsp.Session
---@param cmd string[]
local function open_terminal(session, cmd)
  local buffer = vim.api.nvim_create_buf(true, false)
  vim.bo[buffer].modeline = false
  local window = windows.show(buffer)
  vim.api.nvim_set_current_win(window)
  local started, problem = pcall(vim.fn.jobstart, cmd, {
    term = true,
    cwd = session.cwd,
    on_exit = function()
      terminals[session.sessionId] = nil
    end,
  })
  if not started then
    windows.leave()
    vim.api.nvim_buf_delete(buffer, { force = true })
    return report.error(tostring(problem))
  end
  terminals[session.sessionId] = buffer
  windows.label(window, session)
  vim.cmd.startinsert()
end

---@param session title_lsp.Session
function M.run(session)
  local terminal = terminals[session.sessionId]
  if terminal and vim.api.nvim_buf_is_valid(terminal) then
    vim.api.nvim_set_current_win(windows.show(terminal))
    return vim.cmd.startinsert()
  elseif not session.resume then
    return report.warn("A chat plugin recorded this session. Open it there.")
  end
  -- Found before changing folder, so that the session's project cannot supply the program.
  local cmd = { vim.fn.exepath(session.resume[1]), unpack(session.resume, 2) }
  if cmd[1] == "" then
    report.error(("%s is not on PATH."):format(session.resume[1]))
  elseif vim.fn.isdirectory(session.cwd) == 0 then
    report.error(("The session's folder, %s, is gone."):format(text.one_line(session.cwd)))
  elseif session.running then
    confirm("This session is running. Open it a second time?", function()
      open_terminal(session, cmd)
    end)
  else
    open_terminal(session, cmd)
  end
end

return M
