---Read-only buffers for text that came from a transcript.
local M = {}

---@param name? string
---@return integer buffer
function M.create(name)
  local buffer = vim.api.nvim_create_buf(false, true)
  local options = vim.bo[buffer]
  options.modeline, options.modifiable = false, false
  options.bufhidden, options.undolevels = "wipe", -1
  if name then
    -- A restored session file leaves an empty buffer of this name behind.
    for _, other in ipairs(vim.api.nvim_list_bufs()) do
      if vim.api.nvim_buf_get_name(other) == name then
        vim.api.nvim_buf_delete(other, { force = true })
      end
    end
    vim.api.nvim_buf_set_name(buffer, name)
  end
  return buffer
end

---Replace the lines from `first`, counted from 0, to the end.
---@param buffer integer
---@param first integer
---@param lines string[]
function M.write(buffer, first, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

return M
