---What every picker shares: the search, its rows, and what the keys do.
local Listing = require("title-lsp.server.listing")
local Transcript = require("title-lsp.reader.transcript")
local config = require("title-lsp.config")
local marks = require("title-lsp.actions.marks")
local matches = require("title-lsp.ui.matches")
local preview = require("title-lsp.reader")
local rename = require("title-lsp.actions.rename")
local report = require("title-lsp.report")
local resume = require("title-lsp.actions.resume")
local rows = require("title-lsp.ui.rows")

local MOST_ROWS = 200
local INDEXING_PATIENCE_MS = 3000
local WIDEST_ROW = 76
local NARROWEST_MATCH = 20

---@class title_lsp.Item
---@field session title_lsp.Session
---@field row fun(width: integer): title_lsp.Chunk[]

---@class title_lsp.Source
---@field title string
---@field query string
---@field package scope title_lsp.Scope
---@field private on_choice fun(session: title_lsp.Session, query: string?)
---@field private listing? title_lsp.Listing
---@field private on_items? fun(items: title_lsp.Item[])
---@field package marking integer How many pins are under way, which a search must not overtake.
---@field package deferred? fun()
local Source = {}
Source.__index = Source

---@param options title_lsp.PickOptions
---@return title_lsp.Source
function Source.new(options)
  return setmetatable({
    title = options.prompt or "Sessions",
    query = options.query or "",
    scope = options.scope or "workspace",
    on_choice = options.on_choice or preview.open,
    marking = 0,
  }, Source)
end

---@param sessions title_lsp.Session[]
---@param with_projects boolean
---@return title_lsp.Item[]
local function as_items(sessions, with_projects)
  local formats = vim.defaulttable(function(width)
    return rows.formatter(sessions, math.min(width, WIDEST_ROW), with_projects)
  end)
  return vim.tbl_map(function(session)
    local function row(width)
      local chunks, match = formats[width](session), matches.best(session)
      local spare = width - WIDEST_ROW - 2
      if match and spare >= NARROWEST_MATCH then
        table.insert(chunks, { "  ", "TitleLspDetail" })
        vim.list_extend(chunks, matches.chunks(match, spare))
      end
      return chunks
    end
    return { session = session, row = row }
  end, sessions)
end

---Search, in other projects too if this one has no hit. It ends the search before it, whose
---callback then gets no items.
---@param query string
---@param on_items fun(items: title_lsp.Item[])
function Source:find(query, on_items)
  self:stop()
  self.query, self.on_items = query, on_items
  local deadline = vim.uv.now() + INDEXING_PATIENCE_MS

  local function search(scope)
    local selection = { scope = scope, query = query, count = MOST_ROWS }
    self.listing = Listing.watch(selection, function(err, page)
      if page and page.indexing and (page.total == 0 or vim.uv.now() < deadline) then
        return
      end
      self.listing:stop()
      if page and page.total == 0 and scope == "workspace" then
        return search("all")
      end
      report.failure(err)
      self.on_items = nil
      on_items(as_items(page and page.sessions or {}, Listing.spans_projects(selection)))
    end)
  end

  if self.marking == 0 then
    return search(self.scope)
  end
  self.deferred = function()
    search(self.scope)
  end
end

function Source:stop()
  local on_items = self.on_items
  self.on_items, self.deferred = nil, nil
  if self.listing then
    self.listing:stop()
  end
  if on_items then
    on_items({})
  end
end

---@param session title_lsp.Session
function Source:choose(session)
  self.on_choice(session, self.query:find("%S") and self.query or nil)
end

---@param buffer integer
---@param session title_lsp.Session
function Source.preview(buffer, session)
  Transcript.new(buffer, session):glimpse()
  vim.schedule(function()
    vim.iter(vim.fn.win_findbuf(buffer)):each(Transcript.set_options)
  end)
end

---@class title_lsp.PickerAction
---@field description string
---@field closes? boolean The picker closes first. Otherwise it searches again afterwards.
---@field run fun(session: title_lsp.Session?)

---@return table<string, title_lsp.PickerAction> actions By key.
function Source:actions()
  local function pin(session)
    self.marking = self.marking + 1
    marks.toggle(session, "pinned", function()
      self.marking = self.marking - 1
      if self.marking == 0 and self.deferred then
        local search = self.deferred --[[@as fun()]]
        self.deferred = nil
        search()
      end
    end)
  end
  local function on_session(act)
    return function(session)
      return session and act(session)
    end
  end
  local known = {
    resume = { description = "resume", closes = true, run = on_session(resume.session) },
    rename = { description = "rename", closes = true, run = on_session(rename.ask) },
    pin = { description = "pin", run = on_session(pin) },
    switch_scope = {
      description = "all",
      run = function()
        self.scope = self.scope == "all" and "workspace" or "all"
      end,
    },
  }
  return vim.tbl_map(function(name)
    return known[name]
  end, config.current.picker_keys)
end

---Such as "^E rename ^O resume". It has to fit a narrow list.
---@return string
function Source:hint()
  local hints = {}
  for key, action in vim.spairs(self:actions()) do
    table.insert(hints, key:gsub("^<[Cc]%-(%a)>$", "^%1"):upper() .. " " .. action.description)
  end
  return table.concat(hints, " ")
end

return Source
