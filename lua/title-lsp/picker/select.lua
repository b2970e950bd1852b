---The fallback, through `vim.ui.select`, which takes one fixed list.
local Banner = require("title-lsp.ui.banner")
local Listing = require("title-lsp.server.listing")
local age = require("title-lsp.ui.age")
local facts = require("title-lsp.ui.facts")
local matches = require("title-lsp.ui.matches")
local notices = require("title-lsp.ui.notices")
local offer = require("title-lsp.server.offer")
local reader = require("title-lsp.reader")
local report = require("title-lsp.report")
local rows = require("title-lsp.ui.rows")
local text = require("title-lsp.text")

local M = {}

local MAX_SESSIONS = 1000
local SLOW_MS = 1500
---@type title_lsp.Controls
local CONTROLS = {
  reword = ":TitleLsp search --reword",
  cancel = ":TitleLsp cancel",
  show_hidden = "is:hidden",
  title_all = ":TitleLsp title-all",
}

---@type title_lsp.Listing?
local awaited

---Offer a page's sessions.
---@param page title_lsp.ListResult|title_lsp.BlameResult
---@param options title_lsp.PickOptions
---@param remarks string[] Shown with the menu.
function M.show(page, options, remarks)
  local project_name = rows.need_projects(options.scope or "workspace", page.sessions)
    and rows.project_names(page.sessions)
  local function describe(session)
    local project = project_name and project_name(session)
    local details = text.join(", ", { session.agent, age(session.updatedAt), project })
    local match = matches.best(session)
    return text.one_line(text.join("  ", {
      (session.pinned and "★ " or "") .. session.label,
      ("(%s · %s)"):format(details, facts.summary(session)),
      match and match.text,
    }))
  end
  local prompt = options.prompt
    or options.query and ('Sessions with "%s"'):format(options.query)
    or "Sessions"
  if page.nextCursor then
    prompt = ("%s (first %d of %d)"):format(prompt, #page.sessions, page.total)
  end
  local banner = Banner.new()
  banner:show(remarks)
  vim.cmd.redraw()
  local menu = { prompt = prompt, kind = "title-lsp.session", format_item = describe }
  vim.ui.select(page.sessions, menu, function(session)
    banner:close()
    if session and options.on_choices then
      options.on_choices({ session })
    elseif session then
      (options.on_choice or reader.open)(session, options.query)
    end
  end)
end

---@param page title_lsp.ListResult
---@param options title_lsp.PickOptions
---@param problem? string Why the query was not reworded.
local function present(page, options, problem)
  local scope, remarks = options.scope or "workspace", notices.of_page(page, CONTROLS)
  remarks[#remarks + 1] = problem
  if page.total == 0 then
    local none = scope == "all" and "No session found."
      or "No session found here. :TitleLsp! looks in all folders."
    return report.outcome(none, remarks[1] and table.concat(remarks, " "))
  elseif options.query or options.on_choice or options.on_choices then
    return M.show(page, options, remarks)
  end
  offer.count(scope, function(untitled)
    remarks[#remarks + 1] = untitled > 0 and notices.offer(untitled, CONTROLS) or nil
    M.show(page, options, remarks)
  end)
end

---Waits for indexing to end, since no items can be added later.
---@param options title_lsp.PickOptions
---@param is_reworded? boolean
---@param problem? string Why the query was not reworded.
local function search(options, is_reworded, problem)
  if awaited then
    awaited:stop()
  end
  local listing
  listing = Listing.watch({
    scope = options.scope or "workspace",
    query = options.query,
    file = options.file,
    hidden = options.hidden,
    reword = is_reworded,
    count = MAX_SESSIONS,
  }, function(err, page)
    if page and page.indexing then
      return
    end
    listing:stop()
    awaited = nil
    report.failure(err)
    if page then
      present(page, options, problem)
    end
  end)
  awaited = listing
  vim.defer_fn(function()
    if awaited == listing then
      vim.api.nvim_echo({ { "title-lsp: Reading sessions…" } }, false, {})
    end
  end, SLOW_MS)
end

---@param options title_lsp.PickOptions
function M.open(options)
  if not (options.reword and options.query) then
    return search(options)
  end
  report.info(notices.rewording(CONTROLS))
  Listing.reword(options.query, function(succeeded, problem)
    search(options, succeeded, problem)
  end)
end

return M
