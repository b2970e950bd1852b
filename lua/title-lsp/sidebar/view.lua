---The sidebar's buffer and windows. Each tab page can have a window on the one buffer.
local config = require("title-lsp.config")
local keys = require("title-lsp.ui.keys")
local layout = require("title-lsp.sidebar.layout")
local same = require("title-lsp.server.sessions").same
local scratch = require("title-lsp.ui.scratch")
local windows = require("title-lsp.ui.windows")

local DEFAULT_WIDTH = 48

---@class title_lsp.View
---@field buffer integer
---@field private sessions title_lsp.SessionRow[] As drawn, by line.
---@field private lines_above integer How many virtual lines come before the first.
local View = {}
View.__index = View

---@return title_lsp.View
function View.create()
  local buffer = scratch.create("title-lsp://sidebar/")
  return setmetatable({ buffer = buffer, sessions = {}, lines_above = 0 }, View)
end

---@return integer? window The one in this tab page.
function View:window()
  local window = vim.fn.bufwinid(self.buffer)
  return window ~= -1 and window or nil
end

function View:open_window()
  local width = config.current.width or math.min(DEFAULT_WIDTH, math.floor(vim.o.columns / 2))
  local placement = { split = "left", win = -1, width = width }
  local window = vim.api.nvim_open_win(self.buffer, true, placement)
  windows.make_plain(window)
  local options = vim.wo[window][0]
  options.wrap, options.cursorline, options.winfixwidth = false, true, true
  -- A ~ below the last line would look like an untitled session.
  options.fillchars = vim.go.fillchars:gsub("[^,]$", "%0,") .. "eob: "
  options.winbar = "  %{b:title_lsp_heading}%=%#TitleLspDetail#  %{b:title_lsp_hint}%<"
  vim.b[self.buffer].title_lsp_heading = vim.b[self.buffer].title_lsp_heading or ""
  vim.b[self.buffer].title_lsp_hint = keys.hint("help", "keys")
  vim.bo[self.buffer].filetype = "title-lsp"
end

---@param first integer
---@param last integer
---@return title_lsp.SessionRow[] rows Those on these lines.
function View:rows(first, last)
  return vim.list_slice(self.sessions, first, last)
end

---@private
---@param lines title_lsp.Line[]
function View:write(lines)
  scratch.write_chunks(
    self.buffer,
    vim.tbl_map(function(line)
      return line.chunks
    end, lines)
  )
  for number, line in ipairs(lines) do
    for _, mark in ipairs({
      { virt_lines = line.above or {}, virt_lines_above = true },
      { virt_lines = line.below or {} },
    }) do
      if mark.virt_lines[1] then
        vim.api.nvim_buf_set_extmark(self.buffer, scratch.namespace, number - 1, 0, mark)
      end
    end
  end
  self.lines_above = #(lines[1] and lines[1].above or {})
end

---Neovim does not scroll to the virtual lines above the first line by itself.
function View:reveal_top()
  local place = vim.fn.winsaveview()
  if place.lnum == 1 and place.topfill < self.lines_above then
    vim.fn.winrestview({ topline = 1, topfill = self.lines_above })
  end
end

---Where a window's cursor and top line belong once `sessions` are drawn.
---@private
---@param window integer
---@param sessions title_lsp.SessionRow[]
---@return table
function View:place_among(window, sessions)
  local place = vim.api.nvim_win_call(window, vim.fn.winsaveview)
  local followed = self.sessions[place.lnum]
  for number, session in ipairs(sessions) do
    if same(session, followed) then
      -- A list that is scrolled to the top stays there, so that new sessions are seen.
      place.topline = place.topline == 1 and 1 or math.max(place.topline + number - place.lnum, 1)
      place.lnum = number
      break
    end
  end
  return place
end

---@param state title_lsp.SidebarState
---@param from_top? boolean
function View:draw(state, from_top)
  local shown_in = vim.fn.win_findbuf(self.buffer)
  if not shown_in[1] then
    return
  end
  local sessions = state.page and state.page.sessions or {}
  local lines = layout.lines(state, vim.api.nvim_win_get_width(self:window() or shown_in[1]))
  local places = {}
  for _, window in ipairs(shown_in) do
    places[window] = from_top and { lnum = 1, topline = 1 } or self:place_among(window, sessions)
  end
  self:write(lines)
  self.sessions = sessions
  for window, place in pairs(places) do
    vim.api.nvim_win_call(window, function()
      place.topfill = place.topline == 1 and self.lines_above or 0
      vim.fn.winrestview(place)
    end)
  end
  vim.b[self.buffer].title_lsp_heading = layout.heading(state)
end

return View
