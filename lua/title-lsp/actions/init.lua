---What the sidebar, the reader, the recap and the pickers can all do to sessions.
local export = require("title-lsp.actions.export")
local marks = require("title-lsp.actions.marks")
local rename = require("title-lsp.actions.rename")
local resume = require("title-lsp.actions.resume")
local tasks = require("title-lsp.server.tasks")
local title_all = require("title-lsp.actions.title_all")

local M = {}

---@param rows title_lsp.SessionRow[]
local function title(rows)
  if rows[2] then
    title_all.run_on(rows)
  else
    rename.auto(rows[1])
  end
end

---@class title_lsp.SessionAction
---@field name string
---@field description string
---@field one? fun(row: title_lsp.SessionRow, args: string?)
---@field many? fun(rows: title_lsp.SessionRow[], args: string?)

---@type title_lsp.SessionAction[]
local ACTIONS = {
  { name = "resume", description = "Resume", one = resume.resume },
  { name = "fork", description = "Resume as a fork", one = resume.fork },
  { name = "continue", description = "Continue in another agent", one = resume.continue },
  { name = "rename", description = "Rename", one = rename.ask },
  { name = "rename_auto", description = "Title with the fast model", many = title },
  { name = "clear", description = "Clear the title", one = rename.clear },
  { name = "pin", description = "Pin or unpin", many = marks.pin },
  { name = "hide", description = "Hide or unhide", many = marks.hide },
  { name = "export", description = "Export", many = export.run },
}

---An action for one session takes the first row. With no rows, nothing happens.
---@param name string
---@param rows title_lsp.SessionRow[]
---@param args? string
function M.run(name, rows, args)
  local action = vim.iter(ACTIONS):find(function(each)
    return each.name == name
  end)
  if rows[1] and action.many then
    action.many(rows, args)
  elseif rows[1] then
    action.one(rows[1], args)
  end
end

---@param rows_between fun(first: integer, last: integer): title_lsp.SessionRow[] By buffer line.
---@param is_list boolean Whether a visual selection can cover several sessions.
---@return title_lsp.KeyAction[]
function M.for_keys(rows_between, is_list)
  local list = vim.tbl_map(function(action)
    return {
      name = action.name,
      description = action.description,
      is_visual = is_list and action.many ~= nil,
      run = function(first, last)
        M.run(action.name, rows_between(first, last))
      end,
    }
  end, ACTIONS)
  local function cancel(line)
    tasks.cancel(rows_between(line, line)[1])
  end
  table.insert(
    list,
    { name = "cancel", description = "Cancel what waits for a model", run = cancel }
  )
  return list
end

return M
