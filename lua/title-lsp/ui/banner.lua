---A few lines at the top of the screen, for text that a picker plugin has no room for.
local scratch = require("title-lsp.ui.scratch")
local text = require("title-lsp.text")

local ABOVE_PICKERS = 190

---@class title_lsp.Banner
---@field private window? integer
local Banner = {}
Banner.__index = Banner

---@return title_lsp.Banner
function Banner.new()
  return setmetatable({}, Banner)
end

function Banner:close()
  if self.window and vim.api.nvim_win_is_valid(self.window) then
    vim.api.nvim_win_close(self.window, true)
  end
  self.window = nil
end

---@param paragraphs string[] With none, the banner closes.
function Banner:show(paragraphs)
  self:close()
  local lines = {}
  for _, paragraph in ipairs(paragraphs) do
    for _, line in ipairs(text.wrap(paragraph, vim.o.columns - 2)) do
      table.insert(lines, " " .. line)
    end
  end
  if #lines == 0 then
    return
  end
  local buffer = scratch.create()
  scratch.write(buffer, 0, lines)
  vim.bo[buffer].filetype = "title-lsp-banner"
  self.window = vim.api.nvim_open_win(buffer, false, {
    relative = "editor",
    row = 0,
    col = 0,
    width = vim.o.columns,
    height = #lines,
    style = "minimal",
    border = "none",
    focusable = false,
    noautocmd = true,
    zindex = ABOVE_PICKERS,
  })
  vim.wo[self.window].winhighlight = "NormalFloat:TitleLspNotice"
end

return Banner
