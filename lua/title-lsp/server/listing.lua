---A list of sessions that fetches itself again whenever the server announces a change.
local events = require("title-lsp.events")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local tasks = require("title-lsp.server.tasks")

local MAX_PAGE = 1000

---@alias title_lsp.Scope "workspace"|"all"

---@class title_lsp.Selection
---@field scope title_lsp.Scope
---@field query? string
---@field hidden? boolean
---@field file? string
---@field reword? boolean Set it only once `Listing.reword` has succeeded.
---@field count integer How many sessions to fetch, in as many pages as that takes.

---@class title_lsp.Listing
---@field private selection title_lsp.Selection
---@field private listener fun(err: title_lsp.Error?, page: title_lsp.ListResult?)
---@field private autocmds integer[]
---@field private cancel? title_lsp.Cancel Of the request that is under way.
---@field package is_outdated? boolean
---@field private stopped? boolean
local Listing = {}
Listing.__index = Listing

---@param selection title_lsp.Selection
---@param listener fun(err: title_lsp.Error?, page: title_lsp.ListResult?)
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
      self.is_outdated = false
      listener(err)
    end),
  }
  refresh()
  return self
end

---Have the model reword a query. The server caches the wordings, so later searches with `reword`
---do not call the model again.
---@param query string
---@param callback fun(succeeded: boolean, problem: string?)
---@return title_lsp.Cancel
function Listing.reword(query, callback)
  local params = { query = query, filterWords = true, reword = true, limit = 1 }
  return tasks.request("session/search", params, function(err, page)
    if err then
      callback(false, not report.is_known(err) and report.explain(err) or nil)
    else
      callback(page.queries ~= nil, page.note)
    end
  end)
end

function Listing:refresh()
  self.is_outdated = self.cancel ~= nil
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
---@param sessions title_lsp.SessionRow[] Those of the pages before.
---@param cursor? string
function Listing:fetch(sessions, cursor)
  local selection = self.selection
  self.cancel = requests.send("session/search", {
    scope = selection.scope,
    query = selection.query or "",
    filterWords = true,
    hidden = selection.hidden,
    file = selection.file,
    reword = selection.reword,
    pinnedFirst = true,
    limit = math.min(selection.count - #sessions, MAX_PAGE),
    cursor = cursor,
  }, function(err, page)
    if self.stopped then
      return
    end
    if page then
      -- Without this, a model that has begun to fail would be called at every refresh.
      selection.reword = page.queries ~= nil or nil
      page.sessions = vim.list_extend(sessions, page.sessions)
      if page.nextCursor and #sessions < selection.count then
        return self:fetch(sessions, page.nextCursor)
      end
    end
    self.cancel = nil
    self.listener(err, page)
    if self.is_outdated and not self.stopped then
      self:refresh()
    end
  end)
end

return Listing
