---Shows a session's buffer in the main editing area, under its title.
local events = require("title-lsp.events")
local sessions = require("title-lsp.server.sessions")

local M = {}

local READ_ONLY_FILETYPES = { ["title-lsp-preview"] = true, ["title-lsp-recap"] = true }

---@param buffer integer
---@param label string
local function relabel(buffer, label)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.b[buffer].title_lsp_label = label
    vim.cmd.redrawstatus({ bang = true })
  end
end

events.on("TitleChanged", function(change)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.b[buffer].title_lsp_label and sessions.same(sessions.of_buffer(buffer), change) then
      if change.title then
        relabel(buffer, change.title)
      else
        sessions.fetch(change, function(session)
          relabel(buffer, session.label)
        end)
      end
    end
  end
end)

---@param window integer
---@return boolean
local function is_for_editing(window)
  if window == 0 or vim.fn.win_gettype(window) ~= "" or vim.wo[window].winfixbuf then
    return false
  end
  local options = vim.bo[vim.api.nvim_win_get_buf(window)]
  local replaceable = options.buftype == "" or READ_ONLY_FILETYPES[options.filetype]
  return replaceable and (vim.o.hidden or not options.modified)
end

---@param buffer integer
---@return integer window
function M.show(buffer)
  local window = vim.fn.bufwinid(buffer)
  if window ~= -1 then
    return window
  end
  local recent = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  window = vim.iter(vim.list_extend(recent, vim.api.nvim_tabpage_list_wins(0))):find(is_for_editing)
  if not window then
    return vim.api.nvim_open_win(buffer, false, { split = "right", win = -1 })
  end
  local replaced = vim.api.nvim_win_get_buf(window)
  -- A reader is wiped when it is replaced, so go back to the buffer that it replaced.
  local is_wiped = vim.bo[replaced].bufhidden == "wipe"
  vim.b[buffer].title_lsp_replaced = is_wiped and vim.b[replaced].title_lsp_replaced or replaced
  vim.api.nvim_win_set_buf(window, buffer)
  return window
end

---Give the current window back to the buffer that `show` took it from, or close it.
function M.leave()
  local replaced = vim.b.title_lsp_replaced
  if replaced and vim.api.nvim_buf_is_valid(replaced) then
    vim.api.nvim_win_set_buf(0, replaced)
  elseif not pcall(vim.api.nvim_win_close, 0, false) then
    vim.cmd.enew()
  end
end

---@param window integer
---@param label string
---@param session? title_lsp.Name The label follows its title.
function M.label(window, label, session)
  local buffer = vim.api.nvim_win_get_buf(window)
  sessions.bind(buffer, session)
  vim.b[buffer].title_lsp_label = label
  -- The value of %{} is not evaluated again, so a title stays text.
  vim.wo[window][0].winbar = " %{b:title_lsp_label}%<"
end

---Options that suit a buffer which is read, not edited.
---@param window integer
function M.make_plain(window)
  local options = vim.wo[window][0]
  options.number, options.relativenumber = false, false
  options.list, options.spell, options.foldenable = false, false, false
  options.signcolumn, options.foldcolumn = "no", "0"
  options.colorcolumn, options.statuscolumn = "", ""
end

return M
