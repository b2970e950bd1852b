---Fills a buffer with a session, and keeps it up to date.
local agents = require("title-lsp.server.agents")
local documents = require("title-lsp.reader.document")
local events = require("title-lsp.events")
local found = require("title-lsp.reader.found")
local highlight = require("title-lsp.reader.highlight")
local matches = require("title-lsp.ui.matches")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local scratch = require("title-lsp.ui.scratch")
local sessions = require("title-lsp.server.sessions")

local PAGE = 500
local PREVIEW_ENTRIES = 40
local ENTRIES_BEFORE_MATCH = 2

---@class title_lsp.Transcript
---@field session title_lsp.SessionRow
---@field private buffer integer
---@field package document? title_lsp.Document
---@field private query? string
---@field private target? title_lsp.Match Where to go once it is read.
---@field private cancel? title_lsp.Cancel
---@field private listener? integer
---@field private is_busy? boolean
---@field private is_outdated? boolean The session may have changed while it was being read.
local Transcript = {}
Transcript.__index = Transcript

---The newest of each buffer. An older one stops.
---@type table<integer, title_lsp.Transcript>
local shown = {}

---@param buffer integer
---@param session title_lsp.SessionRow
---@return title_lsp.Transcript
function Transcript.new(buffer, session)
  local self = setmetatable({ buffer = buffer, session = session }, Transcript)
  self.target = matches.best(session)
  if shown[buffer] then
    shown[buffer]:stop()
  else
    vim.api.nvim_create_autocmd("BufWipeout", {
      buffer = buffer,
      callback = function()
        shown[buffer]:stop()
        shown[buffer] = nil
      end,
    })
  end
  shown[buffer] = self
  vim.bo[buffer].modeline = false
  return self
end

---For 'foldexpr'.
---@return integer
function Transcript.fold_level()
  local self = shown[vim.api.nvim_get_current_buf()]
  return self and self.document and self.document.steps[vim.v.lnum] and 1 or 0
end

---For 'foldtext'.
---@return string
function Transcript.fold_text()
  local count = vim.v.foldend - vim.v.foldstart + 1
  return ("  + %d lines of steps: %s"):format(count, vim.trim(vim.fn.getline(vim.v.foldstart)))
end

---@param window integer
function Transcript.set_options(window)
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent = true, true, true
  options.conceallevel, options.smoothscroll = 2, true
end

---@package
function Transcript:stop()
  highlight.detach(self.buffer)
  if self.listener then
    vim.api.nvim_del_autocmd(self.listener)
  end
  if self.cancel then
    self.cancel()
  end
end

---@private
---@return boolean
function Transcript:is_wanted()
  return shown[self.buffer] == self and vim.api.nvim_buf_is_loaded(self.buffer)
end

---The callback is skipped once the buffer is gone or shows something else.
---@private
---@param method string
---@param params table
---@param callback title_lsp.Callback
function Transcript:send(method, params, callback)
  self.cancel = requests.send(method, sessions.params(self.session, params), function(err, result)
    self.cancel = nil
    if self:is_wanted() then
      callback(err, result)
    end
  end)
end

---@private
---@param on_header fun(header: string[])
function Transcript:with_header(on_header)
  agents.with_name(self.session.agent, function(name)
    if self:is_wanted() then
      on_header(documents.header(self.session, name))
    end
  end)
end

---Write only the lines that differ, so that folds and marks above them stay.
---@private
---@param document title_lsp.Document
---@param follow? boolean A window that shows the last line scrolls to the new one.
function Transcript:write(document, follow)
  local views, old = {}, vim.api.nvim_buf_get_lines(self.buffer, 0, -1, true)
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    local is_at_end = follow and #document.lines > #old and vim.fn.line("w$", window) == #old
    views[window] = not is_at_end and vim.api.nvim_win_call(window, vim.fn.winsaveview)
  end
  local same = document.header
  while same < #old and old[same + 1] == document.lines[same + 1] do
    same = same + 1
  end
  self.document = document
  scratch.write(self.buffer, 0, vim.list_slice(document.lines, 1, document.header), document.header)
  scratch.write(self.buffer, same, vim.list_slice(document.lines, same + 1))
  highlight.attach(self.buffer, document)
  for window, view in pairs(views) do
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view or { lnum = #document.lines, col = 0 })
    end)
  end
end

---@private
function Transcript:go_to_target()
  local entries = assert(self.document).entries
  local span = self.target and entries[self.target.entry]
  if span then
    found.mark(self.buffer, entries, self.session.matches or {})
    found.go_to(self.buffer, span, self.target)
    self.target = nil
  end
end

---@private
---@param params table
---@param on_page fun(page: title_lsp.ReadResult)
function Transcript:read(params, on_page)
  params = vim.tbl_extend("keep", params, { steps = true, limit = PAGE })
  self:send("session/read", params, function(err, page)
    if not err then
      return on_page(page)
    end
    self.is_busy = false
    if self.document then
      report.failure(err)
    else
      scratch.write(self.buffer, 0, vim.split(report.explain(err), "\n"))
    end
  end)
end

---@param document title_lsp.Document
---@param messages title_lsp.DialogMessage[]
local function extend(document, messages)
  for _, message in ipairs(messages) do
    documents.append(document, message)
  end
end

---Only the entries around the best match, for a picker.
function Transcript:preview()
  local from = math.max((self.target and self.target.entry or 0) - ENTRIES_BEFORE_MATCH, 0)
  self:with_header(function(header)
    self:read({ from = from, limit = PREVIEW_ENTRIES }, function(page)
      local document = documents.start(header)
      extend(document, page.messages)
      self:write(document)
      self:go_to_target()
    end)
  end)
end

---Mark the query's matches, and then catch up with any change that came meanwhile.
---@private
---@param is_first boolean
function Transcript:finish(is_first)
  local function done()
    self.is_busy = false
    if self.is_outdated then
      self:update()
    end
  end
  if not self.query then
    return done()
  end
  self:send("session/matches", { query = self.query, filterWords = true }, function(_, result)
    local all, entries = result and result.matches or {}, assert(self.document).entries
    found.mark(self.buffer, entries, all)
    if is_first then
      found.set_search_pattern(all)
    end
    if is_first and all[1] and entries[all[1].entry] and not matches.best(self.session) then
      found.go_to(self.buffer, entries[all[1].entry], all[1])
    end
    done()
  end)
end

---Add `page` and all later pages. A first read shows each page as it comes. A later one writes
---once, at the end, so that the place in the buffer is kept.
---@private
---@param document title_lsp.Document
---@param page title_lsp.ReadResult
---@param is_first boolean
function Transcript:add_pages(document, page, is_first)
  extend(document, page.messages)
  if is_first or not page.nextCursor then
    self:write(document, not is_first)
    self:go_to_target()
  end
  if not page.nextCursor then
    return self:finish(is_first)
  end
  self:read({ cursor = page.nextCursor }, function(following)
    self:add_pages(document, following, is_first)
  end)
end

---@private
---@param header string[]
function Transcript:read_all(header)
  self:read({}, function(page)
    self:add_pages(documents.start(header), page, not self.document)
  end)
end

---Read only what follows the last entry, unless that entry or the header's height has changed.
---@private
---@param header string[]
function Transcript:read_new(header)
  local document = self.document
  if not (document and document.last and document.header == #header) then
    return self:read_all(header)
  end
  self:read({ from = document.last.entry }, function(page)
    if not vim.deep_equal(table.remove(page.messages, 1), document.last) then
      return self:read_all(header)
    end
    table.move(header, 1, #header, 1, document.lines)
    self:add_pages(document, page, false)
  end)
end

---@param whole? boolean Read all of it again, even if its row has not changed.
function Transcript:update(whole)
  self.is_outdated = self.is_busy
  if self.is_busy then
    return
  end
  self.is_busy = true
  self:send("session/get", {}, function(err, row)
    if err or (not whole and vim.deep_equal(row, self.session)) then
      report.failure(whole and err or nil)
      self.is_busy = false
      if self.is_outdated then
        self:update()
      end
      return
    end
    self.session = row
    self:with_header(function(header)
      if whole then
        self:read_all(header)
      else
        self:read_new(header)
      end
    end)
  end)
end

---Show all of it, and follow its changes.
---@param query? string The words that it finds become the search pattern.
function Transcript:load(query)
  self.query, self.is_busy = query, true
  self.listener = events.on("ListChanged", function()
    self:update()
  end)
  found.set_search_pattern(self.session.matches or {})
  self:with_header(function(header)
    self:read_all(header)
  end)
end

return Transcript
