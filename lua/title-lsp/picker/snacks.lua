local Source = require("title-lsp.picker.source")
local text = require("title-lsp.text")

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
        add({ text = item.session.label, session = item.session, row = item.row })
      end
    end
  end
end

---@param options title_lsp.PickOptions
return function(options)
  local source = Source.new(options)
  local actions, keys = {}, {}
  for key, action in pairs(source:actions()) do
    local name = "title_lsp_" .. action.description
    keys[key] = { name, mode = { "n", "i" }, desc = action.description }
    actions[name] = function(picker, item)
      if action.closes then
        picker:close()
        vim.schedule(function()
          action.run(item and item.session)
        end)
      else
        action.run(item and item.session)
        picker:refresh()
      end
    end
  end

  require("snacks").picker.pick(vim.tbl_deep_extend("force", {
    source = "title_lsp",
    title = source.title .. " · " .. source:hint(),
    search = source.query,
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
    confirm = function(picker, item)
      picker:close()
      if item then
        vim.schedule(function()
          source:choose(item.session)
        end)
      end
    end,
    on_close = function()
      source:stop()
    end,
    actions = actions,
    win = { input = { keys = keys }, list = { keys = keys } },
  }, options.options or {}))
end
