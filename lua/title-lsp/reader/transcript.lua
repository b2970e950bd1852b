---Fills a buffer with a session, marks what a search found, and goes to it.
local agents = require("title-lsp.server.agents")
local markdown = require("title-lsp.reader.document")
local matches = require("title-lsp.ui.matches")
local requests = require("title-lsp.server.requests")
local scratch = require("title-lsp.ui.scratch")
local sessions = require("title-lsp.server.sessions")

local PAGE = 500
local GLIMPSE = 40
local LEAD_IN = 2
-- Tree-sitter parses a whole buffer, and the syntax rules only what is in sight.
local MOST_PARSED_LINES = 5000

local namespace = vim.api.nvim_create_namespace("title-lsp.transcript")

---@class title_lsp.Transcript
---@field private buffer integer
---@field private session title_lsp.Session
---@field package document title_lsp.Document
---@field private written integer
---@field private target? title_lsp.Match Where to go once it is read.
---@field private cancel? title_lsp.Cancel
local Transcript = {}
Transcript.__index = Transcript

---The newest of each buffer. An older one stops.
---@type table<integer, title_lsp.Transcript>
local shown = {}

---@param buffer integer
---@param session title_lsp.Session
---@return title_lsp.Transcript
function Transcript.new(buffer, session)
  local self = setmetatable({ buffer = buffer, session = session, written = 0 }, Transcript)
  self.target = matches.best(session)
  if not shown[buffer] then
    vim.api.nvim_create_autocmd("BufWipeout", {
      buffer = buffer,
      callback = function()
        shown[buffer]:stop()
        shown[buffer] = nil
      end,
    })
  else
    shown[buffer]:stop()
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

---@package
function Transcript:stop()
  return self.cancel and self.cancel()
end

---@private
---@return boolean
function Transcript:is_wanted()
  return shown[self.buffer] == self and vim.api.nvim_buf_is_loaded(self.buffer)
end

---@private
function Transcript:write()
  local first, document = self.written, self.document
  if first == 0 then
    vim.api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  end
  scratch.write(self.buffer, first, vim.list_slice(document.lines, first + 1))
  self.written = #document.lines
  for number = first + 1, self.written do
    if document.groups[number] then
      local mark = { end_col = #document.lines[number], hl_group = document.groups[number] }
      vim.api.nvim_buf_set_extmark(self.buffer, namespace, number - 1, 0, mark)
    end
  end
end

---@private
---@param found title_lsp.Match[]
function Transcript:mark(found)
  local pattern = matches.pattern(found)
  if not pattern then
    return
  end
  for _, match in ipairs(found) do
    local span = self.document.entries[match.entry]
    ---@type table[]
    local hits = span and vim.fn.matchbufline(self.buffer, pattern, span[1], span[2]) or {}
    for _, hit in ipairs(hits) do
      local mark = { end_col = hit.byteidx + #hit.text, hl_group = "TitleLspMatch" }
      vim.api.nvim_buf_set_extmark(self.buffer, namespace, hit.lnum - 1, hit.byteidx, mark)
    end
  end
end

---@private
function Transcript:go_to_target()
  local target = self.target
  local span = target and self.document.entries[target.entry]
  if not (target and span) then
    return
  end
  self.target = nil
  self:mark({ target })
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.api.nvim_win_call(window, function()
      vim.fn.cursor(span[1], 1)
      -- The match's line is masked, and so may not be found as it is.
      if vim.fn.search(matches.line_pattern(target), "cW", span[2]) == 0 then
        vim.fn.search(matches.pattern({ target }) or "^", "cW", span[2])
      end
      -- Not `:normal`, which would end a picker's insert or terminal mode.
      pcall(vim.api.nvim_command, "silent! .foldopen!")
      local top = vim.fn.line(".")
      local room = math.floor(vim.api.nvim_win_get_height(window) / 3)
      while top > 1 do
        local above = { start_row = top - 2, end_row = vim.fn.line(".") - 2 }
        if vim.api.nvim_win_text_height(window, above).all > room then
          break
        end
        top = top - 1
      end
      vim.fn.winrestview({ topline = top })
    end)
  end
end

---Not through the markdown filetype, whose plugins may fetch a transcript's images.
---@private
function Transcript:highlight()
  if
    self.written > MOST_PARSED_LINES or not pcall(vim.treesitter.start, self.buffer, "markdown")
  then
    vim.treesitter.stop(self.buffer)
    vim.bo[self.buffer].syntax = "markdown"
  end
end

---@private
---@param params table
---@param on_page fun(page: table)
function Transcript:read(params, on_page)
  params = sessions.params(self.session, vim.tbl_extend("force", params, { steps = true }))
  self.cancel = requests.send("session/read", params, function(err, page)
    self.cancel = nil
    if not self:is_wanted() then
      return
    elseif err then
      return scratch.write(self.buffer, self.written, vim.split(err.message, "\n"))
    end
    for _, message in ipairs(page.messages) do
      markdown.append(self.document, message)
    end
    self:write()
    self:go_to_target()
    on_page(page)
  end)
end

---@private
---@param go_on fun()
function Transcript:start(go_on)
  agents.with_name(self.session.agent, function(name)
    if self:is_wanted() then
      self.document = markdown.start(self.session, name)
      go_on()
    end
  end)
end

---Only the entries around the best match, for a picker.
function Transcript:glimpse()
  local from = math.max((self.target and self.target.entry or 0) - LEAD_IN, 0)
  self:start(function()
    self:read({ from = from, limit = GLIMPSE }, function()
      self:mark(self.session.matches or {})
      self:highlight()
    end)
  end)
end

---All of it. The words that `query` finds become the search pattern, for `n` and `N`.
---@param query? string
function Transcript:load(query)
  local function search_for(found)
    local pattern = matches.pattern(found)
    if pattern then
      vim.fn.setreg("/", pattern)
    end
  end
  local function on_matches(_, result)
    if result and self:is_wanted() then
      search_for(result.matches)
      self:mark(result.matches)
    end
  end
  local function on_page(page)
    if page.nextCursor then
      return self:read({ limit = PAGE, cursor = page.nextCursor }, on_page)
    end
    self:highlight()
    if query then
      local params = sessions.params(self.session, { query = query, filterWords = true })
      requests.send("session/matches", params, on_matches)
    end
  end
  search_for(self.session.matches or {})
  self:start(function()
    self:read({ limit = PAGE }, on_page)
  end)
end

---@param window integer
function Transcript.set_options(window)
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent = true, true, true
  options.conceallevel, options.smoothscroll = 2, true
end

return Transcript
