---Marks what a search found in a session's buffer, and goes to it.
local matches = require("title-lsp.ui.matches")

local M = {}

local namespace = vim.api.nvim_create_namespace("title-lsp.found")

---Replaces the buffer's earlier marks.
---@param buffer integer
---@param entries table<integer, title_lsp.Span>
---@param found title_lsp.Match[]
function M.mark(buffer, entries, found)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  local pattern, spans = matches.pattern(found), {}
  for _, match in ipairs(pattern and found or {}) do
    if entries[match.entry] then
      spans[entries[match.entry]] = true
    end
  end
  for span in pairs(spans) do
    ---@type table[]
    local hits = vim.fn.matchbufline(buffer, assert(pattern), span[1], span[2])
    for _, hit in ipairs(hits) do
      local mark = { end_col = hit.byteidx + #hit.text, hl_group = "TitleLspMatch" }
      vim.api.nvim_buf_set_extmark(buffer, namespace, hit.lnum - 1, hit.byteidx, mark)
    end
  end
end

---Make `n` and `N` stop at each occurrence of the words that matched.
---@param found title_lsp.Match[]
function M.set_search_pattern(found)
  local pattern = matches.pattern(found)
  if pattern then
    vim.fn.setreg("/", pattern)
  end
end

---Scroll so that the cursor is about a third of the way down.
---@param window integer
local function scroll_to_cursor(window)
  local top = vim.fn.line(".")
  local room = math.floor(vim.api.nvim_win_get_height(window) / 3)
  while top > 1 do
    local above = { start_row = top - 2, end_row = vim.fn.line(".") - 2 }
    if vim.api.nvim_win_text_height(window, above).all > room then
      break
    end
    top = top - 1
  end
  vim.fn.winrestview({ topline = top })
end

---@param buffer integer
---@param span title_lsp.Span The lines of the match's entry.
---@param match title_lsp.Match
function M.go_to(buffer, span, match)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_call(window, function()
      vim.fn.cursor(span[1], 1)
      -- The match's line is masked, so the buffer may not contain it.
      if vim.fn.search(matches.line_pattern(match), "cW", span[2]) == 0 then
        vim.fn.search(matches.pattern({ match }) or "^", "cW", span[2])
      end
      -- Not `:normal`, which would end a picker's insert or terminal mode.
      pcall(vim.api.nvim_command, "silent! .foldopen!")
      scroll_to_cursor(window)
    end)
  end
end

return M
