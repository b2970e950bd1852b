---Finds the server's program.
local config = require("title-lsp.config")
local programs = require("title-lsp.programs")

local M = {}

---The plugin's own folder, which also holds the server's source.
M.checkout = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h")

---The version of the server that this plugin came with.
---@return string?
function M.checkout_version()
  local path = vim.fs.joinpath(M.checkout, "title_lsp", "__init__.py")
  local source = vim.fn.filereadable(path) == 1 and table.concat(vim.fn.readfile(path), "\n") or ""
  return source:match('__version__ = "(.-)"')
end

---The virtual environment that `:TitleLsp install` makes.
M.environment = vim.fs.joinpath(vim.fn.stdpath("data") --[[@as string]], "title-lsp", "venv")

---@param name string
---@return string
function M.in_environment(name)
  if vim.fn.has("win32") == 1 then
    return vim.fs.joinpath(M.environment, "Scripts", name .. ".exe")
  end
  return vim.fs.joinpath(M.environment, "bin", name)
end

---The `cmd` option, else the installed server, else `title-lsp` on PATH.
---@return string[]? cmd
---@return string? problem
function M.find()
  local chosen = config.current.cmd
  for _, cmd in
    ipairs(chosen and { chosen } or { { M.in_environment("title-lsp") }, { "title-lsp" } })
  do
    -- Normalizing would turn ./server into a bare name.
    local path = cmd[1]:find("^%.[/\\]") and cmd[1] or vim.fs.normalize(cmd[1])
    local program = programs.find(path)
    if program then
      return { program, unpack(cmd, 2) }
    end
  end
  if chosen then
    return nil, ("%s cannot be run. Correct cmd in setup()."):format(chosen[1])
  end
  return nil, "The server is not installed. Run :TitleLsp install."
end

return M
