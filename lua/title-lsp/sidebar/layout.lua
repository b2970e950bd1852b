---Turns the sidebar's state into lines. It touches no buffer.
local Listing = require("title-lsp.server.listing")
local keys = require("title-lsp.ui.keys")
local matches = require("title-lsp.ui.matches")
local rows = require("title-lsp.ui.rows")
local server = require("title-lsp.server.connection")
local tasks = require("title-lsp.server.tasks")
local text = require("title-lsp.text")

local M = {}

local INDENT = "    "

---@class title_lsp.Line
---@field chunks title_lsp.Chunk[]
---@field below? title_lsp.Chunk[] A line that the cursor skips.

---What follows the sessions.
---@param state title_lsp.SidebarState
---@return string[]
local function notes(state)
  local page = state.page
  if state.problem then
    return { state.problem, keys.hint("refresh", "try again") }
  elseif not page then
    return { "Loading…" }
  elseif page.nextCursor then
    return { keys.hint("load_more", ("load more (%d left)"):format(page.total - #page.sessions)) }
  elseif page.indexing then
    return { "Indexing…" }
  elseif page.total > 0 then
    return {}
  end
  local further = (page.elsewhere or 0) > 0 and ("%d in other folders"):format(page.elsewhere)
  return {
    state.query and "No session matches."
      or state.hidden and "No session is hidden."
      or "No sessions yet.",
    state.scope == "workspace" and keys.hint("switch_scope", further or "look in all folders")
      or "",
  }
end

---The sessions come first, one a line.
---@param state title_lsp.SidebarState
---@param width integer
---@return title_lsp.Line[]
function M.lines(state, width)
  local sessions = state.page and state.page.sessions or {}
  local format = rows.formatter(sessions, width, Listing.spans_projects(state))
  local lines = vim.tbl_map(function(session)
    local match = matches.best(session)
    local below = match and vim.list_extend({ { INDENT } }, matches.chunks(match, width - #INDENT))
    return { chunks = format(session), below = below }
  end, sessions)
  for _, note in ipairs(notes(state)) do
    local group = note == state.problem and "TitleLspError" or "TitleLspDetail"
    for _, part in ipairs(text.wrap(note, width - 2)) do
      table.insert(lines, { chunks = { { "  " .. part, group } } })
    end
  end
  return lines
end

---@param state title_lsp.SidebarState
---@return string
function M.heading(state)
  local parts = { state.scope == "all" and "All folders" or vim.fs.basename(server.folder()) }
  if state.hidden then
    table.insert(parts, "hidden")
  end
  if state.query then
    table.insert(parts, ('"%s"'):format(state.query))
  end
  local titling = tasks.find()
  if state.problem and state.page then
    table.insert(parts, "out of date")
  elseif titling and titling.progress then
    table.insert(parts, "titling " .. titling.progress)
  elseif state.page then
    local total = state.page.total
    table.insert(parts, total == 1 and "1 session" or total .. " sessions")
  end
  return text.one_line(table.concat(parts, " · "))
end

return M
