local Source = require("title-lsp.picker.source")
local text = require("title-lsp.text")

local fzf = require("fzf-lua")

local M = {}

local MODIFIERS = { c = "ctrl-", m = "alt-", a = "alt-", s = "shift-" }

---@param key string Such as `<C-o>`.
---@return string key Such as `ctrl-o`.
local function fzf_key(key)
  return (key:lower():gsub("^<(.*)>$", "%1"):gsub("%f[%a](%a)%-", MODIFIERS))
end

---@param chunk title_lsp.Chunk
---@return string
local function coloured(chunk)
  return (fzf.utils.ansi_from_hl(chunk[2], chunk[1]))
end

---@return integer
local function list_width()
  local window = fzf.utils.fzf_winobj()
  local id = window and window.fzf_winid
  local is_open = id and vim.api.nvim_win_is_valid(id)
  return (is_open and vim.api.nvim_win_get_width(id) or math.floor(vim.o.columns * 0.8)) - 4
end

---@param session_of fun(line: string?): title_lsp.SessionRow?
---@return table
local function previewer(session_of)
  local Previewer = require("fzf-lua.previewer.builtin").base:extend()
  function Previewer:populate_preview_buf(line)
    local session, buffer = session_of(line), self:get_tmp_buffer()
    self:set_preview_buf(buffer, true)
    if session then
      self.win:update_preview_title(text.one_line(session.label))
      Source.preview(buffer, session)
    end
  end
  return Previewer
end

---@param options title_lsp.PickOptions
function M.open(options)
  local source = Source.new(options)
  ---Each line starts with a hidden field that names its session.
  ---@type table<string, title_lsp.SessionRow>
  local listed = {}

  local function session_of(line)
    return listed[(line or ""):match("^[^\t]*")]
  end

  local function selected(lines)
    return vim.iter(lines):map(session_of):totable()
  end

  local function contents(arguments)
    return function(write)
      source:find(arguments[1] or "", function(items)
        local width = list_width()
        for _, item in ipairs(items) do
          local name = item.session.agent .. "/" .. item.session.sessionId
          listed[name] = item.session
          write(name .. "\t" .. table.concat(vim.tbl_map(coloured, item.row(width))))
        end
        write()
      end)
    end
  end

  ---@type table<string, function|table>
  local actions = {
    enter = function(lines)
      source:choose(selected(lines))
    end,
  }
  for key, action in pairs(source:actions()) do
    actions[fzf_key(key)] = {
      fn = function(lines)
        action.run(selected(lines))
      end,
      reload = not action.closes,
      desc = action.description,
    }
  end

  fzf.fzf_live(
    contents,
    vim.tbl_deep_extend("force", {
      query = source.query,
      prompt = "> ",
      exec_empty_query = true,
      winopts = {
        title = (" %s "):format(source.title),
        -- A row needs the whole width.
        width = 0.9,
        height = 0.8,
        row = 0.6,
        preview = { layout = "vertical" },
        on_close = function()
          source:close()
        end,
      },
      fzf_opts = {
        ["--delimiter"] = "\t",
        ["--with-nth"] = "2..",
        ["--multi"] = true,
        ["--header"] = Source.hint(),
      },
      previewer = {
        _ctor = function()
          return previewer(session_of)
        end,
      },
      actions = actions,
    }, options.options or {})
  )
end

return M
