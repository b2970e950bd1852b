---A list of sessions that fetches itself again whenever the server announces a change.
local events = require("title-lsp.events")
local requests = require("title-lsp.server.requests")

local LARGEST_PAGE = 1000

---@class title_lsp.Selection
---@field scope title_lsp.Scope
---@field query? string
---@field hidden? boolean
---@field count integer How many sessions to fetch, in as many pages as that takes.

---@class title_lsp.Listing
---@field private selection title_lsp.Selection
---@field private listener fun(err: title_lsp.Error?, page: title_lsp.Page?)
---@field private autocmds integer[]
---@field private cancel? title_lsp.Cancel Of the request that is under way.
---@field package stale? boolean
---@field private stopped? boolean
local Listing = {}
Listing.__index = Listing

---@param selection title_lsp.Selection
---@param listener fun(err: title_lsp.Error?, page: title_lsp.Page?)
---@return title_lsp.Listing
function Listing.watch(selection, listener)
  local self = setmetatable({ selection = selection, listener = listener }, Listing)
  local function refresh()
    self:refresh()
  end
  self.autocmds = {
    events.on("ListChanged", refresh),
    events.on("TitleChanged", refresh),
    events.on("ServerStopped", function(err)
      self.stale = false
      listener(err)
    end),
  }
  refresh()
  return self
end

---@param selection title_lsp.Selection
---@return boolean
function Listing.spans_projects(selection)
  return selection.scope == "all" or (" " .. (selection.query or "")):find("%sin:%S") ~= nil
end

function Listing:refresh()
  self.stale = self.cancel ~= nil
  if not self.cancel then
    self:fetch({})
  end
end

function Listing:stop()
  if not self.stopped then
    self.stopped = true
    vim.iter(self.autocmds):each(vim.api.nvim_del_autocmd)
    if self.cancel then
      self.cancel()
    end
  end
end

---@private
---@param sessions title_lsp.Session[] Those of the pages before.
---@param cursor? string
function Listing:fetch(sessions, cursor)
  local selection = self.selection
  self.cancel = requests.send("session/search", {
    scope = selection.scope,
    query = selection.query or "",
    filterWords = true,
    hidden = selection.hidden,
    pinnedFirst = true,
    limit = math.min(selection.count - #sessions, LARGEST_PAGE),
    cursor = cursor,
  }, function(err, page)
    if self.stopped then
      return
    end
    if page then
      page.sessions = vim.list_extend(sessions, page.sessions)
      if page.nextCursor and #sessions < selection.count then
        return self:fetch(sessions, page.nextCursor)
      end
    end
    self.cancel = nil
    self.listener(err, page)
    if self.stale and not self.stopped then
      self:refresh()
    end
  end)
end

return Listing
