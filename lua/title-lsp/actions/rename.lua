---Renames a session, by hand or with the fast model.
local changes = require("title-lsp.actions.changes")
local prompts = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local sessions = require("title-lsp.server.sessions")
local tasks = require("title-lsp.server.tasks")

local M = {}

---The newest rename of each session id.
---@type table<string, title_lsp.RenameParams>
local newest = {}

---@param result title_lsp.RenameResult
local function announce(result)
  local previous = result.previous and result.previous.title
  local outcome = "The session has no title"
  if result.title then
    outcome = ('Renamed to "%s"'):format(result.title)
  elseif previous then
    outcome = ('Cleared "%s"'):format(previous)
  end
  if result.heldReason then
    outcome = ("%s (not in the agent's own list: %s)"):format(outcome, result.heldReason)
  end
  report.outcome(outcome .. ".", result.note)
end

---@param session title_lsp.Name
---@param request { title: string?, auto: boolean?, args: string?, clear: boolean? }
function M.send(session, request)
  local params = sessions.params(session, request)
  local uses_model = request.auto
    or vim.list_contains({ "", "--auto" }, vim.trim(request.args or "-"))
  local is_repeated = tasks.is_renaming(session)
    and vim.deep_equal(params, newest[params.sessionId])
  if is_repeated then
    return
  end
  newest[params.sessionId] = params
  local finish = changes.begin({ session = session, uses_model = uses_model })
  tasks.command("title-lsp.rename", params, function(err, result)
    if not err then
      announce(result)
    elseif err.reason ~= "aborted" or newest[params.sessionId] == params then
      report.failure(err)
    end
    finish(result and result.change)
  end, { session = session })
end

---@param session title_lsp.SessionRow
function M.ask(session)
  prompts.input({ prompt = "Title: ", default = session.label }, function(title)
    M.send(session, { title = title })
  end)
end

---@param name title_lsp.Name
function M.auto(name)
  sessions.fetch(name, function(session)
    local function send()
      M.send(session, { auto = true })
    end
    if session.title and session.titleSource ~= "auto" then
      prompts.confirm(
        ('Replace the typed name "%s" with an auto title?'):format(session.title),
        send
      )
    else
      send()
    end
  end)
end

---@param session title_lsp.Name
function M.clear(session)
  M.send(session, { clear = true })
end

return M
