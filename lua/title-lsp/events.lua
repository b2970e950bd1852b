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
---@return integer autocmd
function M.on(event, listener)
  return vim.api.nvim_create_autocmd("User", {
    pattern = "TitleLsp" .. event,
    callback = function(fired)
      listener(fired.data)
    end,
  })
end

return M
