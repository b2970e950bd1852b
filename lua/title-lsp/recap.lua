---What was done, by day and project, in a buffer from which the sessions can be opened.
local actions = require("title-lsp.actions")
local changes = require("title-lsp.actions.changes")
local keys = require("title-lsp.ui.keys")
local reader = require("title-lsp.reader")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local rows = require("title-lsp.ui.rows")
local scratch = require("title-lsp.ui.scratch")
local text = require("title-lsp.text")
local windows = require("title-lsp.ui.windows")

local M = {}

local MAX_FILES = 12
-- As a start alone, these would take in the days after them too.
local CLOSED_PERIODS = { "yesterday", "last week", "last month", "last year" }

---@param date string Such as 2026-03-02.
---@return string
local function day_name(date)
  local year, month, day = date:match("(%d+)-(%d+)-(%d+)")
  return ("%s %s"):format(os.date("%A", os.time({ year = year, month = month, day = day })), date)
end

---A file outside the project has a whole path, which would fill a line.
---@param path string
---@return string
local function short_path(path)
  local is_whole = path:find("^/") or path:find("^%a:/")
  return is_whole and "…/" .. vim.fs.basename(path) or path
end

---@param session title_lsp.RecapSession
---@return title_lsp.Chunk[][]
local function session_lines(session)
  local facts =
    text.join(" · ", { session.agent, text.count(session.turns, "turn"), session.gitBranch })
  local lines =
    { { { "    " .. session.label, "TitleLspTitle" }, { "  " .. facts, "TitleLspFacts" } } }
  for _, commit in ipairs(session.commits) do
    table.insert(
      lines,
      { { ("      commit %s %s"):format(commit.hash, commit.subject), "TitleLspDetail" } }
    )
  end
  if session.files[1] then
    local files = vim.tbl_map(short_path, vim.list_slice(session.files, 1, MAX_FILES))
    files[#files + 1] = #session.files > MAX_FILES
        and ("%d more"):format(#session.files - MAX_FILES)
      or nil
    table.insert(lines, { { "      changed " .. table.concat(files, ", "), "TitleLspDetail" } })
  end
  return lines
end

---@param days title_lsp.RecapDay[]
---@return title_lsp.Chunk[][] lines
---@return table<integer, title_lsp.SessionRow> by_line
local function lay_out(days)
  local lines, by_line = {}, {}
  for _, day in ipairs(days) do
    lines[#lines + 1] = lines[1] and { { "" } }
    table.insert(lines, { { day_name(day.date), "TitleLspSpeaker" } })
    local project_name, projects, members = rows.project_names(day.sessions), {}, {}
    for _, session in ipairs(day.sessions) do
      local project = project_name(session --[[@as title_lsp.SessionRow]])
      projects[#projects + 1] = not members[project] and project or nil
      members[project] = vim.list_extend(members[project] or {}, { session })
    end
    for _, project in ipairs(projects) do
      table.insert(lines, { { "  " .. project, "TitleLspProject" } })
      for _, session in ipairs(members[project]) do
        for _, line in ipairs(session_lines(session)) do
          table.insert(lines, line)
          by_line[#lines] = session
        end
      end
    end
  end
  return lines, by_line
end

---@param days title_lsp.RecapDay[]
---@param title string
local function show(days, title)
  local buffer, lines, by_line = scratch.create("title-lsp://recap/"), lay_out(days)
  -- It stays while a session is read, so that closing the reader comes back here.
  vim.bo[buffer].bufhidden = "hide"
  scratch.write_chunks(buffer, lines)
  local window = windows.show(buffer)
  vim.api.nvim_set_current_win(window)
  windows.make_plain(window)
  windows.label(window, title)
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent = true, true, true

  local function rows_between(line)
    return { by_line[line] }
  end
  local function open(line)
    if by_line[line] then
      -- A recap's row counts only one day's turns.
      reader.open_by_name(by_line[line])
    end
  end
  local function undo()
    changes.undo()
  end
  local function redo()
    changes.redo()
  end
  keys.bind(
    buffer,
    vim.list_extend(actions.for_keys(rows_between, false), {
      { name = "open", description = "Read the session", run = open },
      { name = "undo", description = "Undo", run = undo },
      { name = "redo", description = "Redo", run = redo },
      { name = "close", description = "Close", run = windows.leave },
    })
  )
  vim.bo[buffer].filetype = "title-lsp-recap"
end

---@param scope title_lsp.Scope
---@param period string A start, or `START..END`. Empty for the last seven days.
function M.open(scope, period)
  period = vim.trim(period)
  local since, till = period:match("^(.-)%s*%.%.%s*(.*)$")
  if not since then
    since, till = period, vim.list_contains(CLOSED_PERIODS, period:lower()) and period or ""
  end
  local params =
    { scope = scope, since = since ~= "" and since or nil, ["until"] = till ~= "" and till or nil }
  local title = ("Recap of %s: %s"):format(
    scope == "all" and "all folders" or "this folder",
    period ~= "" and period or "the last seven days"
  )
  local function on_result(result)
    if result.days[1] then
      show(result.days, title)
    else
      report.info(
        scope == "all" and "No session in that time."
          or "No session here in that time. :TitleLsp! covers all folders."
      )
    end
  end
  requests.send("session/recap", params, report.or_else(on_result))
end

return M
