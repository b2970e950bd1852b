---Highlights the lines of a document as they come into view. Each reply is parsed by itself, so
---that the user's text stays literal and an unclosed tag affects no later message. The markdown
---filetype is not used, because its plugins may fetch a transcript's images.
local M = {}

local MAX_PARSED_BYTES = 200000
local PRIORITY = vim.hl.priorities.treesitter

local namespace = vim.api.nvim_create_namespace("title-lsp.highlight")

---By buffer. `done` has the lines and spans that are highlighted already.
---@type table<integer, { document: title_lsp.Document, done: table<any, true> }>
local attached = {}

---@param buffer integer
---@param lines string[]
---@param span title_lsp.Span
local function highlight_markdown(buffer, lines, span)
  local source = table.concat(lines, "\n", span[1], span[2]) .. "\n"
  if #source > MAX_PARSED_BYTES then
    return
  end
  local parser = vim.treesitter.get_string_parser(source, "markdown")
  parser:parse(true)
  parser:for_each_tree(function(tree, language)
    local query = vim.treesitter.query.get(language:lang(), "highlights")
    if not query then
      return
    end
    for id, node, metadata in query:iter_captures(tree:root(), source) do
      local name, row, column, end_row, end_column = query.captures[id], node:range()
      if name ~= "spell" and name ~= "nospell" and not vim.startswith(name, "_") then
        -- Fences stay visible, and so does all of a code block.
        local may_conceal = language:lang() == "markdown_inline"
        vim.api.nvim_buf_set_extmark(buffer, namespace, span[1] - 1 + row, column, {
          end_row = span[1] - 1 + end_row,
          end_col = end_column,
          hl_group = ("@%s.%s"):format(name, language:lang()),
          conceal = may_conceal and metadata.conceal or nil,
          priority = tonumber(metadata.priority) or PRIORITY,
          strict = false,
        })
      end
    end
  end)
end

vim.api.nvim_set_decoration_provider(namespace, {
  on_win = function(_, _, buffer, top, bottom)
    if not attached[buffer] then
      return false
    end
    local document, done = attached[buffer].document, attached[buffer].done
    for number = top + 1, math.min(bottom + 1, vim.api.nvim_buf_line_count(buffer)) do
      local span, group = document.markdown[number], document.groups[number]
      if span and not done[span] then
        -- A missing or outdated parser leaves the text plain.
        pcall(highlight_markdown, buffer, document.lines, span)
      elseif group and not done[number] then
        local mark = { end_col = #document.lines[number], hl_group = group, priority = PRIORITY }
        vim.api.nvim_buf_set_extmark(buffer, namespace, number - 1, 0, mark)
      end
      done[span or number] = true
    end
    return false
  end,
})

---Call this whenever the buffer's lines have changed.
---@param buffer integer
---@param document title_lsp.Document
function M.attach(buffer, document)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  attached[buffer] = { document = document, done = {} }
end

---@param buffer integer
function M.detach(buffer)
  attached[buffer] = nil
end

return M
