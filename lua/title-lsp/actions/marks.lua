---Pins and hides sessions.
local changes = require("title-lsp.actions.changes")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local sessions = require("title-lsp.server.sessions")
local text = require("title-lsp.text")

local M = {}

local VERBS = {
  pinned = { [true] = "Pinned", [false] = "Unpinned" },
  hidden = { [true] = "Hid", [false] = "Unhid" },
}

---@param rows title_lsp.SessionRow[]
---@param mark "pinned"|"hidden"
---@param wanted boolean
---@param finish fun(id: string?)
local function send(rows, mark, wanted, finish)
  local params = { sessions = vim.tbl_map(sessions.params, rows), [mark] = wanted }
  requests.send("session/markAll", params, function(err, result)
    report.failure(err)
    if result then
      local subject = rows[2] and text.count(result.marked, "session")
        or '"' .. rows[1].label .. '"'
      local done = ("%s %s."):format(VERBS[mark][wanted], subject)
      report.outcome(result.change and done or "Nothing was changed.", result.note)
    end
    finish(result and result.change)
  end)
end

---Mark all the rows as one change, or unmark them if all have the mark.
---@param rows title_lsp.SessionRow[]
---@param mark "pinned"|"hidden"
---@param wanted? boolean Set this value instead.
local function toggle(rows, mark, wanted)
  changes.when_idle(function()
    local finish = changes.begin({ session = not rows[2] and rows[1] or nil })
    if wanted ~= nil then
      return send(rows, mark, wanted, finish)
    elseif rows[2] then
      local has_unmarked = vim.iter(rows):any(function(row)
        return not row[mark]
      end)
      return send(rows, mark, has_unmarked == true, finish)
    end
    -- The row may be older than a key that was just pressed.
    requests.send("session/get", sessions.params(rows[1]), function(err, row)
      if err then
        report.failure(err)
        finish()
      else
        send({ row }, mark, not row[mark], finish)
      end
    end)
  end)
end

---@param rows title_lsp.SessionRow[]
function M.pin(rows)
  toggle(rows, "pinned")
end

---@param rows title_lsp.SessionRow[]
function M.hide(rows)
  toggle(rows, "hidden")
end

---@param rows title_lsp.SessionRow[]
function M.unhide(rows)
  toggle(rows, "hidden", false)
end

return M
