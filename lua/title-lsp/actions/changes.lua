---Undo and redo of the changes made in this Neovim. Each is sent by its id, so that a change made
---meanwhile in another program is not touched.
local prompts = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")
local text = require("title-lsp.text")

local M = {}

---@class title_lsp.Change
---@field id? string Absent until the server has answered.
---@field session? title_lsp.Name Absent if it covers several sessions.

---@type table<"undo"|"redo", title_lsp.Change[]>
local stacks = { undo = {}, redo = {} }
local OPPOSITE = { undo = "redo", redo = "undo" }
local PAST = { undo = "Undone", redo = "Redone" }

local pending = 0
---@type fun()[]
local waiting = {}

---Call `run` once the pending changes are answered, so that keys act in the order of typing.
---@param run fun()
function M.when_idle(run)
  if pending == 0 then
    run()
  else
    table.insert(waiting, run)
  end
end

---@return fun() release
local function block()
  pending = pending + 1
  return function()
    pending = pending - 1
    while pending == 0 and waiting[1] do
      table.remove(waiting, 1)()
    end
  end
end

---@param stack title_lsp.Change[]
---@param change title_lsp.Change
local function remove(stack, change)
  for number, each in ipairs(stack) do
    if each == change then
      table.remove(stack, number)
    end
  end
end

---Call this before sending a change.
---@param options { session: title_lsp.Name?, uses_model: boolean? } Nothing waits for a model.
---@return fun(id: string?) finish Takes the change's id, or nil if nothing changed.
function M.begin(options)
  local change = { session = options.session }
  local release = not options.uses_model and block()
  table.insert(stacks.undo, change)
  return function(id)
    change.id = id
    if not id then
      remove(stacks.undo, change)
    end
    if release then
      release()
    end
  end
end

---@param marks title_lsp.Marks
---@return string
local function mark_names(marks)
  return text.join(" and ", {
    marks.pinned ~= nil and (marks.pinned and "pinned" or "unpinned"),
    marks.hidden ~= nil and (marks.hidden and "hidden" or "listed"),
  })
end

---@param direction "undo"|"redo"
---@param result title_lsp.UndoResult
local function announce(direction, result)
  if result.restored == 0 then
    return report.outcome("Nothing was changed.", result.note)
  elseif result.restored > 1 then
    local count = text.count(result.restored, "session")
    local marks = result.marks and (": %s again"):format(mark_names(result.marks)) or ""
    return report.outcome(("%s for %s%s."):format(PAST[direction], count, marks), result.note)
  end
  sessions.fetch(result.sessions[1], function(session)
    local message = session.title and 'Back to "%s".' or 'Back to no title: "%s".'
    if result.marks then
      message = '"%s" is ' .. mark_names(result.marks) .. " again."
    end
    report.outcome(message:format(session.label), result.note)
  end)
end

---@param direction "undo"|"redo"
---@param params title_lsp.UndoParams
---@param change? title_lsp.Change
local function send(direction, params, change)
  local release = block()
  requests.send("session/" .. direction, params, function(err, result)
    -- After any other error, the same key tries this change again.
    if change and (not err or err.reason == "nothing_to_undo") then
      remove(stacks[direction], change)
    end
    if not err and result.restored > 0 then
      local session = result.restored == 1 and result.sessions[1] or nil
      table.insert(stacks[OPPOSITE[direction]], { id = result.change, session = session })
    end
    report.failure(err)
    if not err then
      announce(direction, result)
    end
    release()
  end)
end

---@param direction "undo"|"redo"
---@param only? title_lsp.Name Consider only the changes to this one session.
---@param otherwise? fun() Called if this Neovim has no such change.
local function reverse_last(direction, only, otherwise)
  M.when_idle(function()
    local change = vim.iter(stacks[direction]):rfind(function(each)
      return not only or sessions.same(each.session, only)
    end)
    if change and change.id then
      send(direction, { change = change.id }, change)
    elseif change then
      report.info("Titling is still under way. :TitleLsp cancel stops it.")
    elseif otherwise then
      otherwise()
    else
      report.info(("Nothing to %s."):format(direction))
    end
  end)
end

---@param session title_lsp.Name
local function offer_to_undo_title(session)
  sessions.fetch(session, function(row)
    local question = 'This Neovim has nothing left to undo here. Undo the last title of "%s"?'
    prompts.confirm(question:format(row.label), function()
      send("undo", sessions.params(row))
    end)
  end)
end

---@param direction "undo"|"redo"
local function offer_to_reverse_any(direction)
  local question = "Nothing from this Neovim is left to %s. Go on to the last %s of any program?"
  prompts.confirm(question:format(direction, direction == "undo" and "change" or "undo"), function()
    send(direction, {})
  end)
end

---@param selected? title_lsp.Name Its last title is offered if no change of ours is left.
function M.undo(selected)
  reverse_last("undo", nil, selected and function()
    offer_to_undo_title(selected)
  end)
end

---Touches no other session.
---@param session title_lsp.Name
function M.undo_in(session)
  reverse_last("undo", session, function()
    offer_to_undo_title(session)
  end)
end

---@param only? title_lsp.Name
function M.redo(only)
  reverse_last("redo", only)
end

---Goes on to other programs' changes, after asking.
---@param direction "undo"|"redo"
function M.reverse_anywhere(direction)
  reverse_last(direction, nil, function()
    offer_to_reverse_any(direction)
  end)
end

return M
