-- Runs Lua that arrives on stdin, one JSON line a call, and plays the part of the user's UI plugins.

---@class title_lsp.Observed
Observed = { notices = {}, menus = {} }
local on_choice

---@diagnostic disable-next-line: duplicate-set-field
vim.notify = function(message, level)
  local levels = { [2] = "info", [3] = "warn", [4] = "error" }
  table.insert(Observed.notices, { levels[level], message })
end

---@diagnostic disable-next-line: duplicate-set-field
vim.ui.select = function(items, options, callback)
  local lines = vim.tbl_map(options.format_item or tostring, items)
  table.insert(Observed.menus, { prompt = options.prompt, lines = lines })
  on_choice = function(number)
    callback(items[number], number)
  end
end

function Observed.choose(number)
  on_choice(number)
end

function Observed.will_type(answers)
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.input = function(options, callback)
    local answer = table.remove(answers, 1)
    callback(answer == vim.NIL and (options.default or "") or answer)
  end
end

function Observed.screen()
  vim.cmd.redraw()
  local lines = {}
  for row = 1, vim.o.lines do
    local cells = {}
    for column = 1, vim.o.columns do
      cells[column] = vim.fn.screenstring(row, column)
    end
    lines[row] = table.concat(cells)
  end
  return table.concat(lines, "\n")
end

function Observed.window(filetype)
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(window)
    return vim.bo[vim.api.nvim_win_get_buf(window)].filetype == filetype
  end)
end

function Observed.lines(filetype)
  local window = Observed.window(filetype)
  return window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true) or {}
end

function Observed.windows()
  return vim.tbl_map(function(window)
    local buffer = vim.api.nvim_win_get_buf(window)
    local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
    return {
      filetype = vim.bo[buffer].filetype,
      at = lines[vim.api.nvim_win_get_cursor(window)[1]],
      lines = vim.tbl_filter(function(line)
        return line:find("%S") ~= nil
      end, lines),
    }
  end, vim.api.nvim_tabpage_list_wins(0))
end

function Observed.virtual_lines(group)
  local window, lines = Observed.window("title-lsp"), {}
  local buffer = window and vim.api.nvim_win_get_buf(window)
  local marks = buffer and vim.api.nvim_buf_get_extmarks(buffer, -1, 0, -1, { details = true })
  for _, mark in ipairs(marks or {}) do
    for _, chunks in ipairs(mark[4].virt_lines or {}) do
      local line, has_group = "", false
      for _, chunk in ipairs(chunks) do
        line, has_group = line .. chunk[1], has_group or chunk[2] == group
      end
      lines[#lines + 1] = has_group and line or nil
    end
  end
  return lines
end

function Observed.winbar(filetype, width)
  local window = Observed.window(filetype)
  local options = { winid = window, use_winbar = true, maxwidth = width }
  return vim.api.nvim_eval_statusline(vim.wo[window].winbar, options).str
end

---The highlight group at the start of each label in the sidebar.
function Observed.highlights()
  local groups = {}
  local buffer = vim.api.nvim_win_get_buf(Observed.window("title-lsp"))
  for number, line in ipairs(Observed.lines("title-lsp")) do
    local marks = vim.inspect_pos(buffer, number - 1, vim.fn.byteidx(line, 2)).extmarks
    groups[vim.trim(vim.fn.strcharpart(line, 2)):gsub("  .*", "")] = marks[1].opts.hl_group
  end
  return groups
end

local function call(request)
  local chunk = assert(loadstring("return " .. request.code) or loadstring(request.code))
  return chunk(unpack(request.arguments))
end

local unread = ""
vim.fn.stdioopen({
  on_stdin = function(channel, data)
    local lines = vim.split(unread .. table.concat(data, "\n"), "\n")
    unread = table.remove(lines)
    for _, line in ipairs(lines) do
      local succeeded, value = pcall(call, vim.json.decode(line))
      local reply = { succeeded, type(value) ~= "function" and value or false }
      vim.fn.chansend(channel, vim.json.encode(reply) .. "\n")
    end
  end,
})
