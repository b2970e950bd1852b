---Writes one session to a file, or several to a folder.
local prompts = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")
local text = require("title-lsp.text")

local M = {}

local FORMATS = { html = "html", htm = "html", json = "json" }
local MAX_STEM_CHARACTERS = 60

---@param path string
---@return string
local function short(path)
  return vim.fn.fnamemodify(path, ":~:.")
end

---@param session title_lsp.SessionRow
---@return string
local function file_stem(session)
  local stem = session.label:lower():gsub("[^%w\128-\255]+", "-"):match("^%-*(.-)%-*$")
  return vim.fn.slice(stem ~= "" and stem or "session", 0, MAX_STEM_CHARACTERS)
end

---@param session title_lsp.SessionRow
---@param path string Its ending chooses the format.
---@param callback fun(problem: string?)
local function write(session, path, callback)
  local format = FORMATS[vim.fn.fnamemodify(path, ":e"):lower()] or "markdown"
  local params = sessions.params(session, { format = format })
  requests.send("session/export", params, function(err, result)
    if err then
      callback(report.explain(err))
      return
    end
    local file, problem = io.open(path, "wb")
    if file then
      local _, unwritten = file:write(result.text)
      local _, unclosed = file:close()
      problem = unwritten or unclosed
    end
    callback(problem and problem .. ".")
  end)
end

---@param session title_lsp.SessionRow
---@param path string
local function export_one(session, path)
  local function export()
    write(session, path, function(problem)
      if problem then
        return report.error("Cannot export: " .. problem)
      end
      report.info(('Exported "%s" to %s.'):format(session.label, short(path)))
    end)
  end
  if vim.uv.fs_lstat(path) then
    prompts.confirm(("Overwrite %s?"):format(short(path)), export)
  else
    export()
  end
end

---@param stem string
---@param ending string
---@return string
local function unused_path(stem, ending)
  local path, number = ("%s.%s"):format(stem, ending), 1
  while vim.uv.fs_lstat(path) do
    number = number + 1
    path = ("%s-%d.%s"):format(stem, number, ending)
  end
  return path
end

---Overwrites no file, and goes on past a session that fails.
---@param rows title_lsp.SessionRow[]
---@param folder string
---@param ending string
local function export_many(rows, folder, ending)
  if not pcall(vim.fn.mkdir, folder, "p") then
    return report.error(("Cannot export: %s is not a folder."):format(short(folder)))
  end
  local failures = {}
  local function export(number)
    local row = rows[number]
    if not row then
      local done = ("Exported %s to %s."):format(
        text.count(#rows - #failures, "session"),
        short(folder)
      )
      return report.outcome(
        done,
        failures[1] and ("%d failed, first %s"):format(#failures, failures[1])
      )
    end
    write(row, unused_path(vim.fs.joinpath(folder, file_stem(row)), ending), function(problem)
      if problem then
        table.insert(failures, ('"%s": %s'):format(row.label, problem))
      end
      export(number + 1)
    end)
  end
  export(1)
end

---@param rows title_lsp.SessionRow[]
---@param folder string
local function ask_for_format(rows, folder)
  local function choice(name, ending)
    return {
      name,
      function()
        export_many(rows, folder, ending)
      end,
    }
  end
  prompts.choose(
    "Export as",
    { choice("Markdown", "md"), choice("HTML", "html"), choice("JSON", "json") }
  )
end

---@param rows title_lsp.SessionRow[]
---@param target? string A file for one session, or a folder for several. Without it, the user is asked.
function M.run(rows, target)
  local function export_to(typed)
    local path = vim.fs.normalize(vim.fs.abspath(typed), { expand_env = false })
    if rows[2] then
      ask_for_format(rows, path)
    else
      export_one(rows[1], path)
    end
  end
  if target and target:find("%S") then
    export_to(vim.trim(target))
  elseif rows[2] then
    -- Not the project, where exports could be committed by accident.
    local prompt = ("Export %d sessions to the folder: "):format(#rows)
    prompts.input({ prompt = prompt, default = "~/sessions", completion = "dir" }, export_to)
  else
    local prompt, default = "Export to (.md, .html or .json): ", file_stem(rows[1]) .. ".md"
    prompts.input({ prompt = prompt, default = default, completion = "file" }, export_to)
  end
end

return M
