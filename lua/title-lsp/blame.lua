---Finds the sessions behind a file or a line of it.
local menu = require("title-lsp.picker.select")
local picker = require("title-lsp.picker")
local reader = require("title-lsp.reader")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local text = require("title-lsp.text")

local M = {}

local SHORT_HASH = 7

---@return string?
local function current_file()
  local path = vim.api.nvim_buf_get_name(0)
  if vim.bo.buftype == "" and path ~= "" and not path:find("^%a[%w+.-]+://") then
    return path
  end
  report.error("This buffer is not a file.")
end

---Covers all folders, since the work may have been done in another worktree.
---@param path? string Default: the current file.
function M.file(path)
  path = path and vim.fs.normalize(vim.fs.abspath(path), { expand_env = false }) or current_file()
  if not path then
    return
  end
  local name = vim.fs.basename(path)
  picker.open({
    scope = "all",
    file = path,
    prompt = text.one_line("Sessions that changed " .. name),
    on_choice = function(session, query)
      reader.open(session, query or name)
    end,
  })
end

---@param line integer
function M.line(line)
  local path = current_file()
  if not path then
    return
  end
  local function show(result)
    local is_exact = result.commit and not result.note
    local query = is_exact and result.commit:sub(1, SHORT_HASH) or vim.fs.basename(path)
    if result.total == 0 then
      report.outcome(("No session was found for line %d."):format(line), result.note)
    elseif result.total == 1 and is_exact then
      reader.open(result.sessions[1], query)
      report.info(("This session made commit %s."):format(query))
    else
      local prompt =
        text.one_line((is_exact and "Sessions that made " or "Sessions that changed ") .. query)
      menu.show(result, { scope = "all", query = query, prompt = prompt }, { result.note })
    end
  end
  local params = { path = path, line = line }
  if vim.bo.modified then
    local ending = vim.bo.fileformat == "dos" and "\r\n" or "\n"
    params.contents = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), ending) .. ending
  end
  requests.send("session/blame", params, report.or_else(show))
end

return M
