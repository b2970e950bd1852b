local confirm = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local sessions = require("title-lsp.server.sessions")
local tasks = require("title-lsp.server.tasks")
local undo = require("title-lsp.actions.changes")

local M = {}

---The newest rename of each session id.
---@type table<string, title_lsp.RenameParams>
local newest = {}

---@param result title_lsp.Renamed
local function announce(result)
  local outcome = result.title and ('Renamed to "%s"'):format(result.title)
    or result.previous and result.previous.title and ('Cleared "%s"'):format(result.previous.title)
    or "The session has no title"
  if result.heldReason then
    outcome = ("%s (not in the agent's own list: %s)"):format(outcome, result.heldReason)
  end
  report.info(outcome .. ".")
end

---@param session title_lsp.Name
---@param wish { title: string?, auto: boolean?, args: string?, clear: boolean? }
function M.send(session, wish)
  local params = sessions.params(session, wish)
  newest[params.sessionId] = params
  tasks.run("title-lsp.rename", params, function(err, result)
    if not err then
      if result.title or vim.tbl_get(result, "previous", "title") then
        undo.note({ session = session })
      end
      announce(result)
    elseif err.reason ~= "aborted" or newest[params.sessionId] == params then
      report.failure(err)
    end
  end)
end

---@param session title_lsp.Session
function M.ask(session)
  vim.ui.input({ prompt = "Title: ", default = session.label }, function(title)
    if title and title:find("%S") then
      M.send(session, { title = title })
    end
  end)
end

---@param name title_lsp.Name
function M.auto(name)
  sessions.fetch(name, function(session)
    local function send()
      M.send(session, { auto = true })
    end
    if session.title and session.titleSource ~= "auto" then
      confirm(('Replace the typed name "%s" with an auto title?'):format(session.title), send)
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
