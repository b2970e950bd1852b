---Titles many sessions, once the user knows how many, at what cost, and where their text goes.
local changes = require("title-lsp.actions.changes")
local model = require("title-lsp.actions.model")
local prompts = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local sessions = require("title-lsp.server.sessions")
local tasks = require("title-lsp.server.tasks")
local text = require("title-lsp.text")

local M = {}

local COMMAND = "title-lsp.titleAll"
local MAX_FAILURES_SHOWN = 5
local MAX_LIMIT = 1000

---@param result title_lsp.TitleAllResult
local function announce(result)
  local titled = "Titled " .. text.count(result.titled, "session")
  if result.failed == 0 then
    -- The confirmation has shown the note.
    return report.info(titled .. ".")
  end
  local lines = { ("%s; %d failed."):format(titled, result.failed) }
  for _, failure in ipairs(vim.list_slice(result.failures or {}, 1, MAX_FAILURES_SHOWN)) do
    table.insert(lines, ('"%s": %s'):format(failure.label, failure.message))
  end
  report.warn(table.concat(lines, "\n"))
end

---@param params title_lsp.TitleAllParams
---@param count integer
local function start(params, count)
  report.info(("Titling %s. :TitleLsp cancel stops."):format(text.count(count, "session")))
  -- We choose the id, so that a run that ends with no result can be undone too.
  local change = vim.text.hexencode(assert(vim.uv.random(16))):lower()
  -- The limit keeps the run to as many sessions as the user agreed to.
  local limit = count <= MAX_LIMIT and count or nil
  local finish = changes.begin({ uses_model = true })
  ---@type title_lsp.Task
  local task = { is_title_all = true }
  params = vim.tbl_extend("force", params, { change = change, limit = limit })
  tasks.command(COMMAND, params, function(err, result)
    finish(err and change or result.change)
    if not err then
      announce(result)
    elseif report.is_known(err) then
      local message = "Titling stopped after %d of %d. The new titles stay."
      report.info(message:format(task.progress and task.progress.done or 0, count))
    else
      report.failure(err)
    end
  end, task)
end

---@param estimate title_lsp.TitleAllResult
---@return string?
local function cost(estimate)
  if (estimate.calls or 0) > 0 then
    local tokens = tonumber(("%.2g"):format(estimate.inputTokens)) --[[@as integer]]
    return ("%s, about %s"):format(text.count(estimate.calls, "call"), text.count(tokens, "token"))
  end
end

---@class title_lsp.Plan
---@field params title_lsp.TitleAllParams
---@field estimate title_lsp.TitleAllResult

---@param described title_lsp.DescribeResult
---@param plan title_lsp.Plan
---@param with_stale title_lsp.Plan
local function confirm(described, plan, with_stale)
  local stale = with_stale.estimate.untitled - plan.estimate.untitled
  local action = "Title " .. text.count(plan.estimate.untitled, "session")
  if plan.estimate.untitled == 0 and stale == 0 then
    local note = with_stale.estimate.note
    return report.outcome(
      note and "No session can be titled." or "Every session has a title.",
      note
    )
  elseif plan.estimate.untitled == 0 then
    plan, action = with_stale, "Renew " .. text.count(stale, "stale title")
  end
  local function choice(label, chosen)
    return {
      label,
      function()
        start(chosen.params, chosen.estimate.untitled)
      end,
    }
  end
  local choices = { choice("Yes", plan), { "No" } }
  if plan ~= with_stale and stale > 0 then
    local label, total =
      "Yes, and renew " .. text.count(stale, "stale title"), cost(with_stale.estimate)
    table.insert(
      choices,
      2,
      choice(total and ("%s (%s in all)"):format(label, total) or label, with_stale)
    )
  end
  local titler, price = assert(described.model), cost(plan.estimate)
  prompts.choose(
    text.join(" ", {
      ("%s with %s?"):format(action, text.join(" at ", { titler.fastModel, titler.host })),
      price and price .. ".",
      with_stale.estimate.note,
      described.sends,
    }),
    choices
  )
end

---@param params title_lsp.TitleAllParams
---@param on_plan fun(plan: title_lsp.Plan)
local function dry_run(params, on_plan)
  local function on_estimate(estimate)
    on_plan({ params = params, estimate = estimate })
  end
  local argument = vim.tbl_extend("force", params, { dryRun = true })
  tasks.command(COMMAND, argument, report.or_else(on_estimate), { is_title_all = true })
end

---With no model set, the user chooses one first.
---@param params title_lsp.TitleAllParams
function M.run(params)
  if tasks.title_all() then
    return report.info("Already titling. :TitleLsp cancel stops.")
  end
  local function on_described(described)
    if not described.model then
      return model.choose_from(described, function()
        M.run(params)
      end)
    end
    dry_run(params, function(plan)
      dry_run(vim.tbl_extend("force", params, { stale = true }), function(with_stale)
        confirm(described, plan, with_stale)
      end)
    end)
  end
  tasks.request("session/describe", {}, report.or_else(on_described), { is_title_all = true })
end

---@param rows title_lsp.SessionRow[]
---@param params? title_lsp.TitleAllParams
function M.run_on(rows, params)
  M.run(vim.tbl_extend("force", params or {}, { sessions = vim.tbl_map(sessions.params, rows) }))
end

return M
