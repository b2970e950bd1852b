---Takes back what was done in this editor, newest first.
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")

local M = {}

---@class title_lsp.Deed
---@field session? title_lsp.Name Absent for title-all.
---@field marks? { pinned: boolean?, hidden: boolean? } As they were. Absent for a title.

---@type title_lsp.Deed[]
local deeds = {}

---@param result { restored: integer, sessions: title_lsp.Name[], note: string? }
local function announce(result)
  local function say(message)
    if result.note then
      report.warn(message .. " " .. result.note)
    else
      report.info(message)
    end
  end
  if result.restored ~= 1 then
    return say(("Undone for %d sessions."):format(result.restored))
  end
  sessions.fetch(result.sessions[1], function(session)
    say((session.title and 'Back to "%s".' or 'Back to no title: "%s".'):format(session.label))
  end)
end

---@param params table
local function undo_title(params)
  requests.send("session/undo", params, report.or_else(announce))
end

---@param deed title_lsp.Deed
local function take_back(deed)
  if not deed.marks then
    return undo_title(deed.session and sessions.params(deed.session) or { run = true })
  end
  local function say(session)
    report.info(('Undone for "%s".'):format(session.label))
  end
  requests.send("session/mark", sessions.params(deed.session, deed.marks), report.or_else(say))
end

---@param deed title_lsp.Deed
function M.note(deed)
  table.insert(deeds, deed)
end

---@return boolean found Whether anything that was done here was left to undo.
function M.own()
  local deed = table.remove(deeds)
  if deed then
    take_back(deed)
  end
  return deed ~= nil
end

---The last rename or title-all of any process.
function M.anywhere()
  undo_title({})
end

---Touches no other session.
---@param session title_lsp.Name
function M.session(session)
  for number = #deeds, 1, -1 do
    if sessions.same(deeds[number].session, session) then
      return take_back(table.remove(deeds, number))
    end
  end
  take_back({ session = session })
end

return M
