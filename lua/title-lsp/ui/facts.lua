---What the sidebar, the pickers and the reader say about a session, besides its label.
local text = require("title-lsp.text")

local M = {}

---Such as "waiting · fork · 12 turns · main". The branch is last, since a narrow row is cut.
---@param session title_lsp.SessionRow
---@return string
function M.summary(session)
  return text.join(" · ", {
    session.status == "waiting" and "waiting",
    session.stale and "stale",
    session.forkOf and "fork",
    session.continuedFrom and "continued from " .. session.continuedFrom.agent,
    session.kept and "kept",
    text.count(session.turns, "turn"),
    session.gitBranch,
  })
end

---Whole sentences about what needs the user's attention.
---@param session title_lsp.SessionRow
---@return string[]
function M.notes(session)
  local notes = {}
  if session.heldReason then
    table.insert(
      notes,
      ("The title is not in the agent's own list: %s."):format(session.heldReason)
    )
  end
  if session.stale then
    table.insert(notes, "The session has grown a lot since it got this title.")
  end
  if session.kept then
    local resuming = vim.list_contains(session.can, "resume") and "Resuming puts it back."
    local kept = "The agent no longer has all of this session, so this is a kept copy."
    table.insert(notes, text.join(" ", { kept, resuming }))
  end
  return notes
end

return M
