local M = {}

---@alias title_lsp.Event "TitleChanged"|"ListChanged"|"ServerStopped"|"TasksChanged"

---@param event title_lsp.Event
---@param data? table
function M.emit(event, data)
  vim.api.nvim_exec_autocmds("User", {
    pattern = "TitleLsp" .. event,
    data = data,
    modeline = false,
  })
end

---@param event title_lsp.Event
---@param listener fun(data: any)
---@param group? integer
---@return integer autocmd
function M.on(event, listener, group)
  return vim.api.nvim_create_autocmd("User", {
    pattern = "TitleLsp" .. event,
    group = group,
    callback = function(fired)
      listener(fired.data)
    end,
  })
end

return M
