---What the sidebar and the preview can both do to a session.
local export = require("title-lsp.actions.export")
local marks = require("title-lsp.actions.marks")
local rename = require("title-lsp.actions.rename")
local resume = require("title-lsp.actions.resume")
local tasks = require("title-lsp.server.tasks")

local M = {}

local ACTIONS = {
  { "resume", "Resume", resume.session },
  { "rename", "Rename", rename.ask },
  { "rename_auto", "Rename with the fast model", rename.auto },
  { "clear", "Clear the title", rename.clear },
  { "pin", "Pin or unpin", marks.pin },
  { "hide", "Hide or unhide", marks.hide },
  { "export", "Export to a file", export.run },
}

---@param current fun(): title_lsp.Session?
---@param act fun(session: title_lsp.Session)
---@return fun()
function M.on_session(current, act)
  return function()
    local session = current()
    if session then
      act(session)
    end
  end
end

---@param current fun(): title_lsp.Session?
---@return title_lsp.Action[]
function M.list(current)
  local list = vim.tbl_map(function(action)
    return { name = action[1], description = action[2], run = M.on_session(current, action[3]) }
  end, ACTIONS)
  local function cancel()
    tasks.cancel(current())
  end
  table.insert(list, { name = "cancel", description = "Cancel titling", run = cancel })
  return list
end

return M
