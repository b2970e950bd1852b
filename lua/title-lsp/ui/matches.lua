---The server's matches, as Neovim's patterns and highlighted text.
local text = require("title-lsp.text")

local M = {}

---@param match title_lsp.Match
---@return string[] pieces The text, cut so that every second piece is a matched word.
local function pieces(match)
  local cut, from = {}, 0
  for _, edge in ipairs(vim.iter(match.ranges):flatten():totable()) do
    local byte = vim.str_byteindex(match.text, "utf-16", edge, false)
    table.insert(cut, match.text:sub(from + 1, byte))
    from = byte
  end
  table.insert(cut, match.text:sub(from + 1))
  return cut
end

---@param piece string
---@return string pattern For `\V`.
local function literal(piece)
  return (vim.fn.escape(piece, "\\"):gsub(" +", "\\_s\\+"))
end

---The best match in the dialog, where the reader can jump to it.
---@param session title_lsp.SessionRow
---@return title_lsp.Match?
function M.best(session)
  return vim.iter(session.matches or {}):find(function(match)
    return match.entry ~= nil
  end)
end

---Finds the words that matched. With stemming and typo correction they can differ from the query.
---@param matches title_lsp.Match[]
---@return string? pattern
function M.pattern(matches)
  local words = {}
  for _, match in ipairs(matches) do
    for number, piece in ipairs(pieces(match)) do
      if number % 2 == 0 and piece ~= "" then
        -- A word may also start and end at a capital in camelCase.
        local opening = piece:find("^%a") and [[\%(\a\@1<!\|\u\@=\)]] or ""
        words[opening .. literal(piece:lower()) .. (piece:find("%a$") and [[\l\@!]] or "")] = true
      end
    end
  end
  local alternatives = vim.tbl_keys(words)
  -- A phrase must come before its first word, or it would be two stops.
  table.sort(alternatives, function(one, other)
    return #one > #other
  end)
  return alternatives[1] and [[\c\V]] .. table.concat(alternatives, [[\|]])
end

---Finds the first matched word in the line that the match shows.
---@param match title_lsp.Match
---@return string pattern
function M.line_pattern(match)
  local cut = pieces(match)
  local before, rest = cut[1]:gsub("^…", ""), table.concat(cut, "", 2):gsub("…$", "")
  return [[\C\V]] .. literal(before) .. [[\zs]] .. literal(rest)
end

---Cut to `cells`, also at the start if that keeps the first matched word in sight.
---@param match title_lsp.Match
---@param cells integer
---@return title_lsp.Chunk[]
function M.chunks(match, cells)
  local cut, chunks = pieces(match), {}
  if cut[2] and text.width(cut[1] .. cut[2]) >= cells then
    cut[1] = "…" .. vim.fn.slice(cut[1], -math.ceil(cells / 4))
  end
  for number, piece in ipairs(cut) do
    if cells > 0 and piece ~= "" then
      local shown = text.cut(piece, cells)
      table.insert(chunks, { shown, number % 2 == 0 and "TitleLspMatch" or "TitleLspDetail" })
      cells = cells - text.width(piece)
    end
  end
  return chunks
end

return M
