---Starts the server, sends it changed folders and settings, and reports when it stops.
local config = require("title-lsp.config")
local events = require("title-lsp.events")
local executable = require("title-lsp.server.executable")
local report = require("title-lsp.report")
local transport = require("title-lsp.server.transport")

local M = {}

local PROTOCOL_VERSION = 1

---@class title_lsp.Connection
---@field client? vim.lsp.Client
---@field ready boolean
---@field folder string The workspace folder that the server knows of.
---@field settings table The settings that the server knows of.
---@field on_ready fun()
---@field on_end fun(err: title_lsp.Error)

---@type title_lsp.Connection?
local current

---The tab page's folder. A window's own is ignored, or the list would change with the focus.
---@return string
function M.folder()
  return vim.fn.getcwd(-1, 0)
end

---@param folder string
---@return lsp.WorkspaceFolder[]
local function as_workspace(folder)
  -- The folder is empty when it has been deleted.
  return folder == "" and {} or { { uri = vim.uri_from_fname(folder), name = folder } }
end

---@return table
local function settings()
  return next(config.current.settings) and config.current.settings or vim.empty_dict()
end

---@return vim.lsp.Client?
function M.client()
  return current and current.ready and current.client or nil
end

---Send a running server the settings and the folder, if they have changed.
function M.synchronize()
  local client = M.client()
  if not (current and client) then
    return
  end
  if not vim.deep_equal(current.settings, settings()) then
    current.settings = settings()
    client:notify("workspace/didChangeConfiguration", { settings = { titleLsp = settings() } })
    events.emit("ListChanged")
  end
  if current.folder ~= M.folder() then
    local event = { removed = as_workspace(current.folder), added = as_workspace(M.folder()) }
    current.folder, client.workspace_folders = M.folder(), event.added
    client:notify("workspace/didChangeWorkspaceFolders", { event = event })
  end
end

---@param connection title_lsp.Connection
---@param message string
local function finish(connection, message)
  current = nil
  local err = { reason = "server_stopped", message = message }
  connection.on_end(err)
  events.emit("ServerStopped", err)
end

---@param connection title_lsp.Connection
---@param message string
local function report_loss(connection, message)
  if connection == current and vim.v.exiting == vim.NIL then
    finish(connection, message)
    report.error(message)
  end
end

---@param connection title_lsp.Connection
---@param cmd string[]
---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
local function spawn(connection, cmd, dispatchers)
  local function on_exit(code, signal)
    -- Neovim is told of a clean exit, since it would report a crash a second time.
    dispatchers.on_exit(0, 0)
    local cause = signal == 0 and "exit code " .. code or "signal " .. signal
    vim.schedule(function()
      report_loss(
        connection,
        ("The server stopped (%s). It restarts on the next use."):format(cause)
      )
    end)
  end
  local own = vim.tbl_extend("force", dispatchers, { on_exit = on_exit })
  return transport.start(cmd, connection.settings, own)
end

---A server from an earlier release lacks requests and fields that this plugin uses.
---@param client vim.lsp.Client
---@return boolean
local function is_compatible(client)
  local protocol =
    vim.tbl_get(client.server_capabilities, "experimental", "sessionTitles", "version")
  local running = vim.version.parse(vim.tbl_get(client, "server_info", "version") or "")
  local needed = vim.version.parse(executable.checkout_version() or "")
  local is_older = running and needed and vim.version.lt(running, { needed.major, needed.minor, 0 })
  return protocol == PROTOCOL_VERSION and not is_older
end

---@param connection title_lsp.Connection
---@param client vim.lsp.Client
local function on_initialized(connection, client)
  if connection ~= current then
    client:stop()
  elseif not is_compatible(client) then
    client:stop()
    report_loss(connection, "The server does not match this plugin. Run :TitleLsp install.")
  else
    connection.ready = true
    connection.on_ready()
    M.synchronize()
    events.emit("ListChanged")
  end
end

---@type table<string, lsp.Handler>
local handlers = {
  ["session/titleChanged"] = function(_, change)
    events.emit("TitleChanged", change)
  end,
  ["session/listChanged"] = function()
    events.emit("ListChanged")
  end,
  ["window/showMessage"] = function(_, params)
    -- Both the server and `report` start a message with the product's name.
    local message = params.message:gsub("^title%-lsp: ", "")
    report.warn(report.explain(vim.tbl_extend("force", params.data or {}, { message = message })))
  end,
}

---Does nothing while a server is starting or running.
---@param on_ready fun()
---@param on_end fun(err: title_lsp.Error)
---@return string? problem
function M.start(on_ready, on_end)
  if current then
    return
  end
  local cmd, problem = executable.find()
  if not cmd then
    return problem
  end
  ---@type title_lsp.Connection
  local connection = {
    ready = false,
    folder = M.folder(),
    settings = settings(),
    on_ready = on_ready,
    on_end = on_end,
  }
  local id = vim.lsp.start({
    name = "title-lsp",
    cmd = function(dispatchers)
      return spawn(connection, cmd, dispatchers)
    end,
    workspace_folders = connection.folder ~= "" and as_workspace(connection.folder) or nil,
    handlers = handlers,
    on_init = function(client)
      on_initialized(connection, client)
    end,
  }, {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  if not id then
    return ("%s cannot be started. Run :TitleLsp install, or correct cmd."):format(cmd[1])
  end
  current, connection.client = connection, vim.lsp.get_client_by_id(id)
  vim.api.nvim_create_autocmd({ "DirChanged", "TabEnter" }, {
    group = vim.api.nvim_create_augroup("title-lsp.server", {}),
    callback = M.synchronize,
  })
end

---@return boolean was_running
function M.stop()
  local connection = current
  if connection and connection.client then
    connection.client:stop()
    finish(connection, "The server was stopped.")
  end
  return connection ~= nil
end

return M
