---`:TitleLsp` and its subcommands.
local install = require("title-lsp.install")
local picker = require("title-lsp.picker")
local preview = require("title-lsp.preview")
local rename = require("title-lsp.rename")
local report = require("title-lsp.report")
local sidebar = require("title-lsp.sidebar")
local tasks = require("title-lsp.tasks")
local title_all = require("title-lsp.title_all")

local M = {}

---@return string?
local function current_session_id()
  local session = vim.bo.filetype == "title-lsp" and sidebar.session()
  return session and session.sessionId or vim.b.title_lsp_session
end

---@type table<string, fun(scope: title_lsp.Scope, args: string)>
local subcommands = {}
local TAKES_TEXT = { rename = true, search = true }

function subcommands.rename(scope, args)
  local session_id = current_session_id()
  if session_id then
    return rename.send({ sessionId = session_id, args = args })
  end
  picker.choose({ prompt = "Rename which session?", scope = scope }, function(session)
    rename.send({ sessionId = session.sessionId, args = args })
  end)
end

function subcommands.pick(scope)
  picker.choose({ prompt = "Sessions", scope = scope }, preview.open)
end

function subcommands.search(scope, query)
  if query == "" then
    return report.error("Usage: :TitleLsp search {query}")
  end
  local prompt = ('Sessions with "%s"'):format(query)
  picker.choose({ prompt = prompt, scope = scope, query = query }, preview.open)
end

function subcommands.cancel()
  tasks.cancel(current_session_id())
end

subcommands["title-all"] = title_all.run
subcommands.install = install.run

local names = vim.tbl_keys(subcommands)
table.sort(names)

---@param line string What follows the command's name.
---@param everywhere boolean
function M.run(line, everywhere)
  local name, args = line:match("^%s*(%S*)%s*(.*)$")
  if name == "" then
    sidebar.toggle(everywhere and "all" or nil)
  elseif not subcommands[name] then
    report.error(("%s is not one of %s."):format(name, table.concat(names, ", ")))
  elseif args:find("%S") and not TAKES_TEXT[name] then
    report.error(("%s takes no arguments."):format(name))
  else
    subcommands[name](everywhere and "all" or "workspace", args)
  end
end

---@param line string The command line, up to the cursor.
---@return string[]
function M.complete(line)
  local words = vim.split(line:match("%u%a*!?%s+(.*)$") or "", "%s+")
  local candidates = #words == 1 and names or #words == 2 and words[1] == "rename" and { "--auto" }
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, words[#words])
  end, candidates or {})
end

return M
