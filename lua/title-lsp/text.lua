---Builds text, and measures it in screen cells.
local M = {}

M.width = vim.api.nvim_strwidth

---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("[%z\1-\31\127]", " "))
end

---Join the parts that are neither nil nor false.
---@param separator string
---@param parts (string|false|nil)[]
---@return string
function M.join(separator, parts)
  local present = {}
  for number = 1, table.maxn(parts) do
    present[#present + 1] = parts[number] or nil
  end
  return table.concat(present, separator)
end

---Such as "1 session" or "2,400 tokens".
---@param count integer
---@param noun string
---@return string
function M.count(count, noun)
  local digits = vim.fn.substitute(("%d"):format(count), [[\v\d\zs\ze(\d{3})+$]], ",", "g")
  return ("%s %s%s"):format(digits, noun, count == 1 and "" or "s")
end

---Cut to at most `cells`.
---@param text string
---@param cells integer
---@return string
function M.cut(text, cells)
  text = M.one_line(text)
  if M.width(text) > cells then
    local room = cells - M.width("…")
    local characters = math.max(room, 0)
    repeat
      text = vim.fn.strcharpart(text, 0, characters, true)
      characters = characters - 1
    until M.width(text) <= room or text == ""
    text = text .. "…"
  end
  return text
end

---Cut or pad to exactly `cells`.
---@param text string
---@param cells integer
---@return string
function M.fit(text, cells)
  text = M.cut(text, cells)
  return text .. (" "):rep(cells - M.width(text))
end

---@param word string
---@param cells integer
---@return string[]
local function split_word(word, cells)
  local pieces = { "" }
  for _, character in ipairs(vim.fn.split(word, "\\zs")) do
    if pieces[#pieces] ~= "" and M.width(pieces[#pieces] .. character) > cells then
      table.insert(pieces, "")
    end
    pieces[#pieces] = pieces[#pieces] .. character
  end
  return pieces
end

---@param text string
---@param cells integer
---@return string[]
function M.wrap(text, cells)
  local lines = {}
  for word in M.one_line(text):gmatch("[^ ]+") do
    if lines[1] and M.width(lines[#lines] .. " " .. word) <= cells then
      lines[#lines] = lines[#lines] .. " " .. word
    else
      -- A long word is split, as in a path or in text that has no spaces.
      vim.list_extend(lines, split_word(word, cells))
    end
  end
  return lines
end

return M
