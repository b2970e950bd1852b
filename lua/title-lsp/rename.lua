local report = require("title-lsp.report")
local tasks = require("title-lsp.tasks")

local M = {}

---The newest rename of each session.
---@type table<string, title_lsp.RenameParams>
local newest = {}

---@param params title_lsp.RenameParams
function M.send(params)
  newest[params.sessionId] = params
  tasks.run("title-lsp.rename", params, function(err, result)
    if not err then
      local note = result.held and " (not in the agent's own list yet)" or ""
      report.info(('Renamed to "%s"%s.'):format(result.title, note))
    elseif err.reason ~= "aborted" or newest[params.sessionId] == params then
      report.failure(err)
    end
  end)
end

---@param session title_lsp.Session
function M.ask(session)
  vim.ui.input({ prompt = "Title: ", default = session.label }, function(title)
    if title and title:find("%S") then
      M.send({ sessionId = session.sessionId, title = title })
    end
  end)
end

return M
