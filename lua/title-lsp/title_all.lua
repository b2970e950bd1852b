local confirm = require("title-lsp.confirm")
local report = require("title-lsp.report")
local requests = require("title-lsp.requests")
local tasks = require("title-lsp.tasks")

local M = {}

local COMMAND = "title-lsp.titleAll"

---@param count integer
---@return string
local function sessions(count)
  return count == 1 and "1 session" or count .. " sessions"
end

---@param scope title_lsp.Scope
---@param count integer
local function start(scope, count)
  report.info(("Titling %s. :TitleLsp cancel stops."):format(sessions(count)))
  -- The limit keeps the run to as many sessions as the user agreed to.
  local limit = count <= 1000 and count or nil
  tasks.run(COMMAND, { scope = scope, limit = limit }, function(err, result)
    if err then
      report.failure(err)
    elseif result.failed > 0 then
      report.warn(("Titled %s; %d failed."):format(sessions(result.titled), result.failed))
    else
      report.info(("Titled %s."):format(sessions(result.titled)))
    end
  end)
end

---@param scope title_lsp.Scope
---@param model { fastModel: string, host: string? }
local function offer(scope, model)
  tasks.run(COMMAND, { scope = scope, dryRun = true }, function(err, counted)
    if err then
      return report.failure(err)
    elseif counted.untitled == 0 then
      return report.info("Every session has a title.")
    end
    local question = ("Title %s with %s? %s"):format(
      sessions(counted.untitled),
      model.fastModel,
      model.host and ("Excerpts go to %s."):format(model.host) or "Nothing leaves this machine."
    )
    confirm(question, function()
      start(scope, counted.untitled)
    end)
  end)
end

---Title the untitled sessions, once the user knows how many there are and where their text goes.
---@param scope title_lsp.Scope
function M.run(scope)
  if tasks.find() then
    return report.info("Already titling. :TitleLsp cancel stops.")
  end
  requests.send("session/fastModel", nil, function(err, model)
    if err then
      report.failure(err)
    else
      offer(scope, model)
    end
  end)
end

return M
