---The offer to title sessions, which stands until a model is set or the user declines it.
local events = require("title-lsp.events")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")

local M = {}

local is_over = false

events.on("ServerStopped", function()
  is_over = false
end)

---@param scope title_lsp.Scope
---@param callback fun(untitled: integer) Gets 0 if there is no offer.
function M.count(scope, callback)
  if is_over then
    return callback(0)
  end
  requests.send("session/describe", nil, function(err, described)
    is_over = not err and not described.offerTitles
    if err or is_over then
      callback(0)
      return
    end
    local params = { scope = scope, is = { "untitled" }, headless = false, limit = 1 }
    requests.send("session/list", params, function(_, page)
      callback(page and page.total or 0)
    end)
  end)
end

function M.decline()
  local function announce()
    report.info("Titles are not offered again. :TitleLsp model turns them on.")
    events.emit("ListChanged")
  end
  requests.send("session/declineOffer", nil, report.or_else(announce))
end

return M
