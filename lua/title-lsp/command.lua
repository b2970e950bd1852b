---`:TitleLsp` and its subcommands.
local actions = require("title-lsp.actions")
local blame = require("title-lsp.blame")
local changes = require("title-lsp.actions.changes")
local install = require("title-lsp.server.install")
local marks = require("title-lsp.actions.marks")
local model = require("title-lsp.actions.model")
local picker = require("title-lsp.picker")
local recap = require("title-lsp.recap")
local rename = require("title-lsp.actions.rename")
local report = require("title-lsp.report")
local sessions = require("title-lsp.server.sessions")
local sidebar = require("title-lsp.sidebar")
local tasks = require("title-lsp.server.tasks")
local title_all = require("title-lsp.actions.title_all")

local M = {}

---@class title_lsp.Invocation
---@field scope title_lsp.Scope
---@field args string
---@field first integer The range's first line, or the cursor's.
---@field last integer
---@field has_range boolean

---@class title_lsp.Subcommand
---@field run fun(call: title_lsp.Invocation)
---@field takes_text? boolean Otherwise it takes only the `words`.
---@field words? string[] What completion offers.
---@field takes_path? boolean

---@return boolean
local function in_sidebar()
  return vim.bo.filetype == "title-lsp"
end

---@param call title_lsp.Invocation
---@return title_lsp.SessionRow[]
local function sidebar_rows(call)
  return in_sidebar() and sidebar.rows(call.first, call.last) or {}
end

---Acts on the sessions that the user is looking at, or else asks which.
---@param verb string
---@param act string|fun(rows: title_lsp.SessionRow[], args: string) The name of an action, or a function.
---@return fun(call: title_lsp.Invocation)
local function on_sessions(verb, act)
  return function(call)
    local function run(rows)
      if type(act) == "string" then
        actions.run(act, rows, call.args)
      else
        act(rows, call.args)
      end
    end
    local rows, shown = sidebar_rows(call), sessions.of_buffer(0)
    if rows[1] then
      run(rows)
    elseif shown then
      sessions.fetch(shown, function(row)
        run({ row })
      end)
    else
      picker.open({ prompt = verb .. " which session?", scope = call.scope, on_choices = run })
    end
  end
end

---@param call title_lsp.Invocation
local function unhide(call)
  local rows = sidebar_rows(call)
  if rows[1] and rows[1].hidden then
    return marks.unhide(rows)
  end
  picker.open({
    prompt = "Unhide which session?",
    scope = call.scope,
    hidden = true,
    on_choices = marks.unhide,
  })
end

---@param call title_lsp.Invocation
local function search(call)
  local query, flags = call.args:gsub("^%-%-reword%f[%s%z]%s*", "")
  if query == "" then
    return report.error("Usage: :TitleLsp search {query}")
  end
  picker.open({ scope = call.scope, query = query, reword = flags > 0 })
end

---@param call title_lsp.Invocation
local function undo(call)
  local shown = sessions.of_buffer(0)
  if shown then
    changes.undo_in(shown)
  elseif in_sidebar() then
    changes.undo(sidebar_rows(call)[1])
  else
    changes.reverse_anywhere("undo")
  end
end

local function redo()
  local shown = sessions.of_buffer(0)
  if shown or in_sidebar() then
    changes.redo(shown)
  else
    changes.reverse_anywhere("redo")
  end
end

---@param call title_lsp.Invocation
local function title_sessions(call)
  local params = {
    redo = call.args:find("--redo", 1, true) ~= nil,
    stale = call.args:find("--stale", 1, true) ~= nil,
  }
  if call.has_range and in_sidebar() then
    title_all.run_on(sidebar_rows(call), params)
  else
    title_all.run(vim.tbl_extend("force", params, { scope = call.scope }))
  end
end

---@type table<string, title_lsp.Subcommand>
local subcommands = {
  cancel = {
    run = function(call)
      tasks.cancel(sidebar_rows(call)[1] or sessions.of_buffer(0))
    end,
  },
  clear = { run = on_sessions("Clear the title of", "clear") },
  continue = { run = on_sessions("Continue", "continue"), takes_text = true },
  export = { run = on_sessions("Export", "export"), takes_text = true, takes_path = true },
  file = {
    run = function(call)
      blame.file(call.args:find("%S") and vim.trim(call.args) or nil)
    end,
    takes_text = true,
    takes_path = true,
  },
  fork = { run = on_sessions("Fork", "fork") },
  hide = { run = on_sessions("Hide", "hide") },
  install = { run = install.run },
  line = {
    run = function(call)
      blame.line(call.first)
    end,
  },
  model = { run = model.choose },
  pick = {
    run = function(call)
      picker.open({ scope = call.scope })
    end,
  },
  pin = { run = on_sessions("Pin", "pin") },
  recap = {
    run = function(call)
      recap.open(call.scope, call.args)
    end,
    takes_text = true,
    words = { "today", "yesterday", "monday", "last week", "30d" },
  },
  redo = { run = redo },
  rename = {
    run = on_sessions("Rename", function(rows, args)
      rename.send(rows[1], { args = args })
    end),
    takes_text = true,
    words = { "--auto" },
  },
  resume = { run = on_sessions("Resume", "resume") },
  search = { run = search, takes_text = true, words = { "--reword" } },
  ["title-all"] = { run = title_sessions, words = { "--redo", "--stale" } },
  undo = { run = undo },
  unhide = { run = unhide },
}

local names = vim.tbl_keys(subcommands)
table.sort(names)

---@param subcommand title_lsp.Subcommand
---@param args string
---@return boolean
local function accepts(subcommand, args)
  return subcommand.takes_text
    or vim.iter(args:gmatch("%S+")):all(function(word)
      return vim.list_contains(subcommand.words or {}, word)
    end)
end

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name, args = command.args:match("^%s*(%S*)%s*(.*)$")
  local subcommand = subcommands[name]
  if name == "" then
    sidebar.toggle(command.bang and "all" or nil)
  elseif not subcommand then
    report.error(("%s is not one of %s."):format(name, table.concat(names, ", ")))
  elseif not accepts(subcommand, args) then
    local allowed = subcommand.words and "only " .. table.concat(subcommand.words, " and ")
    report.error(("%s takes %s."):format(name, allowed or "no arguments"))
  else
    subcommand.run({
      scope = command.bang and "all" or "workspace",
      args = args,
      first = command.line1,
      last = command.line2,
      has_range = command.range > 0,
    })
  end
end

---@param line string The command line, up to the cursor.
---@return string[]
function M.complete(line)
  local words = vim.split(line:match("%u%a*!?%s+(.*)$") or "", "%s+")
  local subcommand = #words == 2 and subcommands[words[1]] or {}
  if subcommand.takes_path then
    return vim.fn.getcompletion(words[2], "file")
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, words[#words])
  end, #words == 1 and names or subcommand.words or {})
end

return M
