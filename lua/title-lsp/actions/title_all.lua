local confirm = require("title-lsp.ui.prompts")
local events = require("title-lsp.events")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local tasks = require("title-lsp.server.tasks")
local undo = require("title-lsp.actions.changes")

local M = {}

local COMMAND = "title-lsp.titleAll"
local FAILURES_SHOWN = 5

---@param count integer
---@return string
local function sessions(count)
  return count == 1 and "1 session" or count .. " sessions"
end

---@param result { titled: integer, failed: integer, failures: table[]? }
local function announce(result)
  if result.failed == 0 then
    return report.info(("Titled %s."):format(sessions(result.titled)))
  end
  local lines = { ("Titled %s; %d failed."):format(sessions(result.titled), result.failed) }
  for _, failure in ipairs(vim.list_slice(result.failures or {}, 1, FAILURES_SHOWN)) do
    table.insert(lines, ('"%s": %s'):format(failure.label, failure.message))
  end
  report.warn(table.concat(lines, "\n"))
end

---@param selection { scope: title_lsp.Scope, redo: boolean? }
---@param count integer
local function start(selection, count)
  report.info(("Titling %s. :TitleLsp cancel stops."):format(sessions(count)))
  -- The limit keeps the run to as many sessions as the user agreed to.
  local argument = vim.tbl_extend("force", selection, { limit = count <= 1000 and count or nil })
  local has_titled = false
  local listener = events.on("TitleChanged", function()
    has_titled = true
  end)
  tasks.run(COMMAND, argument, function(err, result)
    vim.api.nvim_del_autocmd(listener)
    -- A run that was cut short has no result, and may have stored titles too.
    if result and result.titled > 0 or err and has_titled then
      undo.note({})
    end
    report.or_else(announce)(err, result)
  end)
end

---@param selection { scope: title_lsp.Scope, redo: boolean? }
---@param described title_lsp.Description
local function offer(selection, described)
  local model = described.model
  if not model then
    return report.error(described.sends .. " See :help title-lsp-settings.")
  end
  local function ask(counted)
    if counted.untitled == 0 then
      return report.info("Every session has a title.")
    end
    -- The host comes early, as a picker may show one line of this.
    local question = ("Title %s with %s%s? %s"):format(
      sessions(counted.untitled),
      model.fastModel,
      model.host and " at " .. model.host or "",
      described.sends
    )
    confirm(question, function()
      start(selection, counted.untitled)
    end)
  end
  tasks.run(COMMAND, vim.tbl_extend("force", selection, { dryRun = true }), report.or_else(ask))
end

---Title the untitled sessions, once the user knows how many there are and where their text goes.
---@param scope title_lsp.Scope
---@param redo? boolean Also those that have an auto title.
function M.run(scope, redo)
  if tasks.find() then
    return report.info("Already titling. :TitleLsp cancel stops.")
  end
  local function go_on(described)
    offer({ scope = scope, redo = redo }, described)
  end
  requests.send("session/describe", nil, report.or_else(go_on))
end

return M
