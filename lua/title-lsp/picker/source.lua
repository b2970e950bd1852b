---What every picker plugin shares: the search, its rows, and what the keys do.
local Banner = require("title-lsp.ui.banner")
local Listing = require("title-lsp.server.listing")
local Transcript = require("title-lsp.reader.transcript")
local actions = require("title-lsp.actions")
local changes = require("title-lsp.actions.changes")
local config = require("title-lsp.config")
local facts = require("title-lsp.ui.facts")
local matches = require("title-lsp.ui.matches")
local notices = require("title-lsp.ui.notices")
local offer = require("title-lsp.server.offer")
local reader = require("title-lsp.reader")
local report = require("title-lsp.report")
local rows = require("title-lsp.ui.rows")
local sidebar = require("title-lsp.sidebar")
local text = require("title-lsp.text")
local title_all = require("title-lsp.actions.title_all")

local MAX_ROWS = 200
local INDEXING_TIMEOUT_MS = 3000
local MAX_COLUMNS_WIDTH = 90
local FACTS_WIDTH = 32
local MIN_MATCH_WIDTH = 20
local HINTED_ACTIONS = { "resume", "continue", "rename", "pin", "hide", "undo", "switch_scope" }

---@class title_lsp.Item
---@field session title_lsp.SessionRow
---@field row fun(width: integer): title_lsp.Chunk[]

---@class title_lsp.Source
---@field title string
---@field query string
---@field package scope title_lsp.Scope
---@field package shown_scope? title_lsp.Scope It is `all` if the workspace had no hit.
---@field package query_to_reword? string
---@field private options title_lsp.PickOptions
---@field private banner title_lsp.Banner
---@field private listing? title_lsp.Listing
---@field private cancel_reword? title_lsp.Cancel
---@field private on_items? fun(items: title_lsp.Item[])
---@field private searches integer Counts them, so that a late reply can be ignored.
local Source = {}
Source.__index = Source

---@param options title_lsp.PickOptions
---@return title_lsp.Source
function Source.new(options)
  return setmetatable({
    title = options.prompt or "Sessions",
    query = options.query or "",
    query_to_reword = options.reword and vim.trim(options.query or "") or nil,
    scope = options.scope or "workspace",
    options = options,
    banner = Banner.new(),
    searches = 0,
  }, Source)
end

---@param sessions title_lsp.SessionRow[]
---@param with_projects boolean
---@return title_lsp.Item[]
local function as_items(sessions, with_projects)
  local formats = vim.defaulttable(function(width)
    return (rows.formatter(sessions, width, with_projects))
  end)
  return vim.tbl_map(function(session)
    local function row(width)
      local facts_width = math.min(FACTS_WIDTH, math.floor(width / 4))
      local columns_width = math.min(width - facts_width - 2, MAX_COLUMNS_WIDTH)
      local chunks, match = formats[columns_width](session), matches.best(session)
      table.insert(
        chunks,
        { "  " .. text.fit(facts.summary(session), facts_width), "TitleLspFacts" }
      )
      local spare = width - columns_width - facts_width - 4
      if match and spare >= MIN_MATCH_WIDTH then
        table.insert(chunks, { "  ", "TitleLspDetail" })
        vim.list_extend(chunks, matches.chunks(match, spare))
      end
      return chunks
    end
    return { session = session, row = row }
  end, sessions)
end

---@param action string
---@return string? key Such as "^E" or "M-c".
local function key_for(action)
  for key, name in vim.spairs(config.current.picker_keys) do
    if name == action then
      local letter = key:match("^<[Cc]%-(%a)>$")
      return letter and "^" .. letter:upper() or key:match("^<(.+)>$") or key
    end
  end
end

---@return title_lsp.Controls
local function controls()
  local reword = key_for("reword")
  return {
    reword = reword,
    cancel = reword,
    title_all = key_for("title_all"),
    show_hidden = "is:hidden",
  }
end

---@private
---@param page? title_lsp.ListResult
---@param problem? string Why the query was not reworded.
function Source:show_notices(page, problem)
  local search, lines = self.searches, page and notices.of_page(page, controls()) or {}
  lines[#lines + 1] = problem
  if page and page.total > 0 and self.shown_scope ~= self.scope then
    table.insert(lines, 1, "None in this folder. These are from all folders.")
  end
  self.banner:show(lines)
  if page and not (self.query:find("%S") or self.options.on_choice or self.options.on_choices) then
    offer.count(self.shown_scope, function(untitled)
      if untitled > 0 and search == self.searches then
        self.banner:show(vim.list_extend(lines, { notices.offer(untitled, controls()) }))
      end
    end)
  end
end

---@private
---@param scope title_lsp.Scope
---@param problem? string Why the query was not reworded.
function Source:search(scope, problem)
  local deadline = vim.uv.now() + INDEXING_TIMEOUT_MS
  self.listing = Listing.watch({
    scope = scope,
    query = self.query,
    file = self.options.file,
    hidden = self.options.hidden,
    reword = self.query_to_reword ~= nil,
    count = MAX_ROWS,
  }, function(err, page)
    if page and page.indexing and (page.total == 0 or vim.uv.now() < deadline) then
      return
    end
    self.listing:stop()
    if page and page.total == 0 and not page.hidden and scope == "workspace" then
      return self:search("all", problem)
    end
    report.failure(err)
    local on_items, sessions = assert(self.on_items), page and page.sessions or {}
    self.on_items, self.shown_scope = nil, scope
    self:show_notices(page, problem)
    on_items(as_items(sessions, rows.need_projects(scope, sessions)))
  end)
end

---Search, in other projects too if this one has no hit. It ends the search before it, whose
---callback then gets no items.
---@param query string
---@param on_items fun(items: title_lsp.Item[])
function Source:find(query, on_items)
  self:stop()
  self.query, self.on_items = query, on_items
  if self.query_to_reword ~= vim.trim(query) then
    self.query_to_reword = nil
  end
  local search = self.searches
  local function after_rewording(succeeded, problem)
    if search == self.searches then
      self.cancel_reword, self.query_to_reword = nil, succeeded and self.query_to_reword or nil
      self:search(self.scope, problem)
    end
  end
  -- A search must not overtake a pin or an undo.
  changes.when_idle(function()
    if search == self.searches and self.query_to_reword then
      self.banner:show({ notices.rewording(controls()) })
      self.cancel_reword = Listing.reword(query, after_rewording)
    elseif search == self.searches then
      self:search(self.scope)
    end
  end)
end

---@private
function Source:stop()
  local on_items = self.on_items
  self.on_items, self.searches = nil, self.searches + 1
  if self.listing then
    self.listing:stop()
  end
  if self.cancel_reword then
    self.cancel_reword()
    self.cancel_reword = nil
  end
  if on_items then
    on_items({})
  end
end

function Source:close()
  self:stop()
  self.banner:close()
end

---@param selected title_lsp.SessionRow[]
function Source:choose(selected)
  local query = self.query:find("%S") and self.query or nil
  if selected[1] and self.options.on_choices then
    self.options.on_choices(selected)
  elseif selected[1] then
    (self.options.on_choice or reader.open)(selected[1], query)
  end
end

---@param buffer integer
---@param session title_lsp.SessionRow
function Source.preview(buffer, session)
  Transcript.new(buffer, session):preview()
  vim.schedule(function()
    vim.iter(vim.fn.win_findbuf(buffer)):each(Transcript.set_options)
  end)
end

---@class title_lsp.PickerAction
---@field description string
---@field closes? boolean The picker closes first. Otherwise it searches again afterwards.
---@field run fun(selected: title_lsp.SessionRow[]) Gets the marked rows, or else the current one.

---@return table<string, title_lsp.PickerAction> actions By key.
function Source:actions()
  local known = {
    undo = {
      run = function()
        changes.undo()
      end,
    },
    redo = {
      run = function()
        changes.redo()
      end,
    },
    switch_scope = {
      run = function()
        self.scope = self.scope == "all" and "workspace" or "all"
      end,
    },
    reword = {
      run = function()
        local is_wanted = not self.query_to_reword and self.query:find("%S")
        self.query_to_reword = is_wanted and vim.trim(self.query) or nil
      end,
    },
    title_all = {
      closes = true,
      run = function(selected)
        local scope = self.shown_scope or self.scope
        -- A picker's list is not live, so the sidebar shows the titles as they arrive.
        sidebar.show(scope)
        if selected[2] then
          title_all.run_on(selected)
        else
          title_all.run({ scope = scope })
        end
      end,
    },
  }
  for name, closes in pairs({
    resume = true,
    fork = true,
    continue = true,
    rename = true,
    export = true,
    pin = false,
    hide = false,
  }) do
    known[name] = {
      closes = closes,
      run = function(selected)
        actions.run(name, selected)
      end,
    }
  end
  return vim.tbl_map(function(name)
    return known[name] and vim.tbl_extend("force", known[name], { description = name })
  end, config.current.picker_keys)
end

---Such as "^O resume ^E rename". The picker's own help lists all the keys.
---@return string
function Source.hint()
  local hints = {}
  for _, action in ipairs(HINTED_ACTIONS) do
    local key = key_for(action)
    hints[#hints + 1] = key and key .. " " .. (action == "switch_scope" and "all" or action)
  end
  return table.concat(hints, " ")
end

return Source
