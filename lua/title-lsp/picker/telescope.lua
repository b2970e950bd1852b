local Source = require("title-lsp.picker.source")
local scratch = require("title-lsp.ui.scratch")
local text = require("title-lsp.text")

local actions = require("telescope.actions")
local state = require("telescope.actions.state")

local M = {}

---@param item title_lsp.Item
---@return table
local function as_entry(item)
  return {
    value = item.session,
    ordinal = item.session.label,
    display = function(_, picker)
      local width = vim.api.nvim_win_get_width(picker.results_win)
      return scratch.join(item.row(width - text.width(picker.selection_caret)))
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
      source:close()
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

---@param picker table
---@return title_lsp.SessionRow[]
local function selected(picker)
  local marked = picker:get_multi_selection()
  return vim.tbl_map(function(entry)
    return entry.value
  end, marked[1] and marked or { state.get_selected_entry() })
end

---@param options title_lsp.PickOptions
function M.open(options)
  local source = Source.new(options)
  local picker

  local function close_and(prompt, run)
    local sessions = selected(picker)
    actions.close(prompt)
    vim.schedule(function()
      run(sessions)
    end)
  end

  local function attach_mappings(prompt, map)
    actions.select_default:replace(function()
      close_and(prompt, function(sessions)
        source:choose(sessions)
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
        action.run(selected(picker))
        -- A new finder also clears the marks.
        picker:refresh(finder(source))
      end, { desc = action.description })
    end
    return true
  end

  picker = require("telescope.pickers").new(options.options or {}, {
    prompt_title = source.title,
    results_title = Source.hint(),
    -- The list goes beside the preview by default, and a row needs the whole width.
    layout_strategy = "vertical",
    layout_config = {
      vertical = { width = 0.9, height = 0.8, preview_height = 0.4, preview_cutoff = 20 },
    },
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

return M
