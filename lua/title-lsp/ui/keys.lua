---Maps the configured keys to a buffer's actions, and lists them.
local config = require("title-lsp.config")
local scratch = require("title-lsp.ui.scratch")
local text = require("title-lsp.text")

local M = {}

---@class title_lsp.KeyAction
---@field name string
---@field description string
---@field run fun(first: integer, last: integer, is_selection: boolean) Gets the cursor's line, or the selected lines.
---@field is_visual? boolean It works on a visual selection too.

---@param lines string[]
local function show_help(lines)
  local buffer = scratch.create()
  scratch.write(buffer, 0, lines)
  local window = vim.api.nvim_open_win(buffer, true, {
    relative = "win",
    row = 1,
    col = 1,
    width = math.max(unpack(vim.tbl_map(text.width, lines))) + 1,
    height = math.min(#lines, vim.o.lines - 5),
    style = "minimal",
    border = "rounded",
    title = " Keys ",
  })
  local function close()
    pcall(vim.api.nvim_win_close, window, true)
  end
  for _, key in ipairs({ "q", "<Esc>", "g?" }) do
    vim.keymap.set("n", key, close, { buffer = buffer, nowait = true })
  end
  vim.api.nvim_create_autocmd("WinLeave", { buffer = buffer, callback = close })
end

---@param name string
---@return string[]
local function keys_for(name)
  local found = {}
  for key, action in vim.spairs(config.current.keys) do
    if action == name then
      table.insert(found, key)
    end
  end
  return found
end

---@param name string
---@return string? key
function M.first(name)
  return keys_for(name)[1]
end

---Such as "m: load more", or nothing if the action has no key.
---@param name string
---@param effect string
---@return string
function M.hint(name, effect)
  local key = M.first(name)
  return key and ("%s: %s"):format(key, effect) or ""
end

---@param action title_lsp.KeyAction
local function run_on_selection(action)
  local one, other = vim.fn.line("v"), vim.fn.line(".")
  local is_selection = vim.fn.mode() ~= "n"
  if is_selection then
    vim.cmd.normal({ vim.keycode("<Esc>"), bang = true })
  end
  action.run(math.min(one, other), math.max(one, other), is_selection)
end

---@param buffer integer
---@param actions title_lsp.KeyAction[]
function M.bind(buffer, actions)
  local lines = {}
  local help = {
    name = "help",
    description = "List the keys",
    run = function()
      show_help(lines)
    end,
  }
  for _, action in ipairs(vim.list_extend(vim.list_slice(actions), { help })) do
    for _, key in ipairs(keys_for(action.name)) do
      local options = { buffer = buffer, nowait = true, desc = action.description }
      vim.keymap.set(action.is_visual and { "n", "x" } or "n", key, function()
        run_on_selection(action)
      end, options)
      local several = action.is_visual and " (also a selection)" or ""
      table.insert(lines, (" %-5s %s%s"):format(key, action.description, several))
    end
  end
end

return M
