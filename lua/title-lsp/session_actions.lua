---What the sidebar and the preview can both do to a session.
local rename = require("title-lsp.rename")
local resume = require("title-lsp.resume")
local tasks = require("title-lsp.tasks")

local M = {}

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
  return {
    {
      name = "resume",
      description = "Resume in a terminal",
      run = M.on_session(current, resume.run),
    },
    { name = "rename", description = "Rename", run = M.on_session(current, rename.ask) },
    {
      name = "rename_auto",
      description = "Rename with the fast model",
      run = M.on_session(current, function(session)
        rename.send({ sessionId = session.sessionId, auto = true })
      end),
    },
    {
      name = "cancel",
      description = "Cancel titling",
      run = function()
        tasks.cancel((current() or {}).sessionId)
      end,
    },
  }
end

return M
