local M = {}

---@alias title_lsp.PickerName "snacks"|"telescope"|"fzf-lua"|"select"

---@class title_lsp.Options
---@field cmd? string[]
---@field settings? table<string, any>
---@field autostart? boolean
---@field width? integer
---@field compact? boolean
---@field keys? table<string, string|false>
---@field picker? title_lsp.PickerName
---@field picker_keys? table<string, string|false>

---@class title_lsp.Config
---@field cmd? string[]
---@field width? integer
---@field picker? title_lsp.PickerName
local defaults = {
  -- The server's settings. They override config.toml, so only what the user set belongs here.
  ---@type table<string, any>
  settings = {},
  autostart = false,
  compact = false,
  ---@type table<string, string|false>
  keys = {
    ["<CR>"] = "open",
    p = "preview",
    o = "resume",
    O = "fork",
    c = "continue",
    r = "rename",
    a = "rename_auto",
    C = "clear",
    u = "undo",
    ["<C-r>"] = "redo",
    P = "pin",
    D = "hide",
    X = "export",
    A = "title_all",
    gA = "decline",
    x = "cancel",
    s = "search",
    gs = "reword",
    S = "switch_scope",
    ["g."] = "show_hidden",
    m = "load_more",
    R = "refresh",
    q = "close",
    ["g?"] = "help",
  },
  ---@type table<string, string|false>
  picker_keys = {
    ["<C-o>"] = "resume",
    ["<C-e>"] = "rename",
    ["<C-s>"] = "pin",
    ["<C-x>"] = "hide",
    ["<C-z>"] = "undo",
    ["<C-y>"] = "redo",
    ["<C-a>"] = "switch_scope",
    ["<M-o>"] = "fork",
    ["<M-c>"] = "continue",
    ["<M-t>"] = "title_all",
    ["<M-e>"] = "export",
    ["<M-s>"] = "reword",
  },
}

local TYPES = {
  cmd = "table",
  settings = "table",
  autostart = "boolean",
  width = "number",
  compact = "boolean",
  keys = "table",
  picker = "string",
  picker_keys = "table",
}

M.current = defaults
M.PICKERS = "snacks, telescope, fzf-lua or select"

---@param name any
---@return boolean
function M.is_picker(name)
  return vim.list_contains({ "snacks", "telescope", "fzf-lua", "select" }, name)
end

---@param options title_lsp.Options
function M.set(options)
  for name, value in pairs(options) do
    if not TYPES[name] then
      error(
        ("title-lsp: %s is not an option. The server's settings go in `settings`."):format(name),
        0
      )
    end
    vim.validate(name, value, TYPES[name])
  end
  vim.validate("cmd", options.cmd, function(cmd)
    return type(cmd[1]) == "string"
  end, true, "a program and its arguments")
  vim.validate("picker", options.picker, M.is_picker, true, M.PICKERS)
  M.current = vim.tbl_deep_extend("force", defaults, vim.deepcopy(options))
end

return M
