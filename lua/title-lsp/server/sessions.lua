---Identifies sessions. Two agents may use one id, so the agent always goes with it.
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")

local M = {}

---@alias title_lsp.Name title_lsp.SessionParams|title_lsp.SessionName|title_lsp.SessionRow|title_lsp.ResumeParams|title_lsp.TitleChanged

---@param session title_lsp.Name
---@param params? table
---@return any params Those of a request about the session.
function M.params(session, params)
  local name = { sessionId = session.sessionId, agent = session.agent }
  return vim.tbl_extend("force", params or {}, name)
end

---A name with no agent, as a chat plugin may give, matches any agent's session.
---@param one? title_lsp.Name
---@param other? title_lsp.Name
---@return boolean
function M.same(one, other)
  if not (one and other) or one.sessionId ~= other.sessionId then
    return false
  end
  return (one.agent or other.agent) == (other.agent or one.agent)
end

---@param buffer integer
---@return title_lsp.Name?
function M.of_buffer(buffer)
  local variables = vim.b[buffer]
  return variables.title_lsp_session
    and { sessionId = variables.title_lsp_session, agent = variables.title_lsp_agent }
end

---@param buffer integer
---@param session? title_lsp.Name
function M.bind(buffer, session)
  local variables = vim.b[buffer]
  variables.title_lsp_session = session and session.sessionId
  variables.title_lsp_agent = session and session.agent
end

---Call `act` with the session's current row, or show why there is none.
---@param session title_lsp.Name
---@param act fun(session: title_lsp.SessionRow)
function M.fetch(session, act)
  requests.send("session/get", M.params(session), report.or_else(act))
end

return M
