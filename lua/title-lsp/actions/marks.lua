local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")
local undo = require("title-lsp.actions.changes")

local M = {}

local OUTCOMES = {
  pinned = { [true] = 'Pinned "%s".', [false] = 'Unpinned "%s".' },
  hidden = { [true] = 'Hid "%s".', [false] = '"%s" is listed again.' },
}

---@param name title_lsp.Name
---@param mark "pinned"|"hidden"
---@param on_done? fun() Also called after a failure.
function M.toggle(name, mark, on_done)
  local function finish(err)
    report.failure(err)
    if on_done then
      on_done()
    end
  end
  requests.send("session/get", sessions.params(name), function(unknown, session)
    if unknown then
      finish(unknown)
      return
    end
    local wanted = not session[mark]
    requests.send("session/mark", sessions.params(session, { [mark] = wanted }), function(err)
      if not err then
        undo.note({ session = session, marks = { [mark] = not wanted } })
        report.info(OUTCOMES[mark][wanted]:format(session.label))
      end
      finish(err)
    end)
  end)
end

---@param session title_lsp.Name
function M.pin(session)
  M.toggle(session, "pinned")
end

---@param session title_lsp.Name
function M.hide(session)
  M.toggle(session, "hidden")
end

return M
