local confirm = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")

local M = {}

local FORMATS = { html = "html", htm = "html", json = "json" }

---@param session title_lsp.Session
---@param path string
local function write(session, path)
  local format = FORMATS[vim.fn.fnamemodify(path, ":e"):lower()] or "markdown"
  local function save(result)
    local file, problem = io.open(path, "wb")
    if file then
      local _, unwritten = file:write(result.text)
      local _, unclosed = file:close()
      problem = unwritten or unclosed
    end
    if problem then
      return report.error(("Cannot export: %s."):format(problem))
    end
    report.info(('Exported "%s" to %s.'):format(session.label, vim.fn.fnamemodify(path, ":~:.")))
  end
  local params = sessions.params(session, { format = format })
  requests.send("session/export", params, report.or_else(save))
end

---@param session title_lsp.Session
---@param file? string
local function export_to(session, file)
  if not (file and file:find("%S")) then
    return
  end
  local path = vim.fs.abspath(vim.trim(file))
  if not vim.uv.fs_lstat(path) then
    return write(session, path)
  end
  confirm(("Overwrite %s?"):format(vim.fn.fnamemodify(path, ":~:.")), function()
    write(session, path)
  end)
end

---@param name title_lsp.Name
---@param file? string Its ending chooses the format. Without one, the user is asked.
function M.run(name, file)
  sessions.fetch(name, function(session)
    if file and file:find("%S") then
      return export_to(session, file)
    end
    local stem = session.label:lower():gsub("[^%w\128-\255]+", "-"):match("^%-*(.-)%-*$")
    local default = vim.fn.slice(stem ~= "" and stem or "session", 0, 60) .. ".md"
    local prompt = "Export to (.md, .html or .json): "
    vim.ui.input({ prompt = prompt, default = default, completion = "file" }, function(typed)
      export_to(session, typed)
    end)
  end)
end

return M
