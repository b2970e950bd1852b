local text = require("title-lsp.text")

local M = {}

local PREFIX = "title-lsp: "
-- The user caused the first, and the second is announced once for all the requests that it ends.
local KNOWN_TO_USER = { cancelled = true, server_stopped = true }

---@param message string
---@param level integer
local function notify(message, level)
  vim.notify(PREFIX .. message, level)
end

---Kept to one line, since Neovim makes the user press Enter after a longer message.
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

---@param err? title_lsp.Error
function M.failure(err)
  if err and not KNOWN_TO_USER[err.reason] then
    M.error(err.message)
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
