local Listing = require("title-lsp.listing")
local age = require("title-lsp.age")
local report = require("title-lsp.report")
local text = require("title-lsp.text")

local M = {}

local MOST_SESSIONS = 1000
local PATIENCE_MS = 1500

---@type title_lsp.Listing?
local awaited

---@param session title_lsp.Session
---@return string
local function describe(session)
  local line = ("%s  (%s, %s)"):format(session.label, session.agent, age(session.updatedAt))
  return text.one_line(session.snippet and line .. "  " .. session.snippet or line)
end

---@param page title_lsp.Page
---@param prompt string
---@param on_choice fun(session: title_lsp.Session)
local function offer(page, prompt, on_choice)
  if page.nextCursor then
    prompt = ("%s (first %d of %d)"):format(prompt, #page.sessions, page.total)
  end
  local options = { prompt = prompt, kind = "title-lsp.session", format_item = describe }
  vim.ui.select(page.sessions, options, function(session)
    if session then
      on_choice(session)
    end
  end)
end

---Waits for indexing to end, since `vim.ui.select` cannot take more items later.
---@param options { prompt: string, scope: title_lsp.Scope, query: string? }
---@param on_choice fun(session: title_lsp.Session)
function M.choose(options, on_choice)
  if awaited then
    awaited:stop()
  end
  local selection = { scope = options.scope, query = options.query, count = MOST_SESSIONS }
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
      offer(page, options.prompt, on_choice)
    elseif options.scope == "workspace" then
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

return M
