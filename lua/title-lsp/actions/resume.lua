---Goes back into a session: in a terminal, or in the chat plugin that recorded it.
local chats = require("title-lsp.chats")
local confirm = require("title-lsp.ui.prompts")
local programs = require("title-lsp.programs")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")
local windows = require("title-lsp.ui.windows")

local M = {}

---The buffers in which an agent that we started still runs.
---@type table<integer, true>
local terminals = {}

---@param message string
---@return title_lsp.Error
local function cannot(message)
  return { reason = "cannot_resume", message = message }
end

---@param session title_lsp.Name
---@return boolean found
local function go_to_terminal(session)
  for buffer in pairs(terminals) do
    if
      vim.api.nvim_buf_is_loaded(buffer) and sessions.same(sessions.of_buffer(buffer), session)
    then
      vim.api.nvim_set_current_win(vim.fn.win_findbuf(buffer)[1] or windows.show(buffer))
      vim.cmd.startinsert()
      return true
    end
  end
  return false
end

---@param session title_lsp.Session
---@param launch title_lsp.Launch
---@return title_lsp.Error?
local function open_terminal(session, launch)
  local program = programs.find(launch.argv[1])
  if not program then
    return cannot(("%s is not on PATH."):format(launch.argv[1]))
  end
  local buffer = vim.api.nvim_create_buf(true, false)
  vim.bo[buffer].modeline = false
  local window = windows.show(buffer)
  vim.api.nvim_set_current_win(window)
  local started, problem = pcall(vim.fn.jobstart, { program, unpack(launch.argv, 2) }, {
    term = true,
    cwd = launch.cwd,
    env = launch.env,
    on_exit = function(_, code)
      terminals[buffer] = nil
      -- In terminal mode, the next key would close what the agent had to say.
      if code ~= 0 and vim.api.nvim_get_current_buf() == buffer then
        vim.cmd.stopinsert()
      end
    end,
  })
  if not started then
    windows.leave()
    vim.api.nvim_buf_delete(buffer, { force = true })
    return cannot(tostring(problem))
  end
  terminals[buffer] = true
  windows.label(window, session)
  vim.cmd.startinsert()
  if launch.note then
    report.warn(launch.note)
  end
end

---@param session title_lsp.Session
---@return title_lsp.Error?
local function open_chat(session)
  local open = chats.opener(session.sessionId)
  if not open then
    return cannot("A chat plugin recorded this session. Open it there.")
  end
  local opened, problem = pcall(open, session)
  return not opened and cannot(tostring(problem)) or nil
end

---@param params { sessionId: string, agent: string?, cwd: string? }
---@param callback? fun(err: title_lsp.Error?, session: title_lsp.Session?)
---@return title_lsp.Cancel
function M.run(params, callback)
  callback = callback or report.failure
  local cancel

  local function finish(session, err)
    callback(err, not err and session or nil)
  end

  local function launch(session)
    local request = sessions.params(session, { cwd = params.cwd })
    cancel = requests.send("session/resume", request, function(err, planned)
      -- Asked again, as the key may have been pressed twice.
      finish(session, err or not go_to_terminal(session) and open_terminal(session, planned) or nil)
    end)
  end

  cancel = requests.send("session/get", sessions.params(params), function(err, session)
    if err or go_to_terminal(session) then
      finish(session, err)
    elseif session.agent == chats.AGENT then
      finish(session, open_chat(session))
    elseif not session.running then
      launch(session)
    else
      confirm(('"%s" is running. Open it a second time?'):format(session.label), function()
        launch(session)
      end, function()
        callback({ reason = "cancelled", message = "The session is running already." })
      end)
    end
  end)
  return function()
    cancel()
  end
end

---@param session title_lsp.Name
function M.session(session)
  M.run(sessions.params(session))
end

return M
