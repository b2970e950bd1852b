---The public API. See `:help title-lsp-api`.
local config = require("title-lsp.config")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local connection = require("title-lsp.server.connection")

local M = {}

---Optional. Each call replaces the options of the one before.
---@param options? title_lsp.Options
function M.setup(options)
  local cmd = config.current.cmd
  config.set(options or {})
  local restart = not vim.deep_equal(cmd, config.current.cmd) and connection.stop()
  connection.synchronize()
  if restart or config.current.autostart then
    vim.schedule(function()
      local problem = requests.connect()
      if problem then
        report.error(problem)
      end
    end)
  end
end

---Record messages. An untitled session then gets a title in the background.
---@param params title_lsp.TurnParams
---@param callback? fun(err: title_lsp.Error?, result: title_lsp.TurnResult?)
---@return title_lsp.Cancel
function M.turn(params, callback)
  return requests.send("session/turn", params, callback)
end

---@param params title_lsp.RenameParams
---@param callback? fun(err: title_lsp.Error?, result: title_lsp.RenameResult?)
---@return title_lsp.Cancel
function M.rename(params, callback)
  return requests.send("session/rename", params, callback)
end

---@param params title_lsp.ListParams
---@param callback fun(err: title_lsp.Error?, result: title_lsp.ListResult?)
---@return title_lsp.Cancel
function M.list(params, callback)
  return requests.send("session/list", params, callback)
end

---Best first. A row's `matches` say why it was found.
---@param params title_lsp.SearchParams
---@param callback fun(err: title_lsp.Error?, result: title_lsp.ListResult?)
---@return title_lsp.Cancel
function M.search(params, callback)
  return requests.send("session/search", params, callback)
end

---@param params title_lsp.ReadParams
---@param callback fun(err: title_lsp.Error?, result: title_lsp.ReadResult?)
---@return title_lsp.Cancel
function M.read(params, callback)
  return requests.send("session/read", params, callback)
end

---Resume or fork a session, as the sidebar's keys do.
---@param params title_lsp.ResumeParams
---@param callback? fun(err: title_lsp.Error?, session: title_lsp.SessionRow?)
---@return title_lsp.Cancel
function M.resume(params, callback)
  return require("title-lsp.actions.resume").run(params, callback)
end

---Show a row of `list` or `search` in the reader, at its best match.
---@param session title_lsp.SessionRow
---@param query? string What found it, for `n` and `N`.
function M.open(session, query)
  require("title-lsp.reader").open(session, query)
end

---@param options? title_lsp.PickOptions
function M.pick(options)
  require("title-lsp.picker").open(options)
end

---Say how the sessions that a chat plugin records are reopened.
---@param chat title_lsp.Chat
function M.register_chat(chat)
  require("title-lsp.chats").register(chat)
end

---Say that the user left a session, which ends any title that is being made for it.
---@param params title_lsp.SessionParams
---@param callback? fun(err: title_lsp.Error?, result: title_lsp.CloseResult?)
---@return title_lsp.Cancel
function M.close(params, callback)
  return requests.send("session/close", params, callback)
end

return M
