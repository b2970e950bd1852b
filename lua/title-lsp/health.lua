local executable = require("title-lsp.executable")
local install = require("title-lsp.install")
local requests = require("title-lsp.requests")
local server = require("title-lsp.server")

local M = {}

local PATIENCE_MS = 30000

---@param method string
---@param params? table
---@return title_lsp.Error? err
---@return any result
local function ask(method, params)
  local reply
  local cancel = requests.send(method, params, function(err, result)
    reply = { err, result }
  end)
  vim.wait(PATIENCE_MS, function()
    return reply ~= nil
  end, 10)
  if not reply then
    cancel()
    return { reason = "cancelled", message = "The server did not answer." }
  end
  return reply[1], reply[2]
end

---@return string?
local function checkout_version()
  local path = vim.fs.joinpath(install.checkout, "title_lsp", "__init__.py")
  local source = vim.fn.filereadable(path) == 1 and table.concat(vim.fn.readfile(path), "\n") or ""
  return source:match('__version__ = "(.-)"')
end

local function check_version()
  local running = vim.tbl_get(server.client() or {}, "server_info", "version")
  local expected = checkout_version()
  if expected and running ~= expected then
    local message = ("The server is version %s and the plugin %s."):format(running, expected)
    vim.health.warn(message, "Run :TitleLsp install.")
  else
    vim.health.ok(("The server answers, version %s."):format(running))
  end
end

local function check_model()
  local err, model = ask("session/fastModel")
  if err then
    vim.health.warn(err.message, "See :help title-lsp-settings.")
  elseif model.host then
    vim.health.ok(("Fast model: %s, at %s. It was not called."):format(model.fastModel, model.host))
  else
    vim.health.ok(("Fast model: %s. Nothing leaves this machine."):format(model.fastModel))
  end
end

function M.check()
  vim.health.start("title-lsp")
  local cmd, problem = executable.find()
  if not cmd then
    return vim.health.error(assert(problem))
  end
  vim.health.ok("Server: " .. table.concat(cmd, " "))
  local err, page = ask("session/list", { scope = "all", limit = 1 })
  if err then
    return vim.health.error(err.message, "Its output is in " .. vim.lsp.log.get_filename())
  end
  check_version()
  check_model()
  vim.health.info(("Sessions: %d%s"):format(page.total, page.indexing and ", still indexing" or ""))
  vim.health.info("The server's output is in " .. vim.lsp.log.get_filename())
end

return M
