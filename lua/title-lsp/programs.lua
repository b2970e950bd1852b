---Finds programs, but never in the current folder.
local M = {}

local WINDOWS = vim.fn.has("win32") == 1

---@param path string
---@return boolean
local function is_absolute(path)
  if WINDOWS then
    return (path:find("^%a:[/\\]") or path:find("^[/\\][/\\]")) ~= nil
  end
  return vim.startswith(path, "/")
end

---Given a bare name, `exepath()` would search an empty or relative entry of PATH, and on Windows
---the current folder. A cloned project could then supply the program.
---@param name string A bare name, or a path, which is taken as it is.
---@return string? path Absolute.
function M.find(name)
  local candidates = { name }
  if not name:find(WINDOWS and "[/\\]" or "/") then
    candidates = {}
    for entry in vim.gsplit(vim.env.PATH or "", WINDOWS and ";" or ":") do
      local folder = entry:match('^"(.*)"$') or entry
      if is_absolute(folder) then
        table.insert(candidates, vim.fs.joinpath(folder, name))
      end
    end
  end
  return vim.iter(candidates):map(vim.fn.exepath):find(function(path)
    return path ~= ""
  end)
end

---@param path string
---@return boolean
local function is_batch_file(path)
  return vim.list_contains({ "cmd", "bat" }, vim.fn.fnamemodify(path, ":e"):lower())
end

---Windows runs a `.cmd` or `.bat` file with cmd.exe, which would interpret its arguments. For one
---made by npm, pnpm or Yarn, this gives the command that the file itself runs.
---@param program string
---@return string[]? cmd Nil for any other batch file.
function M.bypass_batch_file(program)
  if not is_batch_file(program) then
    return { program }
  end
  local script = table.concat(vim.fn.readfile(program), "\n")
  local target = script:match('"%%~?dp0%%?\\([^"%%]+)"%s+%%%*')
  if not target or is_batch_file(target) then
    return nil
  end
  target = vim.fs.joinpath(vim.fs.dirname(program), (target:gsub("\\", "/")))
  if vim.fn.fnamemodify(target, ":e"):lower() == "exe" then
    return { target }
  end
  local node = M.find("node")
  return node and not is_batch_file(node) and { node, target } or nil
end

return M
