---Starts an agent on a session: resumes it, forks it, or continues it in another agent.
local chats = require("title-lsp.chats")
local connection = require("title-lsp.server.connection")
local prompts = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")
local terminal = require("title-lsp.actions.terminal")

local M = {}

local CANCELLED = { reason = "cancelled", message = "Resuming was cancelled." }

---@param problem? string
---@return title_lsp.Error?
local function as_error(problem)
  return problem and { reason = "cannot_resume", message = problem }
end

---@param why string
---@param on_folder fun(folder: string)
---@param on_dismiss fun()
local function ask_for_folder(why, on_folder, on_dismiss)
  local current = connection.folder()
  local function use_current()
    on_folder(current)
  end
  local function use_another()
    prompts.input({ prompt = "Folder: ", completion = "dir" }, function(folder)
      on_folder(vim.fs.normalize(vim.fs.abspath(folder), { expand_env = false }))
    end, on_dismiss)
  end
  prompts.choose(why .. " Start the agent in", {
    { "The current folder, " .. vim.fn.fnamemodify(current, ":~"), use_current },
    { "Another folder…", use_another },
  }, on_dismiss)
end

---Get the agent's command line, asking for a folder whenever the server needs one.
---@param method string
---@param params table
---@param callback fun(err: title_lsp.Error?, launch: title_lsp.ResumeResult)
---@return title_lsp.Cancel
local function prepare(method, params, callback)
  return requests.send(method, params, function(err, launch)
    if not (err and err.remedy == "choose_folder") then
      callback(err, launch)
      return
    end
    ask_for_folder(err.cause or err.message, function(folder)
      prepare(method, vim.tbl_extend("force", params, { cwd = folder }), callback)
    end, function()
      callback(CANCELLED, launch)
    end)
  end)
end

---@param session title_lsp.SessionRow
---@return string? problem
local function open_chat(session)
  local open = chats.opener(session.sessionId)
  if not open then
    return "A chat plugin recorded this session. Open it there."
  end
  local opened, problem = pcall(open, session)
  return not opened and tostring(problem) or nil
end

---@param params title_lsp.ResumeParams
---@param callback? fun(err: title_lsp.Error?, session: title_lsp.SessionRow?)
---@return title_lsp.Cancel
function M.run(params, callback)
  callback = callback or report.failure
  local cancel

  local function finish(session, err)
    callback(err, not err and session or nil)
  end

  local function launch(session)
    local request = sessions.params(session, { cwd = params.cwd, fork = params.fork })
    cancel = prepare("session/resume", request, function(err, planned)
      if not err and params.fork then
        err = as_error(terminal.open(planned, "Fork: " .. session.label))
      -- Look for a terminal again, as the key may have been pressed twice.
      elseif not err and not terminal.go_to(session) then
        err = as_error(terminal.open(planned, session.label, session))
      end
      finish(session, err)
    end)
  end

  cancel = requests.send("session/get", sessions.params(params), function(err, session)
    if not err and params.fork then
      launch(session)
    elseif err or terminal.go_to(session) then
      finish(session, err)
    elseif session.agent == chats.AGENT then
      finish(session, as_error(open_chat(session)))
    elseif not session.running then
      launch(session)
    else
      prompts.confirm(('"%s" is running. Open it a second time?'):format(session.label), function()
        launch(session)
      end, function()
        callback(CANCELLED)
      end)
    end
  end)
  return function()
    cancel()
  end
end

---@param session title_lsp.Name
function M.resume(session)
  M.run(sessions.params(session))
end

---@param session title_lsp.Name
function M.fork(session)
  M.run(sessions.params(session, { fork = true }))
end

---@param session title_lsp.SessionRow
---@param agent? string Without it, the user chooses among the installed agents.
function M.continue(session, agent)
  local function start(into)
    local function open(launch)
      report.failure(as_error(terminal.open(launch, ("%s: %s"):format(into, session.label))))
    end
    prepare("session/continue", sessions.params(session, { into = into }), report.or_else(open))
  end
  if agent and agent:find("%S") then
    return start(vim.trim(agent))
  end
  local function ask(described)
    local others, own = {}, {}
    for _, each in ipairs(described.agents) do
      if each.canContinue then
        table.insert(each.name == session.agent and own or others, {
          each.displayName .. (each.name == session.agent and " (a new session)" or ""),
          function()
            start(each.name)
          end,
        })
      end
    end
    local choices = vim.list_extend(others, own)
    if #choices == 0 then
      return report.error("No agent that can continue a session is on PATH.")
    end
    local question = 'Continue "%s" in which agent? Its model gets a summary, with secrets masked.'
    prompts.choose(question:format(session.label), choices)
  end
  requests.send("session/describe", nil, report.or_else(ask))
end

return M
