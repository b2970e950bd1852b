---The sidebar's state, and the actions that change it.
local Listing = require("title-lsp.server.listing")
local View = require("title-lsp.sidebar.view")
local events = require("title-lsp.events")
local keys = require("title-lsp.ui.keys")
local preview = require("title-lsp.reader")
local report = require("title-lsp.report")
local session_actions = require("title-lsp.actions")
local title_all = require("title-lsp.actions.title_all")
local undo = require("title-lsp.actions.changes")

local M = {}

local PAGE = 100
local AGE_STEP_MS = 60000

---@class title_lsp.SidebarState: title_lsp.Selection
---@field page? title_lsp.Page
---@field problem? string
local state = { scope = "workspace", count = PAGE }
---@type title_lsp.View?
local view
---@type title_lsp.Listing?
local listing

local function draw()
  if view then
    view:draw(state)
  end
end

---@param from_top? boolean Put the cursor on the first row, which is a search's best.
local function refresh(from_top)
  if listing then
    listing:stop()
  end
  local selection =
    { scope = state.scope, query = state.query, hidden = state.hidden, count = state.count }
  listing = view
    and Listing.watch(selection, function(err, page)
      state.page, state.problem = page or state.page, err and err.message
      if view then
        view:draw(state, from_top)
      end
      from_top = false
    end)
end

---@param scope title_lsp.Scope
---@param query? string
local function select(scope, query)
  state.scope, state.query, state.count = scope, query, PAGE
  refresh(query ~= nil)
end

---The session under the cursor of this tab page's sidebar.
---@return title_lsp.Session?
function M.session()
  return view and view:session()
end

local function load_more()
  if state.page and state.page.nextCursor then
    state.count = #state.page.sessions + PAGE
    refresh()
  end
end

local function open()
  local session = M.session()
  if session then
    preview.open(session, state.query)
  else
    load_more()
  end
end

local function search()
  vim.ui.input({ prompt = "Search: " }, function(query)
    if query then
      select(state.scope, query:find("%S") and vim.trim(query) or nil)
    end
  end)
end

local function switch_scope()
  select(state.scope == "all" and "workspace" or "all", state.query)
end

local function show_hidden()
  state.hidden = not state.hidden or nil
  select(state.scope, state.query)
end

function M.undo()
  local session = M.session()
  if undo.own() then
    return
  elseif session then
    undo.session(session)
  else
    report.info("Nothing to undo.")
  end
end

local function title_untitled()
  title_all.run(state.scope)
end

local function close()
  local window = view and view:window()
  -- The last window cannot be closed.
  if window and not pcall(vim.api.nvim_win_close, window, true) then
    vim.api.nvim_win_set_buf(window, vim.api.nvim_create_buf(true, false))
    vim.wo[window].winfixwidth = false
  end
end

---@return title_lsp.Action[]
local function actions()
  local peek = session_actions.on_session(M.session, function(session)
    preview.show(session, state.query)
  end)
  local list = {
    { name = "open", description = "Read the session", run = open },
    { name = "preview", description = "Preview, and stay here", run = peek },
  }
  vim.list_extend(list, session_actions.list(M.session))
  return vim.list_extend(list, {
    { name = "undo", description = "Undo", run = M.undo },
    { name = "title_all", description = "Title all untitled sessions", run = title_untitled },
    { name = "search", description = "Search; empty to clear", run = search },
    { name = "switch_scope", description = "This folder or all folders", run = switch_scope },
    { name = "show_hidden", description = "Hidden sessions or the others", run = show_hidden },
    { name = "load_more", description = "Load more", run = load_more },
    { name = "refresh", description = "Refresh", run = refresh },
    { name = "close", description = "Close", run = close },
  })
end

---@return title_lsp.View
local function create_view()
  local created = View.create()
  keys.bind(created.buffer, actions())
  local group = vim.api.nvim_create_augroup("title-lsp.sidebar", {})
  local ageing = vim.fn.timer_start(AGE_STEP_MS, draw, { ["repeat"] = -1 })
  vim.api.nvim_create_autocmd({ "WinResized", "TabEnter" }, { group = group, callback = draw })
  vim.api.nvim_create_autocmd("BufUnload", {
    group = group,
    buffer = created.buffer,
    callback = function()
      vim.fn.timer_stop(ageing)
      view, state.page, state.problem, state.hidden = nil, nil, nil, nil
      select(state.scope)
    end,
  })
  return created
end

---@param scope? title_lsp.Scope With one, an open sidebar changes to it and stays open.
function M.toggle(scope)
  local is_open = view and view:window()
  if is_open and (scope or state.scope) == state.scope then
    return close()
  end
  view = view or create_view()
  if not is_open then
    view:open_window()
  end
  state.scope = scope or state.scope
  draw()
  refresh()
end

events.on("TasksChanged", draw)

return M
