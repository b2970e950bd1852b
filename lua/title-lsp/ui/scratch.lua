---Read-only buffers for text that came from a transcript.
local text = require("title-lsp.text")

local M = {}

---@alias title_lsp.Chunk [string, string?] Text and its highlight group.

M.namespace = vim.api.nvim_create_namespace("title-lsp.scratch")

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

---Replace the lines from `first`, counted from 0, up to `stop` or the end.
---@param buffer integer
---@param first integer
---@param lines string[]
---@param stop? integer
function M.write(buffer, first, lines, stop)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first, stop or -1, false, lines)
  vim.bo[buffer].modifiable = false
end

---@param chunks title_lsp.Chunk[]
---@return string line
---@return { [1]: [integer, integer], [2]: string }[] highlights Bytes, and their group.
function M.join(chunks)
  local line, highlights = "", {}
  for _, chunk in ipairs(chunks) do
    table.insert(highlights, { { #line, #line + #chunk[1] }, chunk[2] })
    line = line .. text.one_line(chunk[1])
  end
  return line, highlights
end

---Replace all lines, and all extmarks in `M.namespace`.
---@param buffer integer
---@param lines title_lsp.Chunk[][]
function M.write_chunks(buffer, lines)
  local texts, highlights = {}, {}
  for number, chunks in ipairs(lines) do
    texts[number], highlights[number] = M.join(chunks)
  end
  vim.api.nvim_buf_clear_namespace(buffer, M.namespace, 0, -1)
  M.write(buffer, 0, texts)
  for number, of_line in ipairs(highlights) do
    for _, highlight in ipairs(of_line) do
      local mark = { end_col = highlight[1][2], hl_group = highlight[2] }
      vim.api.nvim_buf_set_extmark(buffer, M.namespace, number - 1, highlight[1][1], mark)
    end
  end
end

return M
