---JSON-RPC over the server's standard streams. Neovim's own transport copies every message to the
---LSP log at the debug level, and ours hold API keys and unmasked transcripts.
local M = {}

---@param on_message fun(message: table)
---@return fun(err: string?, chunk: string?)
local function frame_reader(on_message)
  local chunks, size, needed = {}, 0, 0
  return function(_, chunk)
    if not chunk then
      return
    end
    table.insert(chunks, chunk)
    size = size + #chunk
    while size > 0 and size >= needed do
      local unread = table.concat(chunks)
      local length, start = unread:match("Content%-Length: (%d+).-\r\n\r\n()")
      needed = length and start + tonumber(length) - 1 or size + 1
      if size >= needed then
        local body = unread:sub(start, needed)
        chunks, size, needed = { unread:sub(needed + 1) }, size - needed, 0
        vim.schedule(function()
          on_message(vim.json.decode(body, { luanil = { object = true } }))
        end)
      end
    end
  end
end

---@param cmd string[]
---@param settings table Added to `initialize` here, because Neovim also logs a client's config.
---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
function M.start(cmd, settings, dispatchers)
  local process
  local callbacks, last_id = {}, 0

  local function send(message)
    message.jsonrpc = "2.0"
    local body = vim.json.encode(message)
    if process:is_closing() then
      return false
    end
    process:write(("Content-Length: %d\r\n\r\n"):format(#body) .. body)
    return true
  end

  local function receive(message)
    if message.method and message.id then
      local result, err = dispatchers.server_request(message.method, message.params)
      send({ id = message.id, result = result, error = err })
    elseif message.method then
      dispatchers.notification(message.method, message.params)
    elseif callbacks[message.id] then
      local callback = callbacks[message.id]
      callbacks[message.id] = nil
      callback(message.error, message.result)
    end
  end

  process = vim.system(cmd, {
    -- Not the project, whose files `python -m` would import.
    cwd = vim.uv.os_homedir(),
    detach = vim.fn.has("win32") == 0,
    stdin = true,
    stdout = frame_reader(receive),
    stderr = function(_, chunk)
      if chunk then
        vim.lsp.log.error("title-lsp", "stderr", chunk)
      end
    end,
  }, function(ended)
    dispatchers.on_exit(ended.code, ended.signal)
  end)

  return {
    request = function(method, params, callback, on_reply)
      if params and method == "initialize" then
        params = vim.tbl_extend("force", params, { initializationOptions = settings })
      end
      last_id = last_id + 1
      local id = last_id
      local sent = send({ id = id, method = method, params = params })
      callbacks[id] = function(err, result)
        if on_reply then
          on_reply(id)
        end
        callback(err, result, id)
      end
      return sent, id
    end,
    notify = function(method, params)
      return send({ method = method, params = params })
    end,
    is_closing = function()
      return process:is_closing()
    end,
    terminate = function()
      process:kill("sigterm")
    end,
  }
end

return M
