---Messages to the user.
local text = require("title-lsp.text")

local M = {}

local PREFIX = "title-lsp: "
local GONE = "The session no longer exists: its agent has deleted or moved it."
local ADVICE = {
  choose_model = ":TitleLsp model chooses a model.",
  edit_settings = "See :help title-lsp-settings.",
}

---@class title_lsp.Error: title_lsp.ErrorData
---@field reason string The server's, or `cancelled`, `no_server` or `server_stopped`.
---@field message string

---@param message string
---@param level integer
local function notify(message, level)
  vim.notify(PREFIX .. message, level)
end

---Cut to one line, since Neovim makes the user press Enter after a longer message.
---@param message string
function M.info(message)
  notify(text.cut(message, vim.v.echospace - #PREFIX), vim.log.levels.INFO)
end

---@param message string
function M.warn(message)
  notify(message, vim.log.levels.WARN)
end

---@param message string
function M.error(message)
  notify(message, vim.log.levels.ERROR)
end

---A note makes it a warning, which is never cut.
---@param message string
---@param note? string
function M.outcome(message, note)
  if note then
    M.warn(message .. " " .. note)
  else
    M.info(message)
  end
end

---The server's message. Where it has a remedy, advice for Neovim replaces that for the shell.
---@param err title_lsp.Error
---@return string
function M.explain(err)
  if err.reason == "not_found" then
    return GONE
  end
  return text.join(" ", { err.remedy and err.cause or err.message, ADVICE[err.remedy] })
end

---The user made a cancellation, and a stopped server is reported once for all its requests.
---@param err title_lsp.Error
---@return boolean
function M.is_known(err)
  return err.reason == "cancelled" or err.reason == "server_stopped"
end

---@param err? title_lsp.Error
function M.failure(err)
  if err and err.reason == "nothing_to_undo" then
    M.warn(M.explain(err))
  elseif err and not M.is_known(err) then
    M.error(M.explain(err))
  end
end

---A callback that shows a failure, and otherwise passes on the result.
---@param on_result fun(result: any)
---@return title_lsp.Callback
function M.or_else(on_result)
  return function(err, result)
    if err then
      M.failure(err)
    else
      on_result(result)
    end
  end
end

return M
