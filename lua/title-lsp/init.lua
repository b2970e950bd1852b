---The public API. See `:help title-lsp-api`.
local config = require("title-lsp.config")
local report = require("title-lsp.report")
local requests = require("title-lsp.requests")
local server = require("title-lsp.server")

local M = {}

---Optional. Each call replaces the options of the one before.
---@param options? title_lsp.Options
function M.setup(options)
  local cmd = config.current.cmd
  config.set(options or {})
  local restart = not vim.deep_equal(cmd, config.current.cmd) and server.stop()
  server.synchronize()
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
---@param callback? fun(err: title_lsp.Error?, result: { sessionId: string, titling: string }?)
---@return title_lsp.Cancel
function M.turn(params, callback)
  return requests.send("session/turn", params, callback)
end

---@param params title_lsp.RenameParams
---@param callback? fun(err: title_lsp.Error?, result: title_lsp.TitleChange?)
---@return title_lsp.Cancel
function M.rename(params, callback)
  return requests.send("session/rename", params, callback)
end

---@param params title_lsp.ListParams
---@param callback fun(err: title_lsp.Error?, result: title_lsp.Page?)
---@return title_lsp.Cancel
function M.list(params, callback)
  return requests.send("session/list", params, callback)
end

---Say that the user left a session, which ends any title that is being made for it.
---@param params { sessionId: string }
---@param callback? fun(err: title_lsp.Error?, result: { sessionId: string }?)
---@return title_lsp.Cancel
function M.close(params, callback)
  return requests.send("session/close", params, callback)
end

return M
