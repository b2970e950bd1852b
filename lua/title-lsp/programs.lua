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

return M
