---Turns a session into lines of Markdown. It touches no buffer.
local text = require("title-lsp.text")

local M = {}

local SPEAKERS = { user = "## You", assistant = "## Assistant" }
local SIGNS = { command = "$ ", file = "file: ", error = "error: " }

---@class title_lsp.Document
---@field lines string[]
---@field groups table<integer, string> The highlight of each line that is not a message's text.
---@field steps table<integer, true> The lines of steps.
---@field entries table<integer, [integer, integer]> Each entry's first and last line.

---@param document title_lsp.Document
---@param line string
---@param group? string
local function add(document, line, group)
  table.insert(document.lines, line)
  document.groups[#document.lines] = group
end

---What closes a code block that would otherwise take in all later messages.
---@param lines string[]
---@return string?
local function fence_left_open(lines)
  local open
  for _, line in ipairs(lines) do
    local fence = line:match("^ ? ? ?(```+)[^`]*$") or line:match("^ ? ? ?(~~~+)")
    if not open then
      open = fence
    elseif fence == vim.trim(line) and vim.startswith(fence, open) then
      open = nil
    end
  end
  return open
end

---@param session title_lsp.Session
---@param agent string Its display name.
---@return title_lsp.Document
function M.start(session, agent)
  local document = { lines = {}, groups = {}, steps = {}, entries = {} }
  local facts = { agent, vim.fn.fnamemodify(session.cwd, ":~"), session.gitBranch }
  local notes = {
    table.concat(facts, " · "),
    session.heldReason and ("The title is not in the agent's own list: %s."):format(
      session.heldReason
    ) or false,
    session.kept and "The agent has deleted this session. Resuming puts our copy back." or false,
  }
  for _, note in ipairs(notes) do
    if note then
      add(document, text.one_line(note), "TitleLspDetail")
    end
  end
  return document
end

---@param document title_lsp.Document
---@param message title_lsp.Entry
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
    vim.list_extend(document.lines, lines)
    document.lines[#document.lines + 1] = fence_left_open(lines)
  else
    for number, line in ipairs(lines) do
      add(
        document,
        "    " .. (number == 1 and SIGNS[message.role] or "  ") .. line,
        "TitleLspDetail"
      )
      document.steps[#document.lines] = true
    end
  end
  document.entries[message.entry] = { first, #document.lines }
end

return M
