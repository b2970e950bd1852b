local M = {}

---@class title_lsp.Options
---@field cmd? string[]
---@field settings? table<string, any>
---@field autostart? boolean
---@field width? integer
---@field keys? table<string, string|false>

---@class title_lsp.Config
---@field cmd? string[]
---@field width? integer
local defaults = {
  -- The server's settings. They outrank config.toml, so only what the user set belongs here.
  ---@type table<string, any>
  settings = {},
  autostart = false,
  ---@type table<string, string|false>
  keys = {
    ["<CR>"] = "open",
    p = "preview",
    o = "resume",
    r = "rename",
    a = "rename_auto",
    A = "title_all",
    x = "cancel",
    s = "search",
    S = "switch_scope",
    m = "load_more",
    R = "refresh",
    q = "close",
    ["g?"] = "help",
  },
}

local TYPES =
  { cmd = "table", settings = "table", autostart = "boolean", width = "number", keys = "table" }

M.current = defaults

---@param options title_lsp.Options
function M.set(options)
  for name, value in pairs(options) do
    if not TYPES[name] then
      error(("title-lsp: %s is no option. The server's go in `settings`."):format(name), 0)
    end
    vim.validate(name, value, TYPES[name])
  end
  vim.validate("cmd", options.cmd, function(cmd)
    return type(cmd[1]) == "string"
  end, true, "a program and its arguments")
  M.current = vim.tbl_deep_extend("force", defaults, vim.deepcopy(options))
end

return M
