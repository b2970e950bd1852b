---Turns a session into lines. It touches no buffer.
local facts = require("title-lsp.ui.facts")
local text = require("title-lsp.text")

local M = {}

local SPEAKERS = { user = "## You", assistant = "## Assistant" }
local STEP_PREFIXES = { command = "$ ", file = "file: ", error = "error: " }

---@alias title_lsp.Span [integer, integer] A first and a last line.

---@class title_lsp.Document
---@field lines string[]
---@field header integer How many lines describe the session.
---@field groups table<integer, string> The highlight of each line that is not a message's text.
---@field steps table<integer, true> The lines of steps.
---@field entries table<integer, title_lsp.Span>
---@field markdown table<integer, title_lsp.Span> For each line of Markdown, the span to parse.
---@field last? title_lsp.DialogMessage

---@param document title_lsp.Document
---@param line string
---@param group? string
local function add(document, line, group)
  table.insert(document.lines, line)
  document.groups[#document.lines] = group
end

---@param lines string[]
---@return title_lsp.Span[] blocks With their fences. A block that is not closed runs to the end.
---@return string? unclosed The fence of that block.
local function fenced_blocks(lines)
  local blocks, open = {}, nil
  for number, line in ipairs(lines) do
    local fence = line:match("^ ? ? ?(```+)[^`]*$") or line:match("^ ? ? ?(~~~+)")
    if fence and not open then
      open = fence
      table.insert(blocks, { number, #lines })
    elseif open and fence == vim.trim(line) and vim.startswith(fence, open) then
      open, blocks[#blocks][2] = nil, number
    end
  end
  return blocks, open
end

---@param session title_lsp.SessionRow
---@param agent string Its display name.
---@return string[]
function M.header(session, agent)
  local summary = { agent, vim.fn.fnamemodify(session.cwd, ":~"), facts.summary(session) }
  return vim.tbl_map(text.one_line, { table.concat(summary, " · "), unpack(facts.notes(session)) })
end

---@param header string[]
---@return title_lsp.Document
function M.start(header)
  local document =
    { lines = {}, header = #header, groups = {}, steps = {}, entries = {}, markdown = {} }
  for _, line in ipairs(header) do
    add(document, line, "TitleLspDetail")
  end
  return document
end

---What the user typed is not Markdown, apart from its fenced code.
---@param document title_lsp.Document
---@param role string
---@param lines string[]
local function add_message(document, role, lines)
  local blocks, unclosed = fenced_blocks(lines)
  if role == "assistant" then
    lines[#lines + 1] = unclosed
    blocks = { { 1, #lines } }
  end
  local offset = #document.lines
  vim.list_extend(document.lines, lines)
  for _, block in ipairs(blocks) do
    local span = { offset + block[1], offset + block[2] }
    for number = span[1], span[2] do
      document.markdown[number] = span
    end
  end
end

---@param document title_lsp.Document
---@param message title_lsp.DialogMessage
function M.append(document, message)
  local speaker, lines = SPEAKERS[message.role], vim.split(message.text, "\r?\n")
  if speaker or not document.steps[#document.lines] then
    add(document, "")
  end
  if speaker then
    add(document, speaker, "TitleLspSpeaker")
  end
  local first = #document.lines + 1
  if speaker then
    add_message(document, message.role, lines)
  else
    for number, line in ipairs(lines) do
      local prefix = number == 1 and STEP_PREFIXES[message.role] or "  "
      add(document, "    " .. prefix .. line, "TitleLspDetail")
      document.steps[#document.lines] = true
    end
  end
  document.entries[message.entry], document.last = { first, #document.lines }, message
end

return M
