---Turns the sidebar's state into lines. It touches no buffer.
local age = require("title-lsp.age")
local keys = require("title-lsp.keys")
local server = require("title-lsp.server")
local tasks = require("title-lsp.tasks")
local text = require("title-lsp.text")

local M = {}

local NARROWEST_LABEL = 12

---@alias title_lsp.Chunk [string, string?] Text and its highlight group.

---@class title_lsp.Line
---@field chunks title_lsp.Chunk[]
---@field below? title_lsp.Chunk A line that the cursor skips.

---@param session title_lsp.Session
---@return title_lsp.Chunk
local function marker(session)
  if tasks.find(session.sessionId) then
    return { text.fit("…", 2), "TitleLspActive" }
  elseif session.running then
    return { text.fit("●", 2), "TitleLspActive" }
  end
  return { session.title and "  " or "~ ", "TitleLspDetail" }
end

---@param session title_lsp.Session
---@return string
local function label_group(session)
  if not session.title then
    return "TitleLspUntitled"
  end
  return session.titleSource == "auto" and "TitleLspAuto" or "TitleLspTitle"
end

---@param session title_lsp.Session
---@param query? string
---@param width integer
---@return title_lsp.Line
local function session_line(session, query, width)
  local agent, when = " " .. text.fit(session.agent, 6), (" %3s"):format(age(session.updatedAt))
  local room = width - 2 - text.width(agent .. when)
  if room < NARROWEST_LABEL then
    agent, when, room = "", "", math.max(width - 2, 2)
  end
  local snippet = session.snippet and text.cut_around(session.snippet, query or "", width - 4)
  return {
    chunks = {
      marker(session),
      { text.fit(session.label, room), label_group(session) },
      { agent, "TitleLspAgent" },
      { when, "TitleLspDetail" },
    },
    below = snippet and { "    " .. snippet, "TitleLspDetail" },
  }
end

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
  return {
    state.query and "No session matches." or "No sessions yet.",
    state.scope == "workspace" and keys.hint("switch_scope", "look in all folders") or "",
  }
end

---The sessions come first, one a line.
---@param state title_lsp.SidebarState
---@param width integer
---@return title_lsp.Line[]
function M.lines(state, width)
  local lines = vim.tbl_map(function(session)
    return session_line(session, state.query, width)
  end, state.page and state.page.sessions or {})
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
