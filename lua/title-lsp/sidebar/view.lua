---The sidebar's buffer and windows. Each tab page can have a window on the one buffer.
local config = require("title-lsp.config")
local keys = require("title-lsp.ui.keys")
local layout = require("title-lsp.sidebar.layout")
local rows = require("title-lsp.ui.rows")
local same = require("title-lsp.server.sessions").same
local scratch = require("title-lsp.ui.scratch")
local windows = require("title-lsp.ui.windows")

local USUAL_WIDTH = 48
local namespace = vim.api.nvim_create_namespace("title-lsp.sidebar")

---@class title_lsp.View
---@field buffer integer
---@field private sessions title_lsp.Session[] As drawn, by line.
local View = {}
View.__index = View

---@return title_lsp.View
function View.create()
  return setmetatable({ buffer = scratch.create("title-lsp://sidebar/"), sessions = {} }, View)
end

---@return integer? window The one in this tab page.
function View:window()
  local window = vim.fn.bufwinid(self.buffer)
  return window ~= -1 and window or nil
end

function View:open_window()
  local width = config.current.width or math.min(USUAL_WIDTH, math.floor(vim.o.columns / 2))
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

---@param window? integer
---@return title_lsp.Session?
function View:session(window)
  window = window or self:window()
  return window and self.sessions[vim.api.nvim_win_get_cursor(window)[1]]
end

---@private
---@param lines title_lsp.Line[]
function View:write(lines)
  local texts, highlights = {}, {}
  for number, line in ipairs(lines) do
    texts[number], highlights[number] = rows.join(line.chunks)
  end
  vim.api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  scratch.write(self.buffer, 0, texts)
  for number, line in ipairs(lines) do
    for _, highlight in ipairs(highlights[number]) do
      local mark = { end_col = highlight[1][2], hl_group = highlight[2] }
      vim.api.nvim_buf_set_extmark(self.buffer, namespace, number - 1, highlight[1][1], mark)
    end
    if line.below then
      local mark = { virt_lines = { line.below } }
      vim.api.nvim_buf_set_extmark(self.buffer, namespace, number - 1, 0, mark)
    end
  end
end

---Where a window's cursor and top line belong once `sessions` are drawn.
---@private
---@param window integer
---@param sessions title_lsp.Session[]
---@return vim.fn.winsaveview.ret
function View:place_among(window, sessions)
  local place = vim.api.nvim_win_call(window, vim.fn.winsaveview)
  local followed = self:session(window)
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
      vim.fn.winrestview(place)
    end)
  end
  vim.b[self.buffer].title_lsp_heading = layout.heading(state)
end

return View
