---Requests that may wait for a model, so that the sidebar can show them and the user cancel them.
local events = require("title-lsp.events")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")

local M = {}

---@class title_lsp.Task
---@field session? title_lsp.Name The session that is being renamed.
---@field is_title_all? boolean
---@field progress? { message: string, done: integer, total: integer }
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
      task.progress = event.data.params.value
      events.emit("TasksChanged")
    end
  end,
})

---@param method string
---@param params table
---@param callback title_lsp.Callback
---@param task? title_lsp.Task
---@return title_lsp.Cancel
function M.request(method, params, callback, task)
  started = started + 1
  local token = "title-lsp-" .. started
  task = task or {}
  running[token] = task
  params = vim.tbl_extend("force", params, { workDoneToken = token })
  task.cancel = requests.send(method, params, function(err, result)
    running[token] = nil
    events.emit("TasksChanged")
    callback(err, result)
  end)
  events.emit("TasksChanged")
  return task.cancel
end

---@param command string
---@param argument table
---@param callback title_lsp.Callback
---@param task title_lsp.Task
function M.command(command, argument, callback, task)
  local params = { command = command, arguments = { argument } }
  M.request("workspace/executeCommand", params, callback, task)
end

---@param session? title_lsp.Name
---@return boolean
function M.is_renaming(session)
  return vim.iter(pairs(running)):any(function(_, task)
    return sessions.same(task.session, session)
  end)
end

---@return title_lsp.Task?
function M.title_all()
  return vim.iter(vim.tbl_values(running)):find(function(task)
    return task.is_title_all
  end)
end

---Cancel this session's rename or, if it has none, all tasks.
---@param session? title_lsp.Name
function M.cancel(session)
  local only_rename = M.is_renaming(session)
  report.info(next(running) and "Cancelled." or "Nothing to cancel.")
  for _, task in pairs(running) do
    if not only_rename or sessions.same(task.session, session) then
      task.cancel()
    end
  end
end

return M
