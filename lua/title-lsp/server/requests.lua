---Requests wait for the server to start, go out in order, and are each answered exactly once.
local report = require("title-lsp.report")
local server = require("title-lsp.server.connection")

local M = {}

local LAST_TURNS_MS = 15000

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
    if err and err.code == vim.lsp.protocol.ErrorCodes.MethodNotFound then
      err.message = "The server is older than this plugin. Run :TitleLsp install."
    end
    local reason = err and vim.tbl_get(err, "data", "reason") or "internal"
    answer(request, err and { reason = reason, message = err.message }, result)
  end
  local encoded, problem, id =
    pcall(client.request, client, request.method, request.params, on_reply)
  if encoded then
    request.client, request.id = client, id
  else
    answer(request, { reason = "invalid_params", message = tostring(problem) })
  end
end

local function flush()
  local client = server.client()
  while client and queue[1] do
    local request = table.remove(queue, 1)
    if unanswered[request] then
      transmit(client, request)
    end
  end
end

---Quitting would lose a turn that the server has not stored yet.
local function wait_for_turns()
  vim.wait(LAST_TURNS_MS, function()
    return not vim.iter(pairs(unanswered)):any(function(request)
      return request.method == "session/turn"
    end)
  end, 10)
end

---@return string? problem
function M.connect()
  if server.client() then
    flush()
    return
  end
  vim.api.nvim_create_autocmd("ExitPre", {
    group = vim.api.nvim_create_augroup("title-lsp.requests", {}),
    callback = wait_for_turns,
  })
  local problem = server.start(flush, fail_all)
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
    -- Also after the reply, when it ends the title that a turn started.
    if request.id and request.client == server.client() then
      request.client:notify("$/cancelRequest", { id = request.id })
    end
    -- Neovim never passes on the reply to a cancelled request.
    answer(request, { reason = "cancelled", message = "The request was cancelled." })
  end
end

return M
