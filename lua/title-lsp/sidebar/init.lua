---The sidebar's state, and the actions that change it.
local Listing = require("title-lsp.server.listing")
local View = require("title-lsp.sidebar.view")
local actions = require("title-lsp.actions")
local changes = require("title-lsp.actions.changes")
local events = require("title-lsp.events")
local keys = require("title-lsp.ui.keys")
local offer = require("title-lsp.server.offer")
local reader = require("title-lsp.reader")
local report = require("title-lsp.report")
local title_all = require("title-lsp.actions.title_all")

local M = {}

local PAGE = 100
local AGE_STEP_MS = 60000

---@class title_lsp.SidebarState: title_lsp.Selection
---@field page? title_lsp.ListResult
---@field problem? string
---@field offered? integer How many sessions the offer to title them is for.
---@field cancel_reword? title_lsp.Cancel Set while the model is rewording the query.
---@field reword_problem? string
local state = { scope = "workspace", count = PAGE }
---@type title_lsp.View?
local view
---@type title_lsp.Listing?
local listing

local is_draw_deferred = false

---Whether a visual selection is being made, or a command is being typed for one.
---@return boolean
local function is_selecting()
  return vim.fn.mode():find("^[vV\22]") ~= nil or vim.startswith(vim.fn.getcmdline(), "'<,'>")
end

---@param from_top? boolean Put the cursor on the first row, which is a search's best.
local function draw(from_top)
  -- Rows that moved under a visual selection would change what it covers.
  is_draw_deferred = vim.bo.filetype == "title-lsp" and is_selecting()
  if view and not is_draw_deferred then
    view:draw(state, from_top)
  end
end

local function redraw()
  draw()
end

---@param from_top? boolean
local function refresh(from_top)
  if listing then
    listing:stop()
  end
  local selection = {
    scope = state.scope,
    query = state.query,
    hidden = state.hidden,
    reword = state.reword,
    count = state.count,
  }
  listing = view
    and Listing.watch(selection, function(err, page)
      state.page, state.problem = page or state.page, err and report.explain(err)
      draw(from_top)
      from_top = false
      if page and not (state.query or state.hidden) then
        offer.count(state.scope, function(untitled)
          if untitled ~= (state.offered or 0) then
            state.offered = untitled
            draw()
          end
        end)
      end
    end)
end

---@param query? string
local function set_query(query)
  if state.cancel_reword then
    state.cancel_reword()
  end
  state.query, state.count = query, PAGE
  state.reword, state.cancel_reword, state.reword_problem = nil, nil, nil
  if query then
    -- A key pressed during a slow search must not act on a row of the old list.
    state.page = nil
    draw()
  end
  refresh(query ~= nil)
end

---The sessions on these lines of the sidebar.
---@param first integer
---@param last integer
---@return title_lsp.SessionRow[]
function M.rows(first, last)
  return view and view:rows(first, last) or {}
end

local function load_more()
  if state.page and state.page.nextCursor then
    state.count = #state.page.sessions + PAGE
    refresh()
  end
end

---@param line integer
local function open(line)
  local session = M.rows(line, line)[1]
  if session then
    reader.open(session, state.query)
  else
    load_more()
  end
end

---@param line integer
local function preview(line)
  local session = M.rows(line, line)[1]
  if session then
    reader.show(session, state.query)
  end
end

local function search()
  vim.ui.input({ prompt = "Search: " }, function(query)
    if query then
      set_query(query:find("%S") and vim.trim(query) or nil)
    end
  end)
end

local function reword()
  if not state.query then
    return report.info("Search first.")
  elseif state.cancel_reword then
    return
  end
  local cancel
  cancel = Listing.reword(state.query, function(succeeded, problem)
    if state.cancel_reword == cancel then
      state.reword, state.cancel_reword, state.reword_problem = succeeded, nil, problem
      refresh(succeeded)
    end
  end)
  state.cancel_reword = cancel
  draw()
end

local function switch_scope()
  state.scope = state.scope == "all" and "workspace" or "all"
  refresh(state.query ~= nil)
end

local function show_hidden()
  state.hidden = not state.hidden or nil
  refresh(state.query ~= nil)
end

---@param line integer
local function undo(line)
  changes.undo(M.rows(line, line)[1])
end

local function redo()
  changes.redo()
end

---@param first integer
---@param last integer
---@param is_selection boolean
local function title_untitled(first, last, is_selection)
  if is_selection then
    title_all.run_on(M.rows(first, last))
  else
    title_all.run({ scope = state.scope })
  end
end

local function reload()
  refresh()
end

local function close()
  local window = view and view:window()
  -- The last window cannot be closed.
  if window and not pcall(vim.api.nvim_win_close, window, true) then
    vim.api.nvim_win_set_buf(window, vim.api.nvim_create_buf(true, false))
    vim.wo[window].winfixwidth = false
  end
end

---@return title_lsp.KeyAction[]
local function key_actions()
  local list = {
    { name = "open", description = "Read the session", run = open },
    { name = "preview", description = "Read it, and stay here", run = preview },
  }
  vim.list_extend(list, actions.for_keys(M.rows, true))
  return vim.list_extend(list, {
    { name = "undo", description = "Undo", run = undo },
    { name = "redo", description = "Redo", run = redo },
    {
      name = "title_all",
      description = "Title all sessions",
      run = title_untitled,
      is_visual = true,
    },
    { name = "decline", description = "Stop offering titles", run = offer.decline },
    { name = "search", description = "Search; empty to clear", run = search },
    { name = "reword", description = "Search in the model's words too", run = reword },
    { name = "switch_scope", description = "This folder or all folders", run = switch_scope },
    { name = "show_hidden", description = "Hidden sessions or the others", run = show_hidden },
    { name = "load_more", description = "Load more", run = load_more },
    { name = "refresh", description = "Refresh", run = reload },
    { name = "close", description = "Close", run = close },
  })
end

---@return title_lsp.View
local function create_view()
  local created = View.create()
  keys.bind(created.buffer, key_actions())
  local group = vim.api.nvim_create_augroup("title-lsp.sidebar", {})
  local age_timer = vim.fn.timer_start(AGE_STEP_MS, redraw, { ["repeat"] = -1 })
  vim.api.nvim_create_autocmd({ "WinResized", "TabEnter" }, { group = group, callback = redraw })
  vim.api.nvim_create_autocmd("ModeChanged", {
    group = group,
    -- Scheduled, so that the key or command that ended the selection sees the rows as they were.
    callback = vim.schedule_wrap(function()
      if is_draw_deferred then
        draw()
      end
    end),
  })
  vim.api.nvim_create_autocmd("CursorMoved", {
    group = group,
    buffer = created.buffer,
    callback = function()
      created:reveal_top()
    end,
  })
  vim.api.nvim_create_autocmd("BufUnload", {
    group = group,
    buffer = created.buffer,
    callback = function()
      vim.fn.timer_stop(age_timer)
      view, state.page, state.problem, state.hidden = nil, nil, nil, nil
      set_query(nil)
    end,
  })
  return created
end

---@param scope? title_lsp.Scope
function M.show(scope)
  local is_open = view and view:window()
  view = view or create_view()
  if not is_open then
    view:open_window()
  end
  state.scope = scope or state.scope
  draw()
  refresh()
end

---@param scope? title_lsp.Scope With one, an open sidebar changes to it and stays open.
function M.toggle(scope)
  if view and view:window() and (scope or state.scope) == state.scope then
    close()
  else
    M.show(scope)
  end
end

events.on("TasksChanged", redraw)

return M
