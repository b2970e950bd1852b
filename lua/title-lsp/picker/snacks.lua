local Source = require("title-lsp.picker.source")
local text = require("title-lsp.text")

local M = {}

-- The list goes above the preview, since a row needs the whole width.
local LAYOUT =
  { preset = "vertical", layout = { width = 0.9, height = 0.8, min_width = 0, min_height = 0 } }

---@param picker table
---@return title_lsp.SessionRow[]
local function selected(picker)
  return vim.tbl_map(function(item)
    return item.session
  end, picker:selected({ fallback = true }))
end

---@param picker table
---@param run fun(selected: title_lsp.SessionRow[])
local function close_and(picker, run)
  local sessions = selected(picker)
  picker:close()
  vim.schedule(function()
    run(sessions)
  end)
end

---@param source title_lsp.Source
---@return function
local function finder(source)
  return function(_, context)
    local found, task
    source:find(context.filter.search, function(items)
      found = items
      if task then
        task:resume()
      end
    end)
    return function(add)
      task = context.async
      while not found do
        task:suspend()
      end
      for _, item in ipairs(found) do
        local id = item.session.agent .. "/" .. item.session.sessionId
        add({ id = id, text = item.session.label, session = item.session, row = item.row })
      end
    end
  end
end

---@param options title_lsp.PickOptions
function M.open(options)
  local source = Source.new(options)
  local actions, keys = {}, {}
  for key, action in pairs(source:actions()) do
    local name = "title_lsp_" .. action.description
    keys[key] = { name, mode = { "n", "i" }, desc = action.description }
    actions[name] = function(picker)
      if action.closes then
        return close_and(picker, action.run)
      end
      action.run(selected(picker))
      picker:refresh()
    end
  end

  require("snacks").picker.pick(vim.tbl_deep_extend("force", {
    source = "title_lsp",
    title = source.title .. " · " .. Source.hint(),
    search = source.query,
    layout = not vim.tbl_get(options, "options", "layout") and LAYOUT or nil,
    live = true,
    supports_live = true,
    show_empty = true,
    finder = finder(source),
    -- The server has ranked them.
    sort = { fields = { "idx" } },
    format = function(item, picker)
      local window = picker.list.win.win
      return item.row(vim.api.nvim_win_get_width(window) - vim.fn.getwininfo(window)[1].textoff - 1)
    end,
    preview = function(context)
      context.preview:reset()
      context.preview:set_title(text.one_line(context.item.session.label))
      Source.preview(context.preview:scratch(), context.item.session)
    end,
    confirm = function(picker)
      close_and(picker, function(sessions)
        source:choose(sessions)
      end)
    end,
    on_close = function()
      source:close()
    end,
    actions = actions,
    win = { input = { keys = keys }, list = { keys = keys } },
  }, options.options or {}))
end

return M
