---The agents' names, as the server gives them.
local events = require("title-lsp.events")
local requests = require("title-lsp.server.requests")

local M = {}

---@type table<string, string>?
local names

events.on("ServerStopped", function()
  names = nil
end)

---@param agent string
---@param callback fun(display_name: string)
function M.with_name(agent, callback)
  if names and names[agent] then
    return callback(names[agent])
  end
  requests.send("session/describe", nil, function(_, described)
    names = {}
    for _, each in ipairs(described and described.agents or {}) do
      names[each.name] = each.displayName
    end
    callback(names[agent] or agent)
  end)
end

return M
