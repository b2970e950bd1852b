---Requests that may wait for a model, so that the sidebar can show them and the user cancel them.
local events = require("title-lsp.events")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")

local M = {}

---@class title_lsp.Task
---@field session? title_lsp.Name Absent for title-all.
---@field progress? string
---@field cancel? title_lsp.Cancel

---By progress token.
---@type table<string, title_lsp.Task>
local running = {}
local started = 0

vim.api.nvim_create_autocmd("LspProgress", {
  group = vim.api.nvim_create_augroup("title-lsp.tasks", {}),
  pattern = "report",
  callback = function(event)
    local task = running[event.data.params.token]
    if task then
      task.progress = event.data.params.value.message
      events.emit("TasksChanged")
    end
  end,
})

---@param command string
---@param argument { sessionId: string? }|table
---@param callback title_lsp.Callback
function M.run(command, argument, callback)
  started = started + 1
  local token = "title-lsp-" .. started
  local params = { command = command, arguments = { argument }, workDoneToken = token }
  running[token] = {
    session = argument.sessionId and sessions.params(argument),
    cancel = requests.send("workspace/executeCommand", params, function(err, result)
      running[token] = nil
      events.emit("TasksChanged")
      callback(err, result)
    end),
  }
  events.emit("TasksChanged")
end

---@param session? title_lsp.Name Without one, the title-all run.
---@return title_lsp.Task?
function M.find(session)
  for _, task in pairs(running) do
    if task.session == session or sessions.same(task.session, session) then
      return task
    end
  end
end

---Cancel this session's tasks or, if it has none, all tasks.
---@param session? title_lsp.Name
function M.cancel(session)
  local narrowed = session and M.find(session)
  report.info(next(running) and "Cancelled." or "Nothing to cancel.")
  for _, task in pairs(running) do
    if not narrowed or sessions.same(task.session, session) then
      task.cancel()
    end
  end
end

return M
