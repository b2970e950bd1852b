local executable = require("title-lsp.server.executable")
local requests = require("title-lsp.server.requests")
local connection = require("title-lsp.server.connection")

local M = {}

local TIMEOUT_MS = 30000

---@param method string
---@param params? table
---@return title_lsp.Error? err
---@return any result
local function ask(method, params)
  local reply
  local cancel = requests.send(method, params, function(err, result)
    reply = { err, result }
  end)
  vim.wait(TIMEOUT_MS, function()
    return reply ~= nil
  end, 10)
  if not reply then
    cancel()
    return { reason = "cancelled", message = "The server did not answer." }
  end
  return reply[1], reply[2]
end

local function check_version()
  local running = vim.tbl_get(connection.client() or {}, "server_info", "version")
  local expected = executable.checkout_version()
  if expected and running ~= expected then
    local message = ("The server is version %s and the plugin %s."):format(running, expected)
    vim.health.warn(message, "Run :TitleLsp install.")
  else
    vim.health.ok(("The server answers, version %s."):format(running))
  end
end

---@param provider title_lsp.ProviderInfo
---@return string?
local function installed_agent(provider)
  return provider.installed
      and ('fastModel = "%s" uses %s.'):format(provider.name, provider.displayName)
    or nil
end

local function check_description()
  local err, described = ask("session/describe")
  if err then
    return vim.health.error(err.message)
  end
  if described.model then
    local message = "Fast model: %s. It was not called. %s"
    vim.health.ok(message:format(described.model.fastModel, described.sends))
  else
    local advice = vim.iter(described.providers):map(installed_agent):totable()
    table.insert(advice, "Run :TitleLsp model, or see :help title-lsp-settings.")
    vim.health.warn(described.sends, advice)
  end
  if described.lastFailure then
    local failure = described.lastFailure
    vim.health.warn(("A background title failed at %s: %s"):format(failure.at, failure.message))
  end
  local names = vim.tbl_map(function(agent)
    return ("%s (%s)"):format(agent.displayName, agent.name)
  end, described.agents)
  vim.health.info("Agents: " .. table.concat(names, ", "))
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
  check_description()
  vim.health.info(("Sessions: %d%s"):format(page.total, page.indexing and ", still indexing" or ""))
  vim.health.info("The server's output is in " .. vim.lsp.log.get_filename())
end

return M
