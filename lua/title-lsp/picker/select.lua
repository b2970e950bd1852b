---The fallback, through `vim.ui.select`, which takes one fixed list.
local Listing = require("title-lsp.server.listing")
local age = require("title-lsp.ui.age")
local matches = require("title-lsp.ui.matches")
local preview = require("title-lsp.reader")
local report = require("title-lsp.report")
local rows = require("title-lsp.ui.rows")
local text = require("title-lsp.text")

local MOST_SESSIONS = 1000
local PATIENCE_MS = 1500

---@type title_lsp.Listing?
local awaited

---@param page title_lsp.Page
---@param options title_lsp.PickOptions
---@param projects table<string, string>
local function offer(page, options, projects)
  local function describe(session)
    local facts = { session.agent, age(session.updatedAt), projects[session.cwd] }
    local line = ("%s  (%s)"):format(session.label, table.concat(facts, ", "))
    local match = matches.best(session)
    return text.one_line(
      (session.pinned and "★ " or "") .. line .. (match and "  " .. match.text or "")
    )
  end
  local prompt = options.prompt
    or options.query and ('Sessions with "%s"'):format(options.query)
    or "Sessions"
  if page.nextCursor then
    prompt = ("%s (first %d of %d)"):format(prompt, #page.sessions, page.total)
  end
  local menu = { prompt = prompt, kind = "title-lsp.session", format_item = describe }
  vim.ui.select(page.sessions, menu, function(session)
    if session then
      local on_choice = options.on_choice or preview.open
      on_choice(session, options.query)
    end
  end)
end

---Waits for indexing to end, since no items can be added later.
---@param options title_lsp.PickOptions
return function(options)
  if awaited then
    awaited:stop()
  end
  local scope = options.scope or "workspace"
  local selection = { scope = scope, query = options.query, count = MOST_SESSIONS }
  local listing
  listing = Listing.watch(selection, function(err, page)
    if page and page.indexing then
      return
    end
    listing:stop()
    awaited = nil
    if not page then
      report.failure(err)
    elseif page.total > 0 then
      offer(page, options, Listing.spans_projects(selection) and rows.projects(page.sessions) or {})
    elseif scope == "workspace" then
      report.info("No session found here. :TitleLsp! looks in all folders.")
    else
      report.info("No session found.")
    end
  end)
  awaited = listing
  vim.defer_fn(function()
    if awaited == listing then
      vim.api.nvim_echo({ { "title-lsp: Reading sessions…" } }, false, {})
    end
  end, PATIENCE_MS)
end
