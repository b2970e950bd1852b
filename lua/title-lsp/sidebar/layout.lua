---Turns the sidebar's state into lines. It touches no buffer.
local config = require("title-lsp.config")
local connection = require("title-lsp.server.connection")
local facts = require("title-lsp.ui.facts")
local keys = require("title-lsp.ui.keys")
local matches = require("title-lsp.ui.matches")
local notices = require("title-lsp.ui.notices")
local rows = require("title-lsp.ui.rows")
local tasks = require("title-lsp.server.tasks")
local text = require("title-lsp.text")

local M = {}

local INDENT = "    "

---The cursor skips the lines above and below.
---@class title_lsp.Line
---@field chunks title_lsp.Chunk[]
---@field above? title_lsp.Chunk[][]
---@field below? title_lsp.Chunk[][]

---What comes before the sessions.
---@param state title_lsp.SidebarState
---@return string[]
local function top_notes(state)
  local controls = {}
  for _, action in ipairs({ "reword", "cancel", "show_hidden", "title_all", "decline" }) do
    controls[action] = keys.first(action)
  end
  if state.cancel_reword then
    return { notices.rewording(controls) }
  end
  local notes = state.page and notices.of_page(state.page, controls) or {}
  notes[#notes + 1] = state.reword_problem
  if (state.offered or 0) > 0 and not (state.query or state.hidden) then
    table.insert(notes, notices.offer(state.offered, controls))
  end
  return notes
end

---What follows the sessions.
---@param state title_lsp.SidebarState
---@return string[]
local function bottom_notes(state)
  local page = state.page
  if state.problem then
    return { state.problem, keys.hint("refresh", "try again") }
  elseif not page then
    return { "Loading…" }
  elseif page.nextCursor then
    return { keys.hint("load_more", ("load more (%d left)"):format(page.total - #page.sessions)) }
  elseif page.indexing then
    return { "Indexing…" }
  elseif page.total > 0 or page.hidden then
    return {}
  end
  local notes = { "No sessions yet." }
  if state.query then
    notes = { "No session matches." }
  elseif state.hidden then
    notes = { "No session is hidden." }
  end
  if state.scope == "workspace" then
    local further = (page.elsewhere or 0) > 0 and ("%d in other folders"):format(page.elsewhere)
    table.insert(notes, keys.hint("switch_scope", further or "look in all folders"))
  end
  return notes
end

---@param notes string[]
---@param group string
---@param width integer
---@return title_lsp.Chunk[][]
local function wrapped(notes, group, width)
  local lines = {}
  for _, note in ipairs(notes) do
    for _, part in ipairs(text.wrap(note, width - 2)) do
      table.insert(lines, { { "  " .. part, group } })
    end
  end
  return lines
end

---@param session title_lsp.SessionRow
---@param with_agent boolean
---@param cells integer
---@return title_lsp.Chunk[][]
local function details(session, with_agent, cells)
  local lines, match = {}, matches.best(session)
  if not config.current.compact then
    local summary = text.join(" · ", { with_agent and session.agent, facts.summary(session) })
    table.insert(lines, { { INDENT .. text.cut(summary, cells), "TitleLspFacts" } })
  end
  if match then
    table.insert(lines, vim.list_extend({ { INDENT } }, matches.chunks(match, cells)))
  end
  return lines
end

---The sessions come first, one to a line.
---@param state title_lsp.SidebarState
---@param width integer
---@return title_lsp.Line[]
function M.lines(state, width)
  local sessions = state.page and state.page.sessions or {}
  local format, shows_agent =
    rows.formatter(sessions, width, rows.need_projects(state.scope, sessions))
  local lines = vim.tbl_map(function(session)
    return { chunks = format(session), below = details(session, not shows_agent, width - #INDENT) }
  end, sessions)
  local top = wrapped(top_notes(state), "TitleLspNotice", width)
  local bottom =
    wrapped(bottom_notes(state), state.problem and "TitleLspError" or "TitleLspDetail", width)
  if lines[1] then
    lines[1].above = top
  else
    bottom = vim.list_extend(top, bottom)
  end
  for _, chunks in ipairs(bottom) do
    table.insert(lines, { chunks = chunks })
  end
  return lines
end

---@param state title_lsp.SidebarState
---@return string
function M.heading(state)
  local titling = tasks.title_all()
  local status = state.page and text.count(state.page.total, "session")
  if state.problem and state.page then
    status = "out of date"
  elseif titling and titling.progress then
    status = "titling " .. titling.progress.message
  end
  return text.one_line(text.join(" · ", {
    state.scope == "all" and "All folders" or vim.fs.basename(connection.folder()),
    state.hidden and "hidden",
    state.query and ('"%s"'):format(state.query),
    status,
  }))
end

return M
