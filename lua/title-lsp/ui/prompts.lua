---Questions to the user, through `vim.ui`.
local Banner = require("title-lsp.ui.banner")
local text = require("title-lsp.text")

local M = {}

local MAX_PICKER_PROMPT = 60

---@alias title_lsp.Choice [string, fun()?] What the menu shows, and what choosing it does.

---Neovim's own menu shows a whole prompt. A plugin's cuts it to the width of a window's title.
---@param prompt string
---@return boolean
local function may_be_cut(prompt)
  local is_builtin = debug.getinfo(vim.ui.select, "S").source:find("vim[/\\]ui") ~= nil
  return not is_builtin and text.width(prompt) > MAX_PICKER_PROMPT
end

---@param question string
---@param choices title_lsp.Choice[]
---@param on_dismiss? fun()
function M.choose(question, choices, on_dismiss)
  local prompt, banner = text.one_line(question), Banner.new()
  if may_be_cut(prompt) then
    banner:show({ prompt })
  end
  local labels = vim.tbl_map(function(choice)
    return text.one_line(choice[1])
  end, choices)
  vim.ui.select(labels, { prompt = prompt, kind = "title-lsp.confirm" }, function(_, number)
    banner:close()
    -- Clear the built-in menu, or the next message would wait for Enter.
    vim.cmd.redraw()
    local run = on_dismiss
    if number then
      run = choices[number][2]
    end
    if run then
      run()
    end
  end)
end

---@param question string
---@param on_yes fun()
---@param on_no? fun() Also called if the menu is dismissed.
function M.confirm(question, on_yes, on_no)
  M.choose(question, { { "Yes", on_yes }, { "No", on_no } }, on_no)
end

---@param options { prompt: string, default: string?, completion: string? }
---@param on_text fun(text: string) Gets the answer, trimmed.
---@param on_dismiss? fun() Also called for an empty answer.
function M.input(options, on_text, on_dismiss)
  vim.ui.input(options, function(typed)
    if typed and typed:find("%S") then
      on_text(vim.trim(typed))
    elseif on_dismiss then
      on_dismiss()
    end
  end)
end

return M
