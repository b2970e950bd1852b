---`:TitleLsp` and its subcommands.
local export = require("title-lsp.actions.export")
local install = require("title-lsp.server.install")
local marks = require("title-lsp.actions.marks")
local picker = require("title-lsp.picker")
local rename = require("title-lsp.actions.rename")
local report = require("title-lsp.report")
local resume = require("title-lsp.actions.resume")
local sessions = require("title-lsp.server.sessions")
local sidebar = require("title-lsp.sidebar")
local tasks = require("title-lsp.server.tasks")
local title_all = require("title-lsp.actions.title_all")
local undo = require("title-lsp.actions.changes")

local M = {}

---@alias title_lsp.Subcommand fun(scope: title_lsp.Scope, args: string)

---@return title_lsp.Name?
local function current_session()
  return vim.bo.filetype == "title-lsp" and sidebar.session() or sessions.of_buffer(0)
end

---Acts on the session that the user is looking at, or else asks which.
---@param verb string
---@param act fun(session: title_lsp.Name, args: string)
---@return title_lsp.Subcommand
local function on_session(verb, act)
  return function(scope, args)
    local session = current_session()
    if session then
      return act(session, args)
    end
    picker.open({
      prompt = verb .. " which session?",
      scope = scope,
      on_choice = function(chosen)
        act(chosen, args)
      end,
    })
  end
end

---@type table<string, title_lsp.Subcommand>
local subcommands = {
  clear = on_session("Clear the title of", rename.clear),
  export = on_session("Export", export.run),
  hide = on_session("Hide", marks.hide),
  install = install.run,
  pin = on_session("Pin", marks.pin),
  rename = on_session("Rename", function(session, args)
    rename.send(session, { args = args })
  end),
  resume = on_session("Resume", resume.session),
}
local TAKES_TEXT = { export = true, rename = true, search = true }
local FLAGS = { rename = "--auto", ["title-all"] = "--redo" }

function subcommands.pick(scope)
  picker.open({ scope = scope })
end

function subcommands.search(scope, query)
  if query == "" then
    return report.error("Usage: :TitleLsp search {query}")
  end
  picker.open({ scope = scope, query = query })
end

function subcommands.undo()
  local shown = sessions.of_buffer(0)
  if shown then
    undo.session(shown)
  elseif vim.bo.filetype == "title-lsp" then
    sidebar.undo()
  elseif not undo.own() then
    undo.anywhere()
  end
end

function subcommands.cancel()
  tasks.cancel(current_session())
end

subcommands["title-all"] = function(scope, flag)
  title_all.run(scope, flag:find("%S") ~= nil)
end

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
  elseif args:find("%S") and not TAKES_TEXT[name] and vim.trim(args) ~= FLAGS[name] then
    report.error(
      ("%s takes %s."):format(name, FLAGS[name] and "only " .. FLAGS[name] or "no arguments")
    )
  else
    subcommands[name](everywhere and "all" or "workspace", args)
  end
end

---@param line string The command line, up to the cursor.
---@return string[]
function M.complete(line)
  local words = vim.split(line:match("%u%a*!?%s+(.*)$") or "", "%s+")
  if #words == 2 and words[1] == "export" then
    return vim.fn.getcompletion(words[2], "file")
  end
  local candidates = #words == 1 and names or #words == 2 and { FLAGS[words[1]] }
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, words[#words])
  end, candidates or {})
end

return M
