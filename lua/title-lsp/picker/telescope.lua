local Source = require("title-lsp.picker.source")
local rows = require("title-lsp.ui.rows")
local text = require("title-lsp.text")

local actions = require("telescope.actions")
local state = require("telescope.actions.state")

---@param item title_lsp.Item
---@return table
local function as_entry(item)
  return {
    value = item.session,
    ordinal = item.session.label,
    display = function(_, picker)
      local width = vim.api.nvim_win_get_width(picker.results_win)
      return rows.join(item.row(width - text.width(picker.selection_caret)))
    end,
  }
end

---@param source title_lsp.Source
---@return table
local function finder(source)
  local newest
  return setmetatable({
    close = function()
      newest = nil
      source:stop()
    end,
  }, {
    __call = function(_, prompt, add, complete)
      newest = add
      source:find(prompt, function(items)
        if newest ~= add then
          return
        end
        for _, item in ipairs(items) do
          if add(as_entry(item)) then
            return
          end
        end
        complete()
      end)
    end,
  })
end

---@return title_lsp.Session?
local function selected()
  local entry = state.get_selected_entry()
  return entry and entry.value
end

---@param options title_lsp.PickOptions
return function(options)
  local source = Source.new(options)
  local picker

  local function close_and(prompt, run)
    local session = selected()
    actions.close(prompt)
    vim.schedule(function()
      if session then
        run(session)
      end
    end)
  end

  local function attach_mappings(prompt, map)
    actions.select_default:replace(function()
      close_and(prompt, function(session)
        source:choose(session)
      end)
    end)
    -- These would take a session for a file.
    for _, split in ipairs({ "select_horizontal", "select_vertical", "select_tab" }) do
      actions[split]:replace(function()
        actions.select_default(prompt)
      end)
    end
    for key, action in pairs(source:actions()) do
      map({ "i", "n" }, key, function()
        if action.closes then
          return close_and(prompt, action.run)
        end
        action.run(selected())
        picker:refresh()
      end, { desc = action.description })
    end
    return true
  end

  picker = require("telescope.pickers").new(options.options or {}, {
    prompt_title = source.title,
    results_title = source:hint(),
    default_text = source.query,
    finder = finder(source),
    -- The server has ranked them.
    sorter = require("telescope.sorters").empty(),
    tiebreak = function()
      return false
    end,
    previewer = require("telescope.previewers").new_buffer_previewer({
      title = "Session",
      dyn_title = function(_, entry)
        return text.one_line(entry.value.label)
      end,
      define_preview = function(self, entry)
        Source.preview(self.state.bufnr, entry.value)
      end,
    }),
    attach_mappings = attach_mappings,
  })
  picker:find()
end
