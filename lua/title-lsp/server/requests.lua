---Requests wait for the server to start, go out in order, and are each answered exactly once.
local report = require("title-lsp.report")
local connection = require("title-lsp.server.connection")

local M = {}

local QUIT_TIMEOUT_MS = 15000

---@alias title_lsp.Cancel fun()
---@alias title_lsp.Callback fun(err: title_lsp.Error?, result: any)

---@class title_lsp.Request
---@field method string
---@field params table
---@field callback title_lsp.Callback
---@field client? vim.lsp.Client
---@field id? integer

---@type title_lsp.Request[]
local queue = {}
---@type table<title_lsp.Request, true>
local unanswered = {}

---@param request title_lsp.Request
---@param err? title_lsp.Error
---@param result? any
local function answer(request, err, result)
  if unanswered[request] then
    unanswered[request] = nil
    vim.schedule(function()
      request.callback(err, result)
    end)
  end
end

---@param err title_lsp.Error
local function fail_all(err)
  queue = {}
  for request in pairs(unanswered) do
    answer(request, err)
  end
end

---@param client vim.lsp.Client
---@param request title_lsp.Request
local function transmit(client, request)
  local function on_reply(err, result)
    local defaults = err and { reason = "internal", message = err.message }
    answer(request, err and vim.tbl_extend("force", defaults, err.data or {}), result)
  end
  -- Not `client:request`, which logs the params.
  local encoded, problem, id = pcall(client.rpc.request, request.method, request.params, on_reply)
  if encoded then
    request.client, request.id = client, id
  else
    answer(request, { reason = "invalid_params", message = tostring(problem) })
  end
end

local function flush()
  local client = connection.client()
  while client and queue[1] do
    local request = table.remove(queue, 1)
    if unanswered[request] then
      transmit(client, request)
    end
  end
end

---Quitting would lose a turn that the server has not stored yet.
local function wait_for_turns()
  vim.wait(QUIT_TIMEOUT_MS, function()
    return not vim.iter(pairs(unanswered)):any(function(request)
      return request.method == "session/turn"
    end)
  end, 10)
end

---@return string? problem
function M.connect()
  if connection.client() then
    flush()
    return
  end
  vim.api.nvim_create_autocmd("ExitPre", {
    group = vim.api.nvim_create_augroup("title-lsp.requests", {}),
    callback = wait_for_turns,
  })
  local problem = connection.start(flush, fail_all)
  if problem then
    fail_all({ reason = "no_server", message = problem })
  end
  return problem
end

---@param method string
---@param params? table
---@param callback? title_lsp.Callback Without one, a failure is shown to the user.
---@return title_lsp.Cancel
function M.send(method, params, callback)
  ---@type title_lsp.Request
  local request = {
    method = method,
    params = params and next(params) and vim.deepcopy(params) or vim.empty_dict(),
    callback = callback or report.failure,
  }
  unanswered[request] = true
  table.insert(queue, request)
  M.connect()
  return function()
    -- This is sent after the reply too, since it then stops the title that a turn started.
    if request.id and request.client == connection.client() then
      request.client:notify("$/cancelRequest", { id = request.id })
    end
    answer(request, { reason = "cancelled", message = "The request was cancelled." })
  end
end

return M
